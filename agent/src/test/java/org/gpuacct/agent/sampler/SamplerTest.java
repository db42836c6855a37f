package org.gpuacct.agent.sampler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import org.gpuacct.agent.spool.Checkpoint;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Usage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sampler on its own schedule, with a driver whose windows do not line up with its looks. */
class SamplerTest {
  private static final long START_MS = 1_800_000_000_000L;
  private static final Gpu GPU = new Gpu("GPU-1", "model", 0, "/dev/nvidia0");
  private static final long WINDOW_MS = 200;

  @TempDir Path folder;
  private final ManualClocks clocks = new ManualClocks(START_MS);
  private final Timeline timeline = new Timeline(clocks);
  private final List<Sample> samples = new ArrayList<>();
  private Sampler sampler = new Sampler(timeline, 10_000);

  private LongUnaryOperator permilleAt = _ -> 0;
  private LongFunction<Long> counterAt = ms -> 200 * ms;
  private boolean hasRing = true;
  private Long videoPermille;
  private long drainedMs;

  private Reading read() {
    long nowMs = clocks.monotonicMs();
    List<Window> ring = new ArrayList<>();
    for (; drainedMs + WINDOW_MS <= nowMs; drainedMs += WINDOW_MS) {
      if (hasRing && drainedMs >= nowMs - 12_000) {
        ring.add(new Window(drainedMs, drainedMs + WINDOW_MS, permilleAt.applyAsLong(drainedMs)));
      }
    }
    return new Reading(new GpuIdentity(GPU, List.of()), nowMs)
        .addWindows(Feature.UTILIZATION, ring)
        .set(Feature.UTILIZATION, permilleAt.applyAsLong(nowMs))
        .set(Feature.ENERGY_MILLIJOULES, counterAt.apply(nowMs))
        .set(Feature.POWER_MILLIWATTS, 200_000L)
        .set(Feature.VIDEO_ACTIVITY, videoPermille)
        .setMemory(1L << 30, 80L << 30);
  }

  private void runUntil(long monotonicMs) {
    while (clocks.monotonicMs() < monotonicMs) {
      sampler.add(List.of(read())).forEach(series -> samples.addAll(series.samples()));
      clocks.advance(Math.min(sampler.msUntilNextLook(), monotonicMs - clocks.monotonicMs()));
    }
  }

