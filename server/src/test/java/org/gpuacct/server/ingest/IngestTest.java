package org.gpuacct.server.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Summaries;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Stores;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From batches and surveys to reports, on the real database. */
class IngestTest {
  private static final long T = 1_800_000_000_000L;
  private static final long MINUTE = 60_000;

  @TempDir Path folder;
  @AutoClose private Database database;
  private final ManualClocks clocks = new ManualClocks(T + 1000 * MINUTE);
  private Ingest ingest;
  private Jobs jobs;
  private long sequence;

  @BeforeEach
  void open() {
    database = Database.open(Stores.in(folder));
    ingest = new Ingest(database, clocks, MINUTE, () -> AdviceSettings.DEFAULT);
    jobs = new Jobs(database, new JobReviewer(() -> AdviceSettings.DEFAULT), clocks);
  }

  private static Attempt attempt(String id, String user, int run, long submitMs, int gpus) {
    return new Attempt(
        new AttemptKey("c", id, run, submitMs), id, null, user, null, null, gpus, gpus);
  }

  private static Gpu gpu(String node) {
    return new Gpu("GPU-" + node, "model", 0, null);
  }

  private Batch samples(String node, long fromMs, long toMs, long permille, Long watts) {
    return new Batch(
        "spool",
        sequence++,
        List.of(
            new Batch.Series(
                gpu(node),
                LongStream.iterate(fromMs, ms -> ms < toMs, ms -> ms + 10_000)
                    .mapToObj(
                        ms ->
                            Sample.over(ms, ms + 10_000)
                                .set(Metric.UTILIZATION_PERMILLE, permille)
                                .set(
                                    Metric.ENERGY_MILLIJOULES,
                                    watts == null ? null : watts * 10_000)
                                .build())
                    .toList())),
        List.of());
  }

  private Batch held(Attempt attempt, String node, long startMs, Long endMs) {
    return new Batch(
        "spool",
        sequence++,
        List.of(),
        List.of(
            new Allocation(
                attempt,
                node,
                "0",
                gpu(node),
                startMs,
                startMs,
                endMs,
                endMs != null,
                Portion.WHOLE)));
  }

  private void send(Batch... batches) {
    ingest.accept(
        Sender.LOCAL,
        new Shipment(
            "n", "c", 10_000, clocks.wallMs(), Stream.of(batches).map(Batch::encode).toList()));
  }

  private void survey(Attempt attempt, JobState state, long startMs, Long endMs) {
    ingest.accept(
        Sender.LOCAL,
        new Survey("c", List.of(new JobFacts(attempt, "name", state, startMs, endMs)), List.of()));
  }

  private JobReport job(String id) {
    return jobs.find(Scope.ALL, id, null).getFirst();
  }

  @Test
  void noOrderRepeatOrSealingChangesTheFigures() {
    for (int seed = 0; seed < 25; seed++) {
      String node = "n" + seed;
      Attempt attempt = attempt(node, "alice", 0, T, 1);
      List<Batch> batches =
          new ArrayList<>(
              List.of(
                  held(attempt, node, T + MINUTE, null),
                  held(attempt, node, T + MINUTE, T + 5 * MINUTE)));
      LongStream.range(0, 6)
          .forEach(
              minute ->
                  batches.add(
                      samples(
                          node,
                          T + minute * MINUTE,
                          T + (minute + 1) * MINUTE,
                          100 * minute,
                          100L)));
      List<Runnable> steps =
          new ArrayList<>(
              List.of(
                  ingest::sealChunks,
                  () ->
                      survey(
                          attempt, JobState.COMPLETED, T + MINUTE - 1000, T + 5 * MINUTE - 1000)));
      batches.forEach(batch -> steps.addAll(Collections.nCopies(2, () -> send(batch))));

      Collections.shuffle(steps, new Random(seed));
      steps.forEach(Runnable::run);

      assertThat(job(node))
          .as("seed %d", seed)
          .extracting(
              JobReport::gpuSeconds,
              JobReport::utilizationPct,
              JobReport::measuredPct,
              JobReport::energyJoules,
              JobReport::end)
          .containsExactly(240.0, 25.0, 100.0, 24_000.0, Instant.ofEpochMilli(T + 5 * MINUTE));
    }
  }

  @Test
  void theWaitBetweenTwoRunsIsNotHeld() {
    send(
        held(attempt("90", "alice", 0, T, 1), "a", T, T + 10 * MINUTE),
        held(attempt("90", "alice", 1, T + 10 * MINUTE, 1), "b", T + 70 * MINUTE, T + 90 * MINUTE));

    assertThat(jobs.list(AttemptFilter.all(Scope.ALL), Listing.newest(10)))
        .extracting(JobReport::attempt, JobReport::gpuSeconds)
        .containsExactly(tuple(2, 1200.0), tuple(1, 600.0));
    assertThat(job("90").attempt()).isEqualTo(2);
    assertThat(jobs.find(Scope.ALL, "90", 1).getFirst().gpus().getFirst().node()).isEqualTo("a");
  }

  @Test
  void aJobOnItsWayBackToTheQueueHasNoSecondAttempt() {
    long endMs = T + 10 * MINUTE;
    survey(attempt("90", "alice", 0, T, 1), JobState.REQUEUED, T, endMs);
    survey(attempt("90", "alice", 1, endMs, 1), JobState.REQUEUED, endMs, endMs);

    assertThat(job("90").attempt()).isEqualTo(1);
  }

