package org.gpuacct.reports.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.junit.jupiter.api.Test;

/** Jobs of an hour, on cards of 80 GiB and 400 W. A load gives the percent at each minute. */
@SuppressWarnings("UnnecessaryLambda") // The loads read best by name.
class AdvisorTest {
  private static final IntUnaryOperator BUSY = minute -> minute % 20 == 19 ? 5 : 95;
  private static final IntUnaryOperator IDLE = _ -> 0;
  private static final SchedulerSyntax PHRASES =
      new SchedulerSyntax("gpus={n}", "cores={n}/{each}", "", "", "", List.of());

  private final List<HostReport> hosts = new ArrayList<>();
  private UnaryOperator<Sample.Builder> change = sample -> sample;
  private boolean areSamplesKept = true;

  private List<Sample> samples(IntUnaryOperator load) {
    return LongStream.range(0, 360)
        .mapToObj(
            i -> {
              long pct = load.applyAsInt((int) i / 6);
              return change
                  .apply(
                      Sample.over(i * 10_000, i * 10_000 + 10_000)
                          .set(Metric.UTILIZATION_PERMILLE, 10 * pct)
                          .set(Metric.BANDWIDTH_PERMILLE, 5 * pct)
                          .set(Metric.ENERGY_MILLIJOULES, (60 + 3 * pct) * 10_000)
                          .set(Metric.POWER_LIMIT_MILLIWATTS, 400_000L)
                          .set(Metric.MEMORY_USED_BYTES, 50L << 30)
                          .set(Metric.MEMORY_TOTAL_BYTES, 80L << 30))
                  .build();
            })
        .toList();
  }

  private List<Finding> findings(IntUnaryOperator... loads) {
    List<List<Sample>> samples = Stream.of(loads).map(this::samples).toList();
    JobReport job =
        JobReport.of(
            JobHeading.standalone("1", "", "u", JobState.COMPLETED, 0, 3_600_000),
            IntStream.range(0, loads.length)
                .mapToObj(
                    i -> new HeldGpu("n", i, "u" + i, "m", 3_600_000, Usage.of(samples.get(i))))
                .toList(),
            0);
    List<SchedulerSyntax.GpuType> types =
        List.of(
            new SchedulerSyntax.GpuType("tiny", 5L << 30, ""),
            new SchedulerSyntax.GpuType("slice", 10L << 30, "ask"),
            new SchedulerSyntax.GpuType("T4", 16L << 30, ""));
    return new Advisor(AdviceSettings.DEFAULT, PHRASES, types)
        .review(
            job,
            hosts,
            (position, fromMs, toMs) ->
                areSamplesKept ? Sample.within(samples.get(position), fromMs, toMs) : List.of(),
            List.of())
        .findings();
  }

  private static void isOnly(
      List<Finding> findings, String kind, Double gpuHours, String... words) {
    assertThat(findings).extracting(Finding::kind).containsExactly(kind);
    assertThat(findings.getFirst().text(1000)).contains(words);
    if (gpuHours == null) {
      assertThat(findings.getFirst().gpuHours()).isNull();
    } else {
      assertThat(findings.getFirst().gpuHours()).isCloseTo(gpuHours, within(0.02));
    }
  }

  @Test
  void aHealthyJobGetsNoneWhateverItsCoresAndMemory() {
    hosts.add(new HostReport("n", 4, 4, 0, false, 3600));
    change = sample -> sample.set(Metric.MEMORY_USED_BYTES, 1L << 30);
    assertThat(findings(BUSY, BUSY, minute -> minute < 4 ? 0 : 88)).isEmpty();
  }

  @Test
  void aJobWhoseSamplesWereDeletedKeepsTheFindingsOfItsTotals() {
    areSamplesKept = false;
    assertThat(findings(BUSY)).isEmpty();
    assertThat(findings(BUSY, IDLE)).extracting(Finding::kind).containsExactly("unused_gpus");
    isOnly(findings(_ -> 10), "low_use", 0.9, "GPU at 10.0%");
  }

  @Test
  void oneSmallKernelIsNotPraisedAsBusy() {
    change = sample -> sample.set(Metric.SM_PERMILLE, 20L).set(Metric.TENSOR_PERMILLE, 0L);
    isOnly(findings(_ -> 100), "small_kernels", 0.98, "SM activity only 2.0%", "mixed precision");
    change = sample -> sample.set(Metric.SM_PERMILLE, 600L).set(Metric.TENSOR_PERMILLE, 0L);
    assertThat(findings(_ -> 100)).isEmpty();
  }