  private Usage usage(long fromMs, long toMs) {
    return Usage.of(Sample.within(samples, START_MS + fromMs, START_MS + toMs));
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 200, 3_400, 9_800, 28_600})
  void burstsInStepWithTheIntervalReadRightAtAnyPhase(long phaseMs) {
    permilleAt = ms -> (ms + phaseMs) % 30_000 < 3_000 ? 1000 : 0;

    runUntil(620_000);

    assertThat(usage(0, 600_000).utilizationPct()).isCloseTo(10, within(0.05));
    assertThat(usage(0, 600_000).measuredMs()).isEqualTo(600_000);
    assertThat(samples).allMatch(sample -> sample.durationMs() <= 10_000);
  }

  @Test
  void aMomentOfSmActivityDoesNotStandForAWholeSample() {
    sampler.add(
        List.of(
            read()
                .addWindows(
                    Feature.SM_ACTIVITY,
                    List.of(new Window(0, 10_000, 400), new Window(10_000, 10_300, 0)))));

    runUntil(30_000);

    assertThat(usage(0, 20_000).asOne(Metric.SM_PERMILLE)).isEqualTo(400);
  }

  @Test
  void withoutARingItLooksEverySecond() {
    hasRing = false;
    permilleAt = ms -> ms % 30_000 < 3_000 ? 1000 : 0;

    runUntil(620_000);

    assertThat(usage(0, 600_000).utilizationPct()).isCloseTo(10, within(3.4));
    assertThat(usage(10_000, 600_000).measuredMs()).isEqualTo(590_000);
  }

  @Test
  void impossibleReadingsAreDroppedAndCounted() {
    long[] values = {500, 500, Window.IMPOSSIBLE, 500, Window.IMPOSSIBLE};
    permilleAt = ms -> ms < 1_000 ? values[(int) (ms / WINDOW_MS)] : 500;

    runUntil(30_000);

    assertThat(usage(0, 20_000).utilizationPct()).isEqualTo(50);
    assertThat(usage(0, 20_000).sum(Metric.DROPPED_READINGS)).isEqualTo(2);
    assertThat(usage(0, 20_000).measuredMs()).isEqualTo(19_600);
  }

  @Test
  void withoutACounterEnergyComesFromPowerAndSaysSo() {
    counterAt = _ -> null;

    runUntil(1_820_000);

    assertThat(usage(0, 1_800_000).energyJoules()).isEqualTo(360_000);
    assertThat(usage(0, 1_800_000).knownMs(Metric.ENERGY_ESTIMATED)).isEqualTo(1_800_000);
  }

  @Test
  void aCounterThatRestartsOrJumpsGivesNoWildValue() {
    counterAt =
        ms ->
            ms < 25_000
                ? 5_000_000_000L + 200 * ms
                : ms < 45_000 ? 200 * (ms - 25_000) : (1L << 60) + 200 * ms;

    runUntil(80_000);

    assertThat(usage(0, 60_000).energyJoules()).isEqualTo(12_000);
  }

  @Test
  void samplesHaveWholeJoulesThatAddUpToTheCounter() {
    counterAt = ms -> ms * 1_004 / 100;

    runUntil(620_000);

    assertThat(usage(0, 10_000).energyJoules()).isEqualTo(100);
    assertThat(usage(0, 600_000).energyJoules()).isEqualTo(6_024);
  }

  @Test
  void aShortJobTakesNoneOfTheNextOnesWorkOrEnergy() {
    permilleAt = ms -> ms < 9_000 ? 100 : 1000;
    counterAt = ms -> 100 * ms + 500 * Math.max(0, ms - 9_000);
    for (long cutMs : new long[] {1_000, 9_000}) {
      runUntil(cutMs);
      sampler.cutAt(START_MS + cutMs);
    }

    runUntil(30_000);

    assertThat(usage(1_000, 9_000).utilizationPct()).isEqualTo(10);
    assertThat(usage(1_000, 9_000).energyJoules()).isEqualTo(800);
    assertThat(usage(9_000, 20_000).utilizationPct()).isEqualTo(100);
  }

  @Test
  void aSilentGpuRepeatsNoOldValue() {
    permilleAt = _ -> 900;
    runUntil(20_500);
    while (clocks.monotonicMs() < 100_000) {
      sampler.add(List.of()).forEach(series -> samples.addAll(series.samples()));
      clocks.advance(sampler.msUntilNextLook());
    }

    assertThat(usage(30_000, 100_000)).isEqualTo(Usage.NONE);
  }

  @Test
  void aSteppedWallClockChangesNoSpan() {
    runUntil(15_000);
    clocks.stepWall(-3_600_000);
    runUntil(50_000);

    assertThat(usage(0, 40_000).measuredMs()).isEqualTo(40_000);
  }

  @Test
  void restartsAtAnyMomentNeitherLoseNorDouble() throws IOException {
    permilleAt = ms -> ms % 7_000 < 2_000 ? 1000 : 0;
    Checkpoint checkpoint = new Checkpoint(folder.resolve("checkpoint"), "boot");
    Random random = new Random(1);
    while (clocks.monotonicMs() < 720_000) {
      runUntil(clocks.monotonicMs() + 1 + random.nextInt(20_000));
      checkpoint.save(sampler, List.of());
      // What a kill in the middle of a write leaves.
      Files.write(
          folder.resolve("checkpoint"), new byte[] {0, 0, 1, 0, 7}, StandardOpenOption.APPEND);
      clocks.advance(random.nextInt(6_000));
      drainedMs = 0;
      sampler = new Sampler(timeline, 10_000);
      checkpoint.restore(sampler);
    }

    assertThat(usage(0, 700_000).measuredMs()).isEqualTo(700_000);
    assertThat(usage(0, 700_000).busySeconds()).isCloseTo(200, within(0.5));
    assertThat(usage(0, 700_000).energyJoules()).isCloseTo(140_000, within(1.0));
  }

  @Test
  void aWindowThatHoldsACutGivesNeitherJobTheOthersWork() {
    // One job works until 4,050 ms and ends at 4,100; another starts at 8,100 and works from 8,150.
    permilleAt = ms -> ms < 4_000 || ms >= 8_200 ? 1000 : ms == 4_000 || ms == 8_000 ? 250 : 0;
    for (long cutMs : new long[] {4_100, 8_100}) {
      runUntil(cutMs);
      sampler.cutAt(START_MS + cutMs);
    }

    runUntil(30_000);

    assertThat(usage(4_100, 8_100).busyUs()).isZero();
    assertThat(usage(0, 20_000).busySeconds()).isCloseTo(4.05 + 11.85, within(0.005));
  }

  @Test
  void aPreviewShowsTheUnfinishedSampleAndUsesNothingUp() {
    permilleAt = _ -> 700;
    runUntil(17_000);

    Sample preview = sampler.preview().getFirst().samples().getFirst();
    runUntil(30_000);

    assertThat(preview.startMs()).isEqualTo(START_MS + 10_000);
    assertThat(Usage.of(preview))
        .extracting(Usage::utilizationPct, Usage::memoryPeakBytes)
        .containsExactly(70.0, 1L << 30);
    assertThat(usage(10_000, 20_000).measuredMs()).isEqualTo(10_000);
  }

  @Test
  void aCounterThatStandsStillGivesWayToThePower() {
    counterAt = ms -> ms > 20_000 && ms < 60_000 ? 4_000_000 : 200 * ms;

    runUntil(100_000);

    assertThat(usage(30_000, 50_000).knownMs(Metric.ENERGY_ESTIMATED)).isEqualTo(20_000);
    assertThat(usage(30_000, 50_000).powerMeanWatts()).isEqualTo(200);
    assertThat(usage(70_000, 90_000).knownMs(Metric.ENERGY_ESTIMATED)).isZero();
    assertThat(usage(0, 90_000).energyJoules()).isCloseTo(18_000, within(200.0));
  }

  @Test
  void aRowOfMillisecondsHasThePowerThatWasDrawn() {
    counterAt = ms -> 200 * (ms - ms % 100);
    for (long cutMs : new long[] {9_997, 10_003, 20_098, 20_104, 29_999}) {
      runUntil(cutMs);
      sampler.cutAt(START_MS + cutMs);
    }

    runUntil(45_000);

    assertThat(samples)
        .filteredOn(sample -> sample.durationMs() < 10 && sample.startMs() > START_MS)
        .hasSize(4)
        .allSatisfy(
            sample -> assertThat(Usage.of(sample).powerMeanWatts()).isCloseTo(200, within(40.0)));
    assertThat(usage(0, 40_000).energyJoules()).isCloseTo(8_000, within(20.0));
  }

  @Test
  void workOnAVideoEngineIsUseAndNoStall() {
    videoPermille = 1000L;

    runUntil(45_000);

    assertThat(usage(10_000, 40_000).utilizationPct()).isEqualTo(100);
    assertThat(TimeRange.stalled(samples, 100)).isEmpty();
  }
}
