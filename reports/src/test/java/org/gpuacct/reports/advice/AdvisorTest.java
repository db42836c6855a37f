package org.gpuacct.reports.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs of an hour, on cards of 80 GiB and 400 W. A load gives the percent at each minute. */
@SuppressWarnings("UnnecessaryLambda") // The loads read best by name.
class AdvisorTest {
  private static final IntUnaryOperator BUSY = minute -> minute % 20 == 19 ? 5 : 95;
  private static final IntUnaryOperator IDLE = _ -> 0;
  private static final SchedulerSyntax PHRASES =
      new SchedulerSyntax(
          "gpus={n}",
          "cores={n}/{each}",
          "",
          "",
          "",
          List.of(),
          "gpus={n}[ cores={cores}][ time={time}]");

  private final List<HostReport> hosts = new ArrayList<>();
  private UnaryOperator<Sample.Builder> change = sample -> sample;
  private boolean areSamplesKept = true;
  private boolean isInteractive;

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
            new SchedulerSyntax.GpuType("T4", 16L << 30, ""),
            new SchedulerSyntax.GpuType("3g.40gb", 40L << 30, "ask {n}"));
    return new Advisor(
            AdviceSettings.DEFAULT, PHRASES, types, JobTraits.of(null, isInteractive, 0, true))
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
    isOnly(findings(_ -> 100), "small_kernels", null, "SM activity only 2.0%", "mixed precision");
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
    isOnly(findings(IDLE, IDLE), "never_used", 2.0, "without asking for a GPU");
    isInteractive = true;
    assertThat(findings(IDLE).getFirst().text(1000)).contains("left open").doesNotContain("built");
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
    isOnly(findings(_ -> 30), "smaller_gpu", 0.5, "Try 3g.40gb", "(ask 1)");
    assertThat(findings(_ -> 45)).as("more work than any smaller GPU can do").isEmpty();
    assertThat(findings(_ -> 10))
        .extracting(Finding::kind, Finding::gpuHours)
        .containsExactly(tuple("low_use", 0.9), tuple("smaller_gpu", 0.875));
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

  /** In permille and MiB/s. */
  @ParameterizedTest
  @CsvSource({
    "'', 850, 450, 400, 100, 900, 100, 20000",
    "'', 850, 0, 300, 50, 100, 100, 0",
    "'', 850, 450, 800, 100, 9000, 9000, 90000",
    "communication_bound, 300, 100, 100, 20, 100, 100, 40000",
    "communication_bound, 100, 50, 100, 20, 6000, 5000, 0",
    "host_copy_bound, 300, 100, 100, 20, 9000, 500, 0",
    "memory_bound, 900, 20, 850, 60, 100, 100, 0",
    "no_tensor_cores, 900, 0, 400, 600, 100, 100, 0"
  })
  void theCountersTellWhatHoldsABusyJobBack(
      String kind,
      long sm,
      long tensor,
      long dram,
      long fp32,
      long pcieIn,
      long pcieOut,
      long link) {
    change =
        sample ->
            sample
                .set(Metric.SM_PERMILLE, sm)
                .set(Metric.TENSOR_PERMILLE, tensor)
                .set(Metric.DRAM_PERMILLE, dram)
                .set(Metric.FP32_PERMILLE, fp32)
                .set(Metric.PCIE_IN_MIBPS, pcieIn)
                .set(Metric.PCIE_OUT_MIBPS, pcieOut)
                .set(Metric.LINK_IN_MIBPS, link)
                .set(Metric.LINK_OUT_MIBPS, link);

    assertThat(findings(_ -> 98, _ -> 98))
        .extracting(Finding::kind)
        .isEqualTo(kind.isEmpty() ? List.of() : List.of(kind));
  }

  @Test
  void noMoreIsAtStakeThanWasIdle() {
    for (int seed = 0; seed < 60; seed++) {
      Random random = new Random(seed);
      long memoryBytes = random.nextLong(1, 80) << 30;
      int[][] levels = {
        random.ints(6, 0, random.nextInt(1, 101)).toArray(),
        random.ints(6, 0, random.nextInt(1, 101)).toArray()
      };
      change =
          sample -> sample.set(Metric.MEMORY_USED_BYTES, memoryBytes).set(Metric.SM_PERMILLE, 5L);
      double idleHours = 2 - Stream.of(levels).flatMapToInt(IntStream::of).sum() / 600.0;

      assertThat(findings(minute -> levels[0][minute / 10], minute -> levels[1][minute / 10]))
          .as("seed %d", seed)
          .allMatch(
              finding -> finding.gpuHours() == null || finding.gpuHours() <= idleHours + 1e-9);
    }
  }
}
