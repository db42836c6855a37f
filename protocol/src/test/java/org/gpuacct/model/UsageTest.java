package org.gpuacct.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class UsageTest {
  @Test
  void sumsAreTheSameInAnyOrderAndGrouping() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      List<Sample> samples = new ArrayList<>(RandomSamples.series(random, 1 + random.nextInt(40)));
      Usage inOrder = Usage.of(samples);

      Collections.shuffle(samples, random);
      int split = random.nextInt(samples.size());

      assertThat(
              Usage.of(samples.subList(split, samples.size()))
                  .plus(Usage.of(samples.subList(0, split))))
          .as("seed %d", seed)
          .isEqualTo(inOrder);
    }
  }

  @Test
  void aSampleKeepsItsValuesWhenItsBuilderGoesOn() {
    Sample.Builder builder = Sample.over(0, 1_000).set(Metric.UTILIZATION_PERMILLE, 200L);
    Sample first = builder.build();
    Sample second = builder.set(Metric.UTILIZATION_PERMILLE, 700L).build();

    assertThat(Usage.of(first).utilizationPct()).isEqualTo(20);
    assertThat(Usage.of(second).utilizationPct()).isEqualTo(70);
  }

  @Test
  void cuttingASeriesAnywhereKeepsItsTimeAndEnergy() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      List<Sample> samples = RandomSamples.series(random, 10);
      long cutMs = random.nextLong(samples.getFirst().startMs(), samples.getLast().endMs());

      Usage parts =
          Usage.of(Sample.within(samples, 0, cutMs))
              .plus(Usage.of(Sample.within(samples, cutMs, Long.MAX_VALUE)));

      Usage whole = Usage.of(samples);
      assertThat(parts.measuredMs()).as("seed %d", seed).isCloseTo(whole.measuredMs(), within(1L));
      assertThat(parts.busyUs()).isCloseTo(whole.busyUs(), within(1000L));
      assertThat(parts.sum(Metric.ENERGY_MILLIJOULES))
          .isCloseTo(whole.sum(Metric.ENERGY_MILLIJOULES), within(1L));
      assertThat(parts.memoryPeakBytes()).isEqualTo(whole.memoryPeakBytes());
    }
  }

  @Test
  void theMeanIsWeightedByTimeAndLeavesOutTheUnknown() {
    Usage usage =
        Usage.of(
            List.of(
                Sample.over(0, 9_000).set(Metric.UTILIZATION_PERMILLE, 1000L).build(),
                Sample.over(9_000, 10_000).set(Metric.UTILIZATION_PERMILLE, 0L).build(),
                Sample.over(10_000, 20_000).set(Metric.MEMORY_USED_BYTES, 5L).build()));

    assertThat(usage.utilizationPct()).isEqualTo(90.0);
    assertThat(usage.measuredMs()).isEqualTo(10_000);
    assertThat(usage.energyJoules()).isNull();
    assertThat(Usage.NONE.utilizationPct()).isNull();
  }
}
