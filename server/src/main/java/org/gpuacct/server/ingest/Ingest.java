package org.gpuacct.server.ingest;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.protocol.format.WantedAttempts;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;

/** Takes in what agents send. Each request is one commit, which its answer acknowledges. */
public final class Ingest {

  private static final long URGENT_MS = 30_000;
  private static final int MAX_QUESTIONS = 100_000;
  private static final int GATHERED_PER_COMMIT = 128;
  private static final int SEALED_PER_COMMIT = 16;

  private final Database database;
  private final Clocks clocks;
  private final long finalAfterMs;
  private final ShipmentCheck shipmentCheck;
  private final Supplier<AdviceSettings> advice;
  private final IdlePowerLearner idlePower = new IdlePowerLearner();

  /** When each cluster last had an attempt start or end that its steward does not know of. */
  private final Map<String, Long> newsMs = new ConcurrentHashMap<>();

  public Ingest(
      Database database, Clocks clocks, long finalAfterMs, Supplier<AdviceSettings> advice) {
    this.advice = advice;
    this.database = database;
    this.clocks = clocks;
    this.finalAfterMs = finalAfterMs;
    this.shipmentCheck = new ShipmentCheck(clocks);
  }

  public void accept(Sender sender, Shipment shipment) {
    long receivedMs = clocks.wallMs();
    AtomicLong count = new AtomicLong();
    List<Batch> batches =
        shipment.batches().stream().map(bytes -> Batch.decode(bytes, count)).toList();
    database.writeWithOthers(
        tables -> {
          long nodeId = shipmentCheck.admit(tables, sender, shipment, batches, receivedMs);
          AllocationTotals totals = new AllocationTotals(tables);
          Set<Long> attemptIds = new HashSet<>();
          Map<AllocationTotals.Lane, List<Sample>> samples = new LinkedHashMap<>();
          for (Batch batch : batches) {
            if (tables.batches().take(batch.spoolId(), batch.sequence())) {
              for (Allocation allocation : batch.allocations()) {
                attemptIds.add(add(tables, allocation, nodeId));
              }
              batch
                  .unassigned()
                  .forEach(
                      use ->
                          tables.unassigned().put(use, tables.nodes().gpuId(nodeId, use.gpu(), 0)));
              batch.notices().forEach(notice -> add(tables, notice));
              batch.hosts().forEach(totals::addHostSample);
              batch.marks().forEach(totals::addMark);
              batch.faults().forEach(fault -> add(tables, fault, nodeId, shipment.node()));
              batch.series().stream()
                  .filter(series -> !series.samples().isEmpty())
                  .forEach(
                      series ->
                          samples
                              .computeIfAbsent(
                                  new AllocationTotals.Lane(series.gpu(), series.lane()),
                                  _ -> new ArrayList<>())
                              .addAll(series.samples()));
            }
          }
          StallDetector stalls = new StallDetector(tables, advice.get());
          totals
              .addSamples(nodeId, samples)
              .forEach(
                  (gpuId, fresh) -> {
                    stalls.find(gpuId, fresh);
                    idlePower.learn(tables, gpuId, fresh.getLast());
                  });
          attemptIds.forEach(outcomes(tables)::update);
        });
  }

  public void accept(AdminNotice notice) {
    database.write(tables -> add(tables, notice));
  }

  public void accept(Sender sender, AccountTree tree) {
    sender.checkCluster(tree.cluster());
    database.write(tables -> tables.clusters().replace(tree, clocks.wallMs()));
  }

  public void accept(Sender sender, NodeList list) {
    sender.checkCluster(list.cluster());
    database.write(
        tables -> {
          tables.clusters().add(list.cluster());
          tables.schedulerNodes().replace(list);
          new CapacityRecorder(tables.capacity(), list.cluster(), clocks.wallMs())
              .add(list.nodes());
          missingGpus(tables).check(list.cluster());
        });
  }

  public void accept(Sender sender, AgentStatus status) {
    database.writeWithOthers(
        tables -> {
          tables.agents().put(shipmentCheck.claim(tables, sender, status.node()), status);
          missingGpus(tables)
              .check(tables.nodes().find(sender.realm(), status.node()).orElseThrow());
        });
  }

  public void accept(Sender sender, Survey survey) {
    sender.checkCluster(survey.cluster());
    survey.facts().forEach(facts -> sender.checkCluster(facts.attempt().key().cluster()));
    survey.forgotten().forEach(key -> sender.checkCluster(key.cluster()));
    survey.steps().forEach(step -> sender.checkCluster(step.key().cluster()));
    database.write(tables -> new SurveyIngest(tables, outcomes(tables), clocks).add(survey));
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
    List<Long> waiting = database.read(tables -> tables.attempts().waiting());
    if (!waiting.isEmpty()) {
      database.write(tables -> waiting.forEach(outcomes(tables)::update));
    }
  }

  /** In many commits, so that ingest gets its turn. */
  public void sealChunks() {
    database.read(tables -> tables.chunks().gpusToSeal(clocks.wallMs())).stream()
        .gather(Gatherers.windowFixed(SEALED_PER_COMMIT))
        .forEach(gpuIds -> database.write(tables -> gpuIds.forEach(tables.chunks()::seal)));
    database.read(tables -> tables.chunks().gpusToGather()).stream()
        .gather(Gatherers.windowFixed(GATHERED_PER_COMMIT))
        .forEach(gpuIds -> database.write(tables -> gpuIds.forEach(tables.chunks()::gather)));
  }

  private void add(Tables tables, AdminNotice notice) {
    if (tables.messages().add(notice, clocks.wallMs())) {
      Log.say(notice.subject() + ": " + notice.text().strip().replaceAll("\n+", " "));
    }
  }

  /** A hot GPU is throttled again and again, which is worth a list and no mail. */
  private void add(Tables tables, GpuFault fault, long nodeId, String node) {
    tables.faults().put(nodeId, fault);
    if (fault.isNew() && fault.isHardware() && fault.kind() != GpuFault.Kind.THROTTLED) {
      Gpu gpu = fault.gpu();
      add(
          tables,
          new AdminNotice(
              "A GPU of " + node + " has a fault",
              (gpu == null ? "" : gpu.card() + " (" + gpu.uuid() + "): ")
                  + fault.text()
                  + ".\n\n`gpuacct faults` lists this and later faults, with the jobs that they hit."));
    }
  }

  private long add(Tables tables, Allocation allocation, long nodeId) {
    long id = new AttemptMatcher(tables, outcomes(tables)).of(allocation);
    AttemptRow attempt = tables.attempts().get(id).orElseThrow();
    if (attempt.isImported()) {
      // The agent's backlog came after the import, and counts for more.
      tables.imports().remove(id);
      attempt = tables.attempts().get(id).orElseThrow();
    }
    new AllocationTotals(tables).addAllocation(attempt, allocation, nodeId);
    newsMs.put(allocation.attempt().key().cluster(), clocks.monotonicMs());
    return id;
  }

  private MissingGpus missingGpus(Tables tables) {
    return new MissingGpus(tables, clocks.wallMs(), notice -> add(tables, notice));
  }

  private AttemptOutcomes outcomes(Tables tables) {
    return new AttemptOutcomes(tables, clocks.wallMs(), finalAfterMs);
  }
}
