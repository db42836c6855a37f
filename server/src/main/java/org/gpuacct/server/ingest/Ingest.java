package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.protocol.format.WantedAttempts;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.GroupCommit;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.Tables;

/** Takes in what agents send. An answer acknowledges that all of its request is committed. */
public final class Ingest {

  private static final long URGENT_MS = 30_000;
  private static final int MAX_QUESTIONS = 100_000;

  private static final int JOBS_PER_COMMIT = 200;

  private record ToldStatus(NodeClaim claim, AgentStatus status) implements GroupCommit.Item {
    @Override
    public Set<Lock> locks() {
      return claim.locks().collect(Collectors.toSet());
    }
  }

  private final Database database;
  private final Clocks clocks;
  private final long finalAfterMs;

  private final Supplier<AdviceSettings> advice;
  private final NodeProgress progress = new NodeProgress();
  private final GroupCommit<Arrival> shipments;
  private final GroupCommit<ToldStatus> statuses;

  /** When each cluster last had an attempt start or end that its steward does not know of. */
  private final Map<String, Long> newsMs = new ConcurrentHashMap<>();

  public Ingest(
      Database database, Clocks clocks, long finalAfterMs, Supplier<AdviceSettings> advice) {
    this.advice = advice;
    this.database = database;
    this.clocks = clocks;
    this.finalAfterMs = finalAfterMs;
    shipments = new GroupCommit<>(database, this::addShipments);
    statuses = new GroupCommit<>(database, this::addStatuses);
  }

  public void accept(Sender sender, Shipment shipment) {
    Arrival arrival = Arrival.of(sender, shipment, clocks.wallMs());
    shipments.write(arrival);
    arrival.claim().requireGranted();
    arrival
        .batches()
        .forEach(
            batch ->
                batch
                    .allocations()
                    .forEach(
                        told -> newsMs.put(told.attempt().key().cluster(), clocks.monotonicMs())));
  }

  public void accept(AdminNotice notice) {
    database.write(List.of(Lock.onNotice(notice)), tables -> tables.tell(notice, clocks.wallMs()));
  }

  public void accept(Sender sender, AccountTree tree) {
    sender.checkCluster(tree.cluster());
    database.write(
        List.of(Lock.onCluster(tree.cluster())),
        tables -> tables.clusters().replace(tree, clocks.wallMs()));
  }

  public void accept(Sender sender, NodeList list) {
    sender.checkCluster(list.cluster());
    database.write(
        List.of(Lock.onCluster(list.cluster())),
        tables -> {
          tables.clusters().add(list.cluster());
          tables.schedulerNodes().replace(list);
          new CapacityRecorder(tables.capacity(), list.cluster(), clocks.wallMs())
              .add(list.nodes());
          new MissingGpus(tables, clocks.wallMs()).check(list.cluster());
        });
  }

  public void accept(Sender sender, AgentStatus status) {
    NodeClaim claim = new NodeClaim(sender, status.node(), Stream.empty());
    statuses.write(new ToldStatus(claim, status));
    claim.requireGranted();
  }

  public void accept(Sender sender, Survey survey) {
    sender.checkCluster(survey.cluster());
    survey.facts().forEach(facts -> sender.checkCluster(facts.attempt().key().cluster()));
    survey.forgotten().forEach(key -> sender.checkCluster(key.cluster()));
    survey.steps().forEach(step -> sender.checkCluster(step.key().cluster()));
    long lastSurveyMs =
        database.read(
            tables -> SurveyIngest.lastSurveyMs(tables, survey.cluster(), clocks.wallMs()));
    List<AttemptRow> suspended =
        new ArrayList<>(database.read(tables -> tables.attempts().suspended(survey.cluster())));
    Map<JobId, Survey> parts = SurveyIngest.byJob(survey);
    for (List<JobId> jobs : inGroups(parts.keySet())) {
      Set<Long> withTotal =
          Set.copyOf(
              database.change(
                  locksOn(jobs),
                  tables ->
                      new SurveyIngest(
                              tables, outcomes(tables, jobs), lastSurveyMs, clocks.wallMs())
                          .add(jobs.stream().map(job -> requireNonNull(parts.get(job))).toList())));
      suspended.removeIf(attempt -> withTotal.contains(attempt.id()));
    }
    database.write(
        List.of(Lock.onCluster(survey.cluster())),
        tables -> SurveyIngest.finish(tables, survey.cluster(), suspended, clocks.wallMs()));
  }

  /**
   * What the steward should find out.
   *
   * @param urgent only the attempts that have just started or ended, and wait for their name or
   *     state
   */
  public WantedAttempts questions(String cluster, boolean urgent) {
    Long lastNewsMs = newsMs.get(cluster);
    // Another server may have had the news.
    if (urgent
        && !database.isShared()
        && (lastNewsMs == null || clocks.monotonicMs() - lastNewsMs > URGENT_MS)) {
      return new WantedAttempts(List.of());
    }
    return new WantedAttempts(
        database.read(tables -> tables.search().unanswered(cluster, MAX_QUESTIONS)).stream()
            .filter(
                row -> !urgent || (!row.isFinal() && (row.name() == null || row.endMs() != null)))
            .map(AttemptRow::key)
            .toList());
  }

  /** Makes the figures final of attempts that have waited long enough for a node or a steward. */
  public void finishWaiting() {
    for (List<JobId> jobs : inGroups(database.read(tables -> tables.attempts().waiting()))) {
      database.write(
          locksOn(jobs),
          tables -> {
            AttemptOutcomes outcomes = outcomes(tables, jobs);
            outcomes.drafts.all().stream()
                .filter(attempt -> attempt.waitingSinceMs != null)
                .forEach(outcomes::update);
            outcomes.save();
          });
    }
  }

  public void sealChunks() {
    new ChunkSealer(database, progress, clocks).turn();
  }

  private void addShipments(Tables tables, List<Arrival> group) {
    long nowMs = clocks.wallMs();
    NodeClaim.settle(tables.nodes(), group.stream().map(Arrival::claim).toList(), nowMs);
    List<Arrival> granted = group.stream().filter(arrival -> arrival.claim().isGranted()).toList();
    progress.noteShipments(tables, granted, nowMs);
    new BatchIngest(tables, advice.get(), nowMs, finalAfterMs).add(granted);
  }

  private void addStatuses(Tables tables, List<ToldStatus> group) {
    long nowMs = clocks.wallMs();
    NodeClaim.settle(tables.nodes(), group.stream().map(ToldStatus::claim).toList(), nowMs);
    List<ToldStatus> granted = group.stream().filter(told -> told.claim().isGranted()).toList();
    progress.noteHeard(
        tables, granted.stream().map(told -> told.claim().node().id()).toList(), nowMs);
    tables
        .agents()
        .put(
            granted.stream()
                .collect(Collectors.toMap(told -> told.claim().node().id(), ToldStatus::status)));
    new MissingGpus(tables, nowMs)
        .check(granted.stream().map(told -> told.claim().node()).toList());
  }

  private static List<List<JobId>> inGroups(Collection<JobId> jobs) {
    return jobs.stream().distinct().gather(Gatherers.windowFixed(JOBS_PER_COMMIT)).toList();
  }

  private static List<Lock> locksOn(List<JobId> jobs) {
    return jobs.stream().map(Lock::onJob).toList();
  }

  private AttemptOutcomes outcomes(Tables tables, List<JobId> jobs) {
    return new AttemptOutcomes(tables, jobs, clocks.wallMs(), finalAfterMs);
  }
}
