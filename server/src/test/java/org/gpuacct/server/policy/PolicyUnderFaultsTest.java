package org.gpuacct.server.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Action;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.JobDrafts;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.MessageTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Thousands of jobs through the real ingest and policy, a minute at a time, against the truth of
 * what each GPU did. Nodes die and lose the network, backlogs come late, twice and out of order,
 * the server stops and its clock steps, mail is refused and receipts are lost.
 */
@Tag("slow")
@Execution(ExecutionMode.CONCURRENT)
class PolicyUnderFaultsTest {
  private static final int WINDOW = 4;
  private static final int LEAD = 2;

  /** Turns to notice, to see the warning arrive, and for the sample that bears an order out. */
  private static final int SLACK = 4;

  private static final int JOBS = 1_000;
  private static final int NODES = 40;

  private final class Job {
    final int number = started++;
    final Attempt attempt =
        new Attempt(
            new AttemptKey("c", "" + number, 0, T),
            "" + number,
            null,
            "u",
            "a",
            "p",
            1 + random.nextInt(4) / 3,
            1);
    final int start = minute;

    /** One that ends up idle runs until it is stopped. */
    final int idleFrom = random.nextInt(3) == 0 ? start + random.nextInt(6) : Integer.MAX_VALUE;

    final int end =
        idleFrom < Integer.MAX_VALUE ? Integer.MAX_VALUE : start + 1 + random.nextInt(9);
    final int busyOneIn = 1 + random.nextInt(7);
    boolean isSuspended;
    boolean isSuspensionKnown;

    /**
     * Minutes since a GPU was busy or unmeasured, without those suspended; and those with no fault.
     */
    int idleMinutes;

    int calmMinutes;
    int warnedAt = -1;
  }

  private final class Node {
    final String name = "n" + nodes.size();
    final long clockErrorMs =
        random.nextInt(4) == 0 ? random.nextLong(-60 * MINUTE, 60 * MINUTE) : 0;
    final List<byte[]> spool = new ArrayList<>();
    Job job;
    int deadUntil;
    int cutOffUntil;

    long nowMs() {
      return T + minute * MINUTE + clockErrorMs;
    }

    void note(List<Batch.Series> series, Long endMs) {
      long startMs = T + job.start * MINUTE + clockErrorMs;
      List<Allocation> held =
          series.isEmpty()
              ? IntStream.range(0, job.attempt.gpuCount())
                  .mapToObj(gpu -> Bench.held(job.attempt, name, gpu, startMs, endMs))
                  .toList()
              : List.of();
      spool.add(new Batch(name, sequence++, series, held).encode());
    }
  }