  @Test
  void aReusedIdIsAnotherJobAndEachOwnerSeesTheirOwn() {
    long lastYear = T - 365 * 24 * 60 * MINUTE;
    send(
        held(attempt("4100", "alice", 0, lastYear, 1), "a", lastYear, lastYear + MINUTE),
        held(attempt("4100", "bob", 0, T, 1), "a", T, null));

    assertThat(job("4100").user()).isEqualTo("bob");
    assertThat(jobs.find(Scope.ALL.ownedBy("alice", Set.of()), "4100", null))
        .extracting(JobReport::user)
        .containsExactly("alice");
    assertThat(jobs.find(Scope.ALL.ownedBy("carol", Set.of()), "4100", null)).isEmpty();
    assertThat(
            jobs.samples(
                Scope.ALL.ownedBy("alice", Set.of()),
                job("4100").recordId(),
                "GPU-a",
                0,
                Long.MAX_VALUE))
        .isEmpty();
    assertThat(
            jobs.samples(
                Scope.ALL.ownedBy("bob", Set.of()),
                job("4100").recordId(),
                "GPU-a",
                0,
                Long.MAX_VALUE))
        .isPresent();
  }

  @Test
  void silentNodesLowerTheMeasuredShareAndDelayTheEnd() {
    Attempt attempt = attempt("4", "alice", 0, T, 4);
    survey(attempt, JobState.COMPLETED, T, T + MINUTE);
    for (String node : List.of("a", "b", "c")) {
      send(
          samples(node, T, T + MINUTE, 800, node.equals("c") ? null : 100L),
          held(attempt, node, T, T + MINUTE));
    }
    assertThat(job("4").end()).isNull();

    clocks.advance(MINUTE);
    ingest.finishWaiting();

    assertThat(job("4"))
        .extracting(
            JobReport::gpuCount,
            JobReport::utilizationPct,
            JobReport::measuredPct,
            JobReport::energyMeasuredPct,
            JobReport::end)
        .containsExactly(4, 80.0, 75.0, 50.0, Instant.ofEpochMilli(T + MINUTE));
  }

  @Test
  void aDeadNodesJobEndsWithTheSchedulerEvenIfItsEpilogRunsHoursLater() {
    Attempt attempt = attempt("4", "alice", 0, T, 1);
    send(held(attempt, "a", T, null), samples("a", T, T + MINUTE, 1000, 100L));
    survey(attempt, JobState.NODE_FAIL, T, T + 2 * MINUTE);

    send(
        samples("a", T + 200 * MINUTE, T + 201 * MINUTE, 0, 100L),
        held(attempt, "a", T, T + 201 * MINUTE));

    assertThat(job("4"))
        .extracting(
            JobReport::state,
            JobReport::gpuSeconds,
            JobReport::utilizationPct,
            JobReport::measuredPct)
        .containsExactly("node_fail", 120.0, 100.0, 50.0);
  }

  @Test
  void figuresDoNotDependOnASteward() {
    send(
        samples("a", T, T + MINUTE, 500, 100L),
        held(attempt("4", "alice", 0, T, 1), "a", T, T + MINUTE));

    assertThat(job("4"))
        .extracting(JobReport::state, JobReport::name, JobReport::utilizationPct, JobReport::end)
        .containsExactly("ended", null, 50.0, Instant.ofEpochMilli(T + MINUTE));
  }

  @Test
  void anOwnerWhoEditsTheSchedulersFactsHidesNoTime() {
    Attempt attempt = attempt("4", "alice", 0, T, 1);
    long nowMs = clocks.wallMs();
    Survey early =
        new Survey(
            "c",
            List.of(new JobFacts(attempt, "name", JobState.REQUEUED, T, T + 1, false)),
            List.of(attempt.key()));
    send(held(attempt, "a", T, null), samples("a", nowMs - MINUTE, nowMs, 0, 100L));
    ingest.accept(Sender.LOCAL, early);
    assertThat(job("4").state()).isEqualTo("running");

    send(held(attempt, "a", T, nowMs));
    ingest.accept(Sender.LOCAL, early);
    send(held(attempt, "a", nowMs + MINUTE, nowMs + 2 * MINUTE));

    assertThat(jobs.list(AttemptFilter.all(Scope.ALL), Listing.newest(10)))
        .extracting(JobReport::gpuSeconds)
        .containsExactly(60.0, 60_000.0);
  }

  @Test
  void theOutboxRepeatsASummaryUntilItsLatestFiguresAreWritten() {
    Outbox outbox = new Outbox(database, clocks);
    Attempt attempt = attempt("4", "alice", 0, T, 1);
    Summaries.Receipt none = new Summaries.Receipt("c", List.of());
    survey(attempt, JobState.COMPLETED, T, T + MINUTE);
    assertThat(outbox.exchange(none).entries()).isEmpty();
    clocks.advance(MINUTE);
    ingest.finishWaiting();

    Summaries.Entry unmeasured = outbox.exchange(none).entries().getFirst();
    assertThat(unmeasured.summary()).isEqualTo(new Summary(1, MINUTE, Usage.NONE));
    assertThat(outbox.exchange(none).entries()).isEmpty();
    clocks.advance(MINUTE);
    assertThat(outbox.exchange(new Summaries.Receipt("other", List.of(unmeasured.id()))).entries())
        .isEmpty();
    assertThat(outbox.exchange(none).entries()).containsExactly(unmeasured);

    send(samples("a", T, T + MINUTE, 500, 100L), held(attempt, "a", T, T + MINUTE));
    Summaries.Entry late =
        outbox.exchange(new Summaries.Receipt("c", List.of(unmeasured.id()))).entries().getFirst();
    assertThat(late.summary().usage().utilizationPct()).isEqualTo(50);
    outbox.exchange(new Summaries.Receipt("c", List.of(late.id())));
    clocks.advance(60 * MINUTE);
    assertThat(outbox.exchange(none).entries()).isEmpty();
  }
}
