package org.gpuacct.server.query;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.Bench.attempt;
import static org.gpuacct.server.Bench.held;
import static org.gpuacct.server.Bench.load;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.gpuacct.model.Figure;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.JobSeries;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Trend;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.ChunkTable;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChartsTest {
  @TempDir Path folder;
  @AutoClose private Bench bench;
  private Charts charts;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
    charts = new Charts(bench.database, bench.clocks);
  }

  private JobSeries series(int steps) {
    return charts.series(Scope.ALL, 1, 0, Long.MAX_VALUE, steps, 9).orElseThrow();
  }

  /** With gaps, readings that lack a metric, and samples that cross a quarter hour. */
  private static List<Sample> ragged(Random random, long fromMs, long toMs) {
    List<Sample> samples = new ArrayList<>();
    for (long ms = fromMs; ms < toMs; ) {
      long endMs =
          Math.min(toMs, ms + (random.nextInt(9) == 0 ? 1 + random.nextInt(60_000) : 10_000));
      samples.add(
          Sample.over(ms, endMs)
              .set(
                  Metric.UTILIZATION_PERMILLE,
                  random.nextInt(99) == 0 ? null : random.nextLong(1001))
              .set(Metric.UNMEASURED_MS, random.nextInt(9) == 0 ? (endMs - ms) / 2 : null)
              .set(Metric.MEMORY_USED_BYTES, random.nextLong(1L << 36))
              .set(
                  Metric.ENERGY_MILLIJOULES,
                  random.nextInt(99) == 0 ? null : random.nextLong(700) * (endMs - ms))
              .build());
      ms = endMs + (random.nextInt(500) == 0 ? HOUR : 0);
    }
    return samples;
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5})
  void quarterHoursGiveWhatTheSamplesGiveInWhateverOrderTheyAreSealed(int seed) {
    Random random = new Random(seed);
    long startMs = T + random.nextLong(HOUR);
    long endMs = T + 28 * HOUR + random.nextLong(HOUR);
    bench.moveTo(T + 40 * HOUR);
    bench.send("n", List.of(held(attempt("c", "1", "alice", null, 1), "n", 0, startMs, endMs)));
    List<Sample> all = ragged(random, T - HOUR, T + 30 * HOUR);
    List<List<Sample>> parts =
        new ArrayList<>(all.stream().gather(java.util.stream.Gatherers.windowFixed(777)).toList());
    Collections.shuffle(parts, random);
    for (List<Sample> part : parts) {
      bench.seal();
      bench.send("n", List.of(), new Batch.Series(Bench.gpu("n", 0), part));
    }

    JobSeries series = series(120);
    assertThat(series.stepMs()).isEqualTo(15 * MINUTE);
    JobSeries.Curves curves = series.gpus().getFirst();
    for (int step = 0; step < series.steps(); step++) {
      long fromMs = series.sinceMs() + step * series.stepMs();
      Usage truth =
          Usage.of(
              Sample.within(
                  all, Math.max(startMs, fromMs), Math.min(endMs, fromMs + series.stepMs())));
      assertNear(
          (Double) curves.of(Metric.UTILIZATION_PERMILLE.figure()).get(step),
          truth.utilizationPct());
      assertNear((Double) curves.of(Figure.power()).get(step), truth.powerMeanWatts());
      if (truth.memoryPeakBytes() != null) {
        assertThat((Long) curves.of(Metric.MEMORY_USED_BYTES.figure()).get(step))
            .isGreaterThanOrEqualTo(truth.memoryPeakBytes());
      }
    }

    AttemptFilter period = AttemptFilter.all(Scope.ALL).during(T + 2 * HOUR + 7_777, T + 40 * HOUR);
    PeriodRow total =
        new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
            .waste(period, Division.of(Group.By.USER), 1)
            .total();
    assertThat(total.utilizationPct())
        .isCloseTo(
            Usage.of(Sample.within(all, period.sinceMs(), endMs)).utilizationPct(), within(0.05));
    List<Trend.Step> steps = charts.trend(period).steps();
    assertThat(steps.stream().mapToDouble(Trend.Step::gpuSeconds).sum())
        .isCloseTo(total.gpuSeconds(), within(0.01));
    assertThat(
            steps.stream()
                .mapToDouble(step -> requireNonNullElse(step.busyGpuSeconds(), 0.0))
                .sum())
        .isCloseTo(total.busyGpuSeconds(), within(total.gpuSeconds() * 0.0005));
  }

  private static void assertNear(Double shown, Double truth) {
    if (truth == null) {
      assertThat(shown).isNull();
    } else {
      assertThat(shown).isCloseTo(truth, within(0.2));
    }
  }

  @Test
  void aJobsFirstAndLastStepsHoldNothingOfItsNeighbours() {
    long startMs = T + 5 * MINUTE;
    long endMs = T + 125 * MINUTE;
    bench.moveTo(T + 9 * HOUR);
    bench.send(
        "n",
        List.of(held(attempt("c", "1", "alice", null, 1), "n", 0, startMs, endMs)),
        load("n", 0, T, startMs, 1000),
        load("n", 0, startMs, endMs, 0),
        load("n", 0, endMs, T + 3 * HOUR, 1000));
    bench.seal();
    for (int steps : List.of(1, 9, 2_000)) {
      assertThat(series(steps).gpus().getFirst().figures().get("utilization_pct"))
          .containsOnly(0.0);
      assertThat(series(steps).gpus().getFirst().figures().get("memory_used_bytes"))
          .containsOnly(0L);
    }
    assertThat(series(2_000).raw()).isTrue();
    assertThat(charts.series(Scope.ALL.ownedBy("bob", Set.of()), 1, 0, Long.MAX_VALUE, 9, 9))
        .isEmpty();
    assertThat(charts.series(Scope.ALL, 1, endMs + 77, endMs + HOUR, 9, 9).orElseThrow().steps())
        .isZero();
  }

  @Test
  void gatheringFreshChunksChangesNoSample() {
    bench.send("n", List.of(held(attempt("c", "1", "alice", null, 1), "n", 0, T, null)));
    for (int i = 0; i < 40; i++) {
      bench.send("n", List.of(), load("n", 0, T + i * 10_000L, T + (i + 1) * 10_000L, i));
    }
    bench.moveTo(T + 400_000);
    JobSeries before = series(99);
    assertThat(dueChunks()).hasSize(1);
    bench.seal();
    assertThat(dueChunks()).isEmpty();
    assertThat(series(99)).isEqualTo(before);
  }

  @Test
  void aJobThatNoNodeReportedIsHeldAndNeitherBusyNorIdle() {
    bench.moveTo(T + HOUR);
    bench.survey(attempt("c", "1", "alice", null, 4), JobState.COMPLETED, T, T + 20 * MINUTE);
    assertThat(charts.trend(AttemptFilter.all(Scope.ALL).during(T, T + 45 * MINUTE)).steps())
        .containsExactly(
            new Trend.Step(3_600, null, null),
            new Trend.Step(1_200, null, null),
            new Trend.Step(0, null, null));
  }

  @Test
  void aSilentAgentsSpoolGrowsAtTheRateThatItLastTold() {
    bench.ingest.accept(
        Sender.LOCAL,
        new Shipment("n", "c", 10_000, T, List.of(), new Shipment.Backlog(50, 1_000, 100)));
    Nodes nodes = new Nodes(bench.database, bench.clocks);
    for (long hours : List.of(0L, 6L, 24L)) {
      bench.moveTo(T + hours * HOUR);
      assertThat(nodes.health(null).agents())
          .extracting(Health.OfAgent::silent, Health.OfAgent::spoolBytes)
          .containsExactly(tuple(hours > 0, Math.min(1_000, 50 + 100 * hours)));
    }
  }

  private List<ChunkTable.Due> dueChunks() {
    return bench.database.read(
        tables -> tables.chunks().due(tables.nodes().heardSince(0), bench.clocks.wallMs()));
  }
}
