package org.gpuacct.server.imports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Summaries;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.outbox.Outbox;
import org.gpuacct.server.query.Division;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportsTest {
  private static final long START = T - 100 * HOUR;

  @TempDir Path folder;
  @AutoClose private Bench bench;
  private Imports imports;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
    imports = new Imports(bench.database, bench.clocks);
  }

  private static PastJob.Place on(String node, int gpus, String... uuids) {
    return new PastJob.Place(node, gpus, List.of(uuids));
  }

  /** It lasts an hour. */
  private static PastJob job(
      String id, int hour, int gpus, Long permille, PastJob.Place... places) {
    long startMs = START + hour * HOUR;
    return new PastJob(
        new JobFacts(
            Bench.attempt("c", id, "alice", "physics", gpus),
            "old",
            JobState.COMPLETED,
            startMs,
            startMs + HOUR),
        List.of(places),
        Sample.over(startMs, startMs + HOUR).set(Metric.UTILIZATION_PERMILLE, permille).build());
  }

  private ImportReport add(PastJob... jobs) {
    return imports.accept(ImportBatch.decode(ImportBatch.ofJobs(false, List.of(jobs)).encode()));
  }

  /** Ten hours, in which GPU i runs at the ith load. */
  private ImportReport log(String node, long... permille) {
    return imports.accept(
        new ImportBatch(
            false,
            List.of(),
            "c",
            node + ".example.org",
            IntStream.range(0, permille.length)
                .mapToObj(i -> Bench.load(node, i, START, START + 10 * HOUR, permille[i]))
                .toList()));
  }

  private JobReport report(String id) {
    bench.tidy();
    assertThat(imports.join().waitingJobs()).isZero();
    return new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
        .find(Scope.ALL, id, null)
        .getFirst();
  }

  private PeriodRow total(long fromMs, long toMs) {
    bench.tidy();
    return new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
        .waste(AttemptFilter.all(Scope.ALL).during(fromMs, toMs), Division.of(Group.By.USER), 9)
        .total();
  }

  @Test
  void samplesThatContradictTheStoredOnesAreCountedAndCanTakeTheirPlace() {
    add(job("1", 0, 1, null, on("g1", 1)));
    log("g1", 0);
    assertThat(report("1").utilizationPct()).isZero();

    assertThat(log("g1", 100).differingGpuSeconds()).isZero();
    assertThat(log("g1", 900))
        .extracting(ImportReport::differingGpuSeconds, ImportReport::strayGpuSeconds)
        .containsExactly(36_000.0, 0.0);
    assertThat(log("g2", 900).strayGpuSeconds()).isEqualTo(36_000);
    imports.forget("c", "g1");
    assertThat(report("1").utilizationPct()).isNull();
    log("g1", 900);
    assertThat(report("1").utilizationPct()).isEqualTo(90);
  }

  @Test
  void aJobIsKnownWithoutItsSecondsInAnotherZoneAndUnderANumber() {
    assertThat(
            add(written("1", "alice", 41_000, true), written("2", "alice", 41_000, false))
                .newJobs())
        .isEqualTo(2);

    assertThat(
            add(
                    written("1", "alice", 0, true),
                    written("1", "1005", 41_000, true),
                    written("2", "alice", 41_000 + 5 * HOUR, false),
                    written("2", "alice", -HOUR, false))
                .knownJobs())
        .isEqualTo(4);
    assertThat(
            add(
                    written("1", "bob", 5 * HOUR, true),
                    written("2", "alice", 5 * HOUR + 300_000, false))
                .newJobs())
        .isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"REQUEUED, 30000, false, 24", "REQUEUED, 0, true, 24", "COMPLETED, 0, false, 1"})
  void eachRunOfAJobThatIsRequeuedEveryHourCounts(
      JobState state, long epilogMs, boolean isNewestFirst, int lastNumber) {
    PastJob[] runs =
        IntStream.range(0, 24)
            .map(i -> isNewestFirst ? 23 - i : i)
            .mapToObj(
                hour -> {
                  long startMs = START + hour * HOUR;
                  long endMs = startMs + 600_000;
                  AttemptKey key = new AttemptKey("c", "7", null, endMs + epilogMs - HOUR);
                  return new PastJob(
                      new JobFacts(
                          new Attempt(key, "7", null, "alice", null, null, 1, 1),
                          "",
                          hour == 23 ? JobState.COMPLETED : state,
                          startMs,
                          endMs),
                      List.of(),
                      Sample.over(startMs, endMs).build());
                })
            .toArray(PastJob[]::new);

    assertThat(add(runs).newJobs()).isEqualTo(24);
    assertThat(add(runs).knownJobs()).isEqualTo(24);
    assertThat(total(START, T).gpuSeconds()).isEqualTo(24 * 600);
    assertThat(report("7").attempt()).isEqualTo(lastNumber);
  }

  @Test
  void runsOfOneIdStayApartUnlessTheirTimesProveThemTheSame() {
    PastJob[] hourly =
        LongStream.range(0, 3)
            .mapToObj(hour -> written("1", "alice", hour * HOUR, false).inZone(ZoneOffset.UTC))
            .toArray(PastJob[]::new);
    PastJob[] numberedAlike = {rerun(0, 1, JobState.REQUEUED), rerun(2, 1, JobState.COMPLETED)};

    assertThat(add(hourly).newJobs()).isEqualTo(3);
    assertThat(add(numberedAlike).newJobs()).isEqualTo(2);
    assertThat(add(hourly).knownJobs()).isEqualTo(3);
    assertThat(add(rerun(0, 0, JobState.REQUEUED), numberedAlike[1]).knownJobs()).isEqualTo(2);
    assertThat(total(START, T).gpuSeconds()).isEqualTo(3 * 60 + 2 * 3_600);
  }

  private static PastJob rerun(int hour, int run, JobState state) {
    PastJob job = job("2", hour, 1, null);
    Attempt attempt = job.facts().attempt().withKey(new AttemptKey("c", "2", run, START));
    return new PastJob(
        new JobFacts(attempt, "", state, job.facts().startMs(), job.facts().endMs()),
        List.of(),
        job.recorded());
  }

  private static PastJob holding(PastJob job, PastJob.Gpus... gpus) {
    return new PastJob(job.facts(), job.places(), job.recorded(), List.of(gpus), null);
  }

  @Test
  void aRecordsModelsAndSharesCountAndAnUnknownShareIsNoZero() {
    add(
        holding(
            job("mixed", 0, 3, 500L),
            new PastJob.Gpus("h100", 1, 1),
            new PastJob.Gpus("1g.6gb", 2, 0.25)),
        holding(job("shard", 0, 1, null), new PastJob.Gpus(null, 1, PastJob.Gpus.UNKNOWN_SHARE)),
        holding(
            job("half", 1, 4, null, on("a", 0), on("silent", 0)), new PastJob.Gpus("h100", 4, 1)));
    log("a", 600, 600);

    assertThat(Stream.of("mixed", "shard", "half").map(this::report))
        .extracting(JobReport::gpuCount, JobReport::gpuSeconds, JobReport::utilizationPct)
        .containsExactly(tuple(3, 5_400.0, 50.0), tuple(1, null, null), tuple(4, 14_400.0, 60.0));
    assertThat(Caveats.of(report("shard"))).singleElement().asString().contains("unknown");
    assertThat(
            new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
                .accounts(AttemptFilter.all(Scope.ALL).during(START, T), Division.of())
                .jobsWithUnknownShare())
        .isOne();
    assertThat(
            new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
                .waste(
                    AttemptFilter.all(Scope.ALL).during(START, T),
                    new Division(List.of(Group.By.USER), "h100", ZoneOffset.UTC, null),
                    9)
                .total()
                .gpuSeconds())
        .as("its own name counts for a card with samples")
        .isEqualTo(3 * 3_600);

    assertThat(
            add(holding(job("shard", 0, 2, null), new PastJob.Gpus(null, 2, 0.75))).completedJobs())
        .isOne();
    assertThat(report("shard").gpuSeconds()).isEqualTo(5_400);
    assertThat(total(START, T).gpuSeconds()).isEqualTo(25_200);
  }

  /** It lasts a minute, and all its times are moved alike. */
  private static PastJob written(String id, String user, long shiftMs, boolean hasSubmit) {
    long startMs = START + shiftMs;
    Attempt attempt =
        new Attempt(
            new AttemptKey("c", id, null, hasSubmit ? startMs - HOUR : null),
            id,
            null,
            user,
            null,
            null,
            1,
            1);
    return new PastJob(
            new JobFacts(attempt, "", JobState.COMPLETED, startMs, startMs + 60_000),
            List.of(),
            Sample.over(startMs, startMs + 60_000).build())
        .inZone(ZoneOffset.ofHours((int) (-shiftMs / HOUR)));
  }

  @Test
  void aRecordOfManyHoursKeepsItsPeakInARollup() {
    long endMs = START + 5 * HOUR;
    add(
        new PastJob(
            new JobFacts(
                Bench.attempt("c", "1", "alice", "physics", 1),
                "old",
                JobState.COMPLETED,
                START,
                endMs),
            List.of(),
            Sample.over(START, endMs)
                .set(Metric.UTILIZATION_PERMILLE, 500L)
                .set(Metric.MEMORY_USED_BYTES, 1L << 30)
                .build()));

    assertThat(total(START, T).memoryPeakBytes()).isEqualTo(1L << 30);
  }

  @Test
  void aRecordsMeanCountsForAllItsGpusAndByItsPartInAPeriod() {
    add(job("1", 0, 4, 250L), job("2", 0, 2, 0L), job("3", 0, 1, null));

    assertThat(report("1"))
        .extracting(
            JobReport::imported,
            JobReport::gpuCount,
            JobReport::gpuSeconds,
            JobReport::busyGpuSeconds,
            JobReport::measuredPct,
            JobReport::gpus,
            JobReport::findings)
        .containsExactly(true, 4, 14_400.0, 3_600.0, 100.0, List.of(), List.of());
    assertThat(report("2").findings()).extracting(Finding::kind).containsExactly("never_used");
    assertThat(report("3"))
        .extracting(JobReport::gpuSeconds, JobReport::utilizationPct, JobReport::findings)
        .containsExactly(3_600.0, null, List.of());
    assertThat(total(START + HOUR / 2, T))
        .extracting(
            PeriodRow::gpuSeconds,
            PeriodRow::importedGpuSeconds,
            PeriodRow::busyGpuSeconds,
            PeriodRow::idleGpuSeconds)
        .containsExactly(12_600.0, 12_600.0, 1_800.0, 9_000.0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void samplesJoinAJobThatNamesItsGpusOrHasWholeNodesInEitherOrder(boolean samplesFirst) {
    Runnable samples =
        () -> {
          log("a", 800, 200);
          log("b", 600, 400);
        };
    Runnable jobs =
        () ->
            add(
                job("whole", 0, 2, null, on("A", 2)),
                job("both", 1, 4, 999L, on("a", 0), on("b", 0)),
                job("named", 2, 1, null, on("a", 1, "gpu-a-1")),
                job("half", 3, 3, null, on("a", 2), on("b", 1)),
                job("part", 4, 1, null, on("a", 1)),
                job("spread", 5, 3, 300L, on("a", 0), on("b", 0)),
                job("beyond", 6, 4, null, on("a", 0), on("unlogged", 0)),
                job("uneven", 8, 3, null, on("a", 0), on("unlogged", 0)),
                job("parallel", 7, 2, null, on("a", PastJob.Place.SOME)));
    (samplesFirst ? List.of(samples, jobs) : List.of(jobs, samples)).forEach(Runnable::run);

    assertThat(imports.join().done())
        .extracting(ImportReport::joinedJobs, ImportReport::unjoinedJobs)
        .containsExactly(5L, 4L);
    assertThat(
            Stream.of(
                    "whole",
                    "both",
                    "named",
                    "half",
                    "part",
                    "spread",
                    "beyond",
                    "uneven",
                    "parallel")
                .map(this::report))
        .extracting(JobReport::utilizationPct, JobReport::measuredPct)
        .containsExactly(
            tuple(50.0, 100.0),
            tuple(50.0, 100.0),
            tuple(20.0, 100.0),
            tuple(50.0, 66.667),
            tuple(null, 0.0),
            tuple(30.0, 100.0),
            tuple(50.0, 50.0),
            tuple(null, 0.0),
            tuple(null, 0.0));
  }

  @Test
  void aLogThatLeavesGpusOutMakesNoJobTheOwnerOfItsNode() {
    Stream.of("neighbour", "larger", "agent").forEach(node -> log(node, 0));
    add(job("1", 0, 1, null, on("neighbour", 1)), job("2", 0, 1, null, on("larger", 1)));
    assertThat(report("1").utilizationPct()).as("all that is known so far").isZero();

    bench.ingest.accept(
        Sender.LOCAL,
        new Shipment(
            "agent",
            "c",
            10_000,
            T,
            List.of(
                Batch.ofSamples(
                        List.of(
                            Bench.load("agent", 0, T - HOUR, T, 0),
                            Bench.load("agent", 1, T - HOUR, T, 0)),
                        List.of())
                    .encode())));
    add(
        job("11", 0, 1, null, on("neighbour", 1)),
        job("12", 5, 2, null, on("larger", 2)),
        job("3", 0, 1, null, on("agent", 1)));

    assertThat(Stream.of("1", "2", "3").map(this::report))
        .extracting(JobReport::utilizationPct)
        .containsOnlyNulls();
  }

  @Test
  void importingAgainDoublesNothingAndMayAddWhatWasMissing() {
    add(job("1", 0, 2, null));
    log("a", 800, 200);
    Batch.Series unnamed =
        new Batch.Series(
            new Gpu(ImportBatch.UNNAMED + "a-0", "", 0, null),
            Bench.load("a", 0, START - HOUR + 5_000, START + HOUR + 5_000, 0).samples());

    assertThat(add(job("1", 0, 2, null, on("a", 2)), job("1", 0, 2, null, on("a", 2))))
        .isEqualTo(ImportReport.ofJobs(0, 1, 1, 0));
    assertThat(log("a", 0, 0)).isEqualTo(ImportReport.ofSamples(0, 72_000, 36_000, 0));
    assertThat(
            imports
                .accept(new ImportBatch(false, List.of(), "c", "a", List.of(unnamed)))
                .newGpuSeconds())
        .isEqualTo(3_595);
    assertThat(report("1").utilizationPct()).isEqualTo(50);
    assertThat(total(START - HOUR, T))
        .extracting(PeriodRow::jobs, PeriodRow::gpuSeconds)
        .containsExactly(1, 7_200.0);
  }

  @Test
  void aTrialStoresNothingAndAnImportCanBeForgotten() {
    assertThat(imports.accept(ImportBatch.ofJobs(true, List.of(job("1", 0, 1, 0L)))).newJobs())
        .isOne();
    assertThat(imports.clusters()).isEmpty();

    add(job("1", 0, 1, null, on("a", 1)));
    log("a", 0);
    bench.survey(Bench.attempt("c", "2", "bob", "chem", 1), JobState.COMPLETED, T - HOUR, T);
    assertThat(report("1").gpus()).hasSize(1);

    assertThat(imports.forget("c", null)).contains("1 imported job");
    assertThat(total(START, T))
        .extracting(PeriodRow::jobs, PeriodRow::importedGpuSeconds)
        .containsExactly(1, 0.0);
    assertThat(log("a", 0).knownGpuSeconds()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatAnAgentMeasuredStandsWhicheverComesFirst(boolean agentFirst) {
    PastJob past = job("1", 0, 1, 100L, on("a", 1));
    Runnable agent =
        () ->
            bench.send(
                "a",
                List.of(Bench.held(past.facts().attempt(), "a", 0, START, START + HOUR)),
                Bench.load("a", 0, START, START + HOUR, 900));
    Runnable history =
        () -> {
          add(past);
          log("a", 0);
          imports.join();
        };
    (agentFirst ? List.of(agent, history) : List.of(history, agent)).forEach(Runnable::run);

    assertThat(report("1"))
        .extracting(JobReport::imported, JobReport::utilizationPct, JobReport::gpuSeconds)
        .containsExactly(false, 90.0, 3_600.0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFileReadInTheWrongZoneDoublesNoMeasuredJob(boolean hasSubmitAndState) {
    bench.survey(
        Bench.attempt("c", "1", "alice", "physics", 1), JobState.COMPLETED, START, START + HOUR);
    Attempt shifted =
        new Attempt(
            new AttemptKey("c", "1", null, hasSubmitAndState ? T + 5 * HOUR : null),
            "1",
            null,
            "alice",
            null,
            null,
            1,
            1);
    PastJob past = job("1", 5, 1, null);

    assertThat(
            add(new PastJob(
                        new JobFacts(
                            shifted,
                            "",
                            hasSubmitAndState ? JobState.COMPLETED : JobState.ENDED,
                            past.facts().startMs(),
                            past.facts().endMs()),
                        List.of(),
                        past.recorded())
                    .inZone(ZoneOffset.UTC))
                .liveJobs())
        .isOne();
  }

  @Test
  void nothingWaitsToBeMailedAskedAboutOrWrittenBack() {
    PastJob past = job("1", 98, 1, 0L);
    add(past);
    bench.survey(past.facts());
    bench.moveTo(T + HOUR);
    bench.ingest.finishWaiting();

    assertThat(report("1").imported()).isTrue();
    assertThat(
            bench.database.<List<AttemptRow>>read(
                tables -> tables.search().unreported(0, Long.MAX_VALUE, 9)))
        .isEmpty();
    assertThat(bench.ingest.questions("c", false).attempts()).isEmpty();
    assertThat(
            new Outbox(bench.database, bench.clocks)
                .exchange(new Summaries.Receipt("c", List.of()))
                .entries())
        .isEmpty();
  }
}
