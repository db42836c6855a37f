package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PhaseReport;
import org.gpuacct.reports.SweepReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SweepsTest {
  @AutoClose private Bench bench;
  private final JobReviewer reviewer = new JobReviewer(() -> AdviceSettings.DEFAULT);

  @BeforeEach
  void open(@TempDir Path folder) {
    bench = new Bench(folder);
    bench.moveTo(T + 99 * HOUR);
  }

  private Attempt ran(
      String label, int run, String user, String name, long startMs, Batch.Series... loads) {
    Attempt attempt =
        new Attempt(
            new AttemptKey("c", label, run, startMs),
            label,
            label.contains("_") ? label.split("_", -1)[0] : null,
            user,
            null,
            null,
            1,
            1);
    bench.send(
        "n" + label,
        List.of(Bench.held(attempt, "n" + label, 0, startMs, startMs + 10 * MINUTE)),
        loads);
    bench.survey(new JobFacts(attempt, name, JobState.COMPLETED, startMs, startMs + 10 * MINUTE));
    return attempt;
  }

  private void ran(String label, int run, String user, String name, long startMs, long permille) {
    ran(
        label,
        run,
        user,
        name,
        startMs,
        Bench.load("n" + label, 0, startMs, startMs + 10 * MINUTE, permille));
  }

  private SweepReport sweep(Function<Tables, TaskSet> chosen) {
    return bench.database.read(
        tables ->
            new Sweeps(reviewer, bench.clocks).report(tables, chosen.apply(tables), 99, true));
  }

  @Test
  void theTotalsHaveEveryAttemptAndNoJobThatOnceHadTheSameId() {
    ran("5_1", 0, "alice", "old", T, 1000);
    ran("5_1", 0, "alice", "lr", T + HOUR, 100);
    ran("5_1", 1, "alice", "lr", T + 2 * HOUR, 800);
    ran("5_10", 0, "alice", "lr", T + HOUR, 0);
    ran("5_2", 0, "alice", "lr", T + HOUR, -1);
    SweepReport sweep = sweep(tables -> TaskSet.withId(tables, Scope.ALL, "5"));

    assertThat(sweep.tasks()).extracting(SweepReport.Task::arrayTask).containsExactly(1L, 2L, 10L);
    assertThat(
            List.of(
                sweep.gpuSeconds(),
                sweep.busyGpuSeconds(),
                sweep.measuredPct(),
                sweep.utilizationPct()))
        .containsExactly(2400.0, 540.0, 75.0, 30.0);
    assertThat(sweep.unused()).as("unmeasured is not unused").containsExactly("5_10");
    assertThat(sweep.series().runs())
        .extracting(run -> run.utilizationPct().getLast())
        .containsExactly(0.0, 80.0);
  }

  @Test
  void aPatternHasOnlyTwoSpecialCharactersAndKeepsToTheScope() {
    List<String> names = List.of("a_b", "axb", "a%b", "A!b", "a\\b", "ab");
    IntStream.range(0, names.size()).forEach(i -> ran("1" + i, 0, "alice", names.get(i), T, 500));
    ran("20", 0, "bob", "axb", T, 500);
    Function<String, List<String>> found =
        pattern ->
            sweep(
                    tables ->
                        TaskSet.named(
                            tables,
                            AttemptFilter.all(Scope.ALL.ownedBy("alice", Set.of())),
                            pattern))
                .tasks()
                .stream()
                .map(SweepReport.Task::name)
                .toList();

    assertThat(names).allSatisfy(name -> assertThat(found.apply(name)).containsExactly(name));
    assertThat(found.apply("a?B")).hasSize(5);
    assertThat(found.apply("a*")).isEqualTo(names);
  }

  @Test
  void aMarkInsideASampleGivesEachPhaseItsOwnLoadAndChangesNoTotal() {
    List<Sample> samples =
        LongStream.range(0, 60)
            .mapToObj(
                i ->
                    Sample.over(T + i * 10_000, T + (i + 1) * 10_000)
                        .set(Metric.UTILIZATION_PERMILLE, i < 6 ? 0L : i == 6 ? 360L : 900L)
                        .build())
            .toList();
    AttemptKey key =
        ran("7", 0, "alice", "x", T, new Batch.Series(Bench.gpu("n7", 0), samples)).key();
    Supplier<JobReport> job =
        () ->
            new Jobs(bench.database, reviewer, bench.clocks).find(Scope.ALL, "7", null).getFirst();
    JobReport unmarked = job.get();
    List<Batch.Mark> marks =
        Stream.of(
                Phase.mark(key, "load", T),
                Phase.mark(key, "train", T + 66_000),
                Phase.mark(key, "train", T + 67_000),
                Phase.mark(key, "", T + 100_000),
                Phase.mark(key, "train", T + 500_000))
            .map(mark -> new Batch.Mark("n7", mark))
            .toList();
    bench.ingest.accept(
        Sender.LOCAL,
        new Shipment(
            "n7",
            "c",
            10_000,
            bench.clocks.wallMs(),
            List.of(Batch.ofMarks(marks).keyed("marks", 0).encode())));

    assertThat(job.get().phases())
        .extracting(
            PhaseReport::name,
            PhaseReport::elapsedSeconds,
            PhaseReport::utilizationPct,
            phase -> phase.spans().size())
        .containsExactly(tuple("load", 66.0, 0.0, 1), tuple("train", 134.0, 90.0, 2));
    assertThat(job.get().withPhases(List.of())).isEqualTo(unmarked);
  }
}