  private final List<Node> nodes = new ArrayList<>();
  private final List<JobFacts> ended = new ArrayList<>();
  private final Set<String> mailed = new HashSet<>();
  private Random random;
  private Bench bench;
  private PolicyFixture fixture;
  private int minute;
  private int started;
  private int stopped;
  private long sequence;
  private int serverDownUntil;
  private int mailDownUntil;
  private int troubledUntil;

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2})
  void actsOnEveryIdleAndMeasuredJobAndOnNoOther(int seed, @TempDir Path folder) {
    random = new Random(seed);
    try (Bench opened = new Bench(folder)) {
      bench = opened;
      fixture = new PolicyFixture(bench);
      fixture.rules = List.of(PolicyFixture.rule(WINDOW * MINUTE, Action.HOLD, LEAD * MINUTE));
      fixture.cap = JOBS;
      while (nodes.size() < NODES) {
        nodes.add(new Node());
      }
      while (started < JOBS || nodes.stream().anyMatch(node -> node.job != null)) {
        nodes.stream().filter(node -> node.job == null && started < JOBS).forEach(this::startJob);
        minute++;
        bench.clocks.advance(MINUTE);
        breakThings();
        nodes.stream().filter(node -> node.job != null).forEach(this::sample);
        if (minute >= serverDownUntil) {
          nodes.stream()
              .filter(node -> minute >= node.cutOffUntil && minute >= node.deadUntil)
              .forEach(this::ship);
          survey();
          fixture.work(this::stop);
          readMail();
        }
        nodes.stream()
            .flatMap(node -> Stream.ofNullable(node.job))
            .forEach(
                job ->
                    assertThat(job.calmMinutes)
                        .as(
                            () ->
                                "job "
                                    + job.number
                                    + " is missed at minute "
                                    + minute
                                    + ": "
                                    + bench.database.read(
                                        tables -> {
                                          long id =
                                              new JobDrafts(
                                                      tables,
                                                      List.of(new JobId("c", "" + job.number)))
                                                  .all()
                                                  .getFirst()
                                                  .id();
                                          return List.of(
                                              tables.pauses().of(id), tables.log().of(id));
                                        }))
                        .isLessThanOrEqualTo(WINDOW + SLACK));
      }
      assertThat(stopped).isGreaterThan(JOBS / 4);
    }
  }

  private void startJob(Node node) {
    node.job = new Job();
    node.note(List.of(), null);
  }

  private void breakThings() {
    if (random.nextInt(60) == 0) {
      serverDownUntil = minute + 1 + random.nextInt(8);
      fixture.restart();
    }
    if (random.nextInt(20) == 0) {
      fixture.restart();
    }
    if (random.nextInt(60) == 0) {
      mailDownUntil = minute + 1 + random.nextInt(5);
    }
    fixture.isMailDown = minute < mailDownUntil;
    if (random.nextInt(50) == 0) {
      int minutes = random.nextBoolean() ? random.nextInt(600) : -random.nextInt(10);
      bench.clocks.stepWall(minutes * MINUTE);
      troubledUntil = Math.max(troubledUntil, minute + 1 + Math.max(0, -minutes));
    }
    troubledUntil = Math.max(troubledUntil, Math.max(serverDownUntil + 1, mailDownUntil + 2));
    for (Node node : nodes) {
      node.deadUntil = random.nextInt(100) == 0 ? minute + 1 + random.nextInt(8) : node.deadUntil;
      node.cutOffUntil =
          random.nextInt(50) == 0 ? minute + 1 + random.nextInt(12) : node.cutOffUntil;
    }
  }

  private void sample(Node node) {
    Job job = node.job;
    if (job.isSuspended
        ? job.isSuspensionKnown && random.nextInt(4) == 0
        : random.nextInt(80) == 0) {
      job.isSuspended = !job.isSuspended;
      job.isSuspensionKnown = false;
    }
    boolean isIdle = minute >= node.deadUntil;
    List<Batch.Series> series = new ArrayList<>();
    for (int gpu = 0; gpu < job.attempt.gpuCount(); gpu++) {
      boolean works =
          !job.isSuspended && minute <= job.idleFrom && random.nextInt(job.busyOneIn) == 0;
      long permille =
          random.nextInt(60) == 0 ? -1 : works ? 10 + random.nextInt(990) : random.nextInt(10);
      isIdle &= permille >= 0 && permille < 10;
      series.add(
          new Batch.Series(
              Bench.gpu(node.name, gpu),
              List.of(
                  Sample.over(node.nowMs() - MINUTE, node.nowMs())
                      .set(Metric.UTILIZATION_PERMILLE, permille)
                      .build())));
    }
    if (minute >= node.deadUntil) {
      node.note(series, null);
    }
    job.idleMinutes = !isIdle ? 0 : job.idleMinutes + (job.isSuspended ? 0 : 1);
    job.warnedAt = isIdle ? job.warnedAt : -1;
    job.calmMinutes =
        isIdle && !job.isSuspended && minute >= troubledUntil && minute > node.cutOffUntil
            ? job.calmMinutes + 1
            : 0;
    if (minute >= job.end) {
      end(node, JobState.COMPLETED);
    }
  }

  private void ship(Node node) {
    List<byte[]> batches = new ArrayList<>(node.spool);
    if (batches.size() > 2 && random.nextInt(3) == 0) {
      // Live data overtakes the backlog, which comes in the next minute, and this batch with it
      // again.
      batches = List.of(batches.getLast());
      node.cutOffUntil = minute + 1;
    } else {
      node.spool.clear();
    }
    bench.ingest.accept(Sender.LOCAL, new Shipment(node.name, "c", MINUTE, node.nowMs(), batches));
  }

  private void survey() {
    List<JobFacts> facts = new ArrayList<>(ended);
    ended.clear();
    for (Job job : nodes.stream().flatMap(node -> Stream.ofNullable(node.job)).toList()) {
      if (!job.isSuspensionKnown) {
        facts.add(facts(job, job.isSuspended ? JobState.SUSPENDED : JobState.RUNNING, null));
      }
      job.isSuspensionKnown = true;
    }
    bench.survey(facts.toArray(JobFacts[]::new));
  }

  private StopOrder.Outcome stop(StopOrder order) {
    Node node =
        nodes.stream()
            .filter(one -> one.job != null && one.job.attempt.key().equals(order.key()))
            .findFirst()
            .orElseThrow();
    Job job = node.job;
    assertThat(job.isSuspended).isFalse();
    assertThat(job.idleMinutes)
        .as("job %d at minute %d", job.number, minute)
        .isGreaterThanOrEqualTo(WINDOW);
    assertThat(job.warnedAt).as("the warning of job %d", job.number).isBetween(0, minute - LEAD);
    stopped++;
    end(node, JobState.REQUEUED);
    return random.nextInt(10) == 0 ? null : StopOrder.Outcome.DONE;
  }

  private void end(Node node, JobState state) {
    node.note(List.of(), node.nowMs());
    ended.add(facts(node.job, state, T + minute * MINUTE));
    node.job = null;
  }

  private static JobFacts facts(Job job, JobState state, Long endMs) {
    return new JobFacts(job.attempt, "name", state, T + job.start * MINUTE, endMs)
        .with(JobTraits.of(null, false, 1, true));
  }

  private void readMail() {
    for (MessageTable.Delivery mail : fixture.mails) {
      String subject = mail.message().subject();
      assertThat(mailed.add(subject.contains("was held") ? subject : "" + mail.id()))
          .as("%s comes once", subject)
          .isTrue();
      nodes.stream()
          .flatMap(node -> Stream.ofNullable(node.job))
          .filter(job -> subject.startsWith("job " + job.number + " will be") && job.warnedAt < 0)
          .forEach(job -> job.warnedAt = minute);
    }
    fixture.mails.clear();
  }
}