  @Test
  void aBusySliceOfAQuietCardIsNotStalled() {
    change =
        sample ->
            sample.set(Metric.BANDWIDTH_PERMILLE, 0L).set(Metric.ENERGY_MILLIJOULES, 700_000L);
    assertThat(findings(_ -> 100)).extracting(Finding::kind).containsExactly("stalled");
    change =
        sample ->
            sample
                .set(Metric.BANDWIDTH_PERMILLE, 0L)
                .set(Metric.ENERGY_MILLIJOULES, 700_000L)
                .set(Metric.ENERGY_ESTIMATED, Metric.FROM_CARD);
    assertThat(findings(_ -> 100)).isEmpty();
  }

  /** C12 and C38. */
  @Test
  void aPoorlyMeasuredJobSaysOnlyThat() {
    isOnly(findings(minute -> minute < 30 ? 0 : -1), "poorly_measured", null, "50.0%");
    isOnly(findings(IDLE, IDLE, IDLE, _ -> -1), "poorly_measured", null, "GPU 3");
  }

  @Test
  void neverUsed() {
    isOnly(findings(IDLE, IDLE), "never_used", 2.0, "gpus=2");
  }

  /** C37. */
  @Test
  void namesTheSixUnusedOfEight() {
    isOnly(
        findings(BUSY, IDLE, IDLE, BUSY, IDLE, IDLE, IDLE, IDLE),
        "unused_gpus",
        6.0,
        "Used 2 of its 8",
        "GPUs 1, 2, 4, 5, 6, 7",
        "gpus=2");
  }

  @Test
  void anIdleStartOrTailMustHoldOnEveryGpu() {
    IntUnaryOperator late = minute -> minute == 5 ? 50 : minute < 15 ? 0 : 99;
    isOnly(findings(late, late), "idle_start", 0.48, "first 15m of 1h");
    assertThat(findings(late, _ -> 70)).isEmpty();
    isOnly(
        findings(minute -> minute < 1 ? 55 : 0, minute -> minute < 1 ? 55 : 0),
        "idle_tail",
        1.97,
        "last 59m");
  }

  @Test
  void starvationIsExplainedByTheCores() {
    IntUnaryOperator saw = minute -> minute % 4 < 2 ? 90 : 10;
    isOnly(findings(saw), "starved", 0.5, "saw-tooth", "every 4m", "Load data ahead");
    isOnly(findings(_ -> 22), "low_use", 0.78, "22.0%");
    hosts.add(new HostReport("n", 4, 3.9, 0, false, 3600));
    isOnly(
        findings(_ -> 22, _ -> 22),
        "starved",
        1.56,
        "GPUs at 22.0%, all 4 cores saturated",
        "cores=8/4");
  }

  @Test
  void oneGpuLags() {
    isOnly(findings(_ -> 95, _ -> 95, _ -> 55, _ -> 95), "lagging_gpu", 0.4, "GPU 2 ran at 55.0%");
  }

  @Test
  void memoryDecidesBetweenASmallerGpuAndAWarning() {
    change = sample -> sample.set(Metric.MEMORY_USED_BYTES, 6L << 30);
    isOnly(findings(_ -> 40), "smaller_gpu", 0.875, "Try slice", "(ask)");
    change = sample -> sample.set(Metric.MEMORY_USED_BYTES, 79L << 30);
    isOnly(findings(BUSY), "near_memory_limit", null, "79.0 GiB of 80.0 GiB");
  }

  /** C34. */
  @Test
  void aStallIsFullUtilizationAtNearIdlePowerWithNoDataMoved() {
    change = sample -> sample.set(Metric.ENERGY_MILLIJOULES, 700_000L);
    assertThat(findings(_ -> 100, _ -> 100)).isEmpty();
    change =
        sample ->
            sample.set(Metric.ENERGY_MILLIJOULES, 700_000L).set(Metric.BANDWIDTH_PERMILLE, 0L);
    isOnly(findings(_ -> 100, _ -> 100), "stalled", 2.0, "70 W");
    assertThat(findings(_ -> 100, _ -> 90)).isEmpty();
  }
}
