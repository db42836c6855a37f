package org.gpuacct.model;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** A stretch in which every moment of one GPU was measured, and all samples were of one kind. */
public record TimeRange(long startMs, long endMs) {
  /** Rings and clocks leave slivers between their windows. */
  private static final int UNMEASURED_PCT = 5;

  private static final int SPINNING_PERMILLE = 950;
  private static final int STILL_BANDWIDTH_PERMILLE = 20;

  public long lengthMs() {
    return endMs - startMs;
  }

  /** Takes samples in order of their start. One sample at the threshold ends a spell. */
  public static List<TimeRange> idle(List<Sample> samples, double belowPct) {
    return idle(samples, belowPct, _ -> true);
  }

  /** The same, of the samples that pass a second test. */
  public static List<TimeRange> idle(
      List<Sample> samples, double belowPct, Predicate<Sample> isBorneOut) {
    return of(
        samples,
        sample -> sample.usedPermille() < 10 * belowPct && isBorneOut.test(sample),
        (_, _) -> true);
  }

  /**
   * A kernel that only waits, as in a hung collective, reads as fully busy. It draws little power,
   * moves no data and allocates none.
   *
   * @param powerPct of the power limit or, where that is unknown, of the most that a sample drew
   */
  public static List<TimeRange> stalled(List<Sample> samples, double powerPct) {
    double peakWatts = samples.stream().mapToDouble(TimeRange::watts).max().orElse(0);
    return of(
        samples,
        sample -> {
          Long limit = sample.get(Metric.POWER_LIMIT_MILLIWATTS);
          return sample.getOrZero(Metric.UTILIZATION_PERMILLE) >= SPINNING_PERMILLE
              && sample.getOrZero(Metric.BANDWIDTH_PERMILLE) <= STILL_BANDWIDTH_PERMILLE
              && !sample.has(Metric.VIDEO_PERMILLE)
              && sample.getOrZero(Metric.ENERGY_ESTIMATED) != Metric.FROM_CARD
              && watts(sample) > 0
              && watts(sample) <= (limit == null ? peakWatts : limit / 1e3) * powerPct / 100;
        },
        (before, next) ->
            !before.has(Metric.MEMORY_USED_BYTES)
                || !next.has(Metric.MEMORY_USED_BYTES)
                || before.getOrZero(Metric.MEMORY_USED_BYTES)
                    == next.getOrZero(Metric.MEMORY_USED_BYTES));
  }

  private static List<TimeRange> of(
      List<Sample> samples, Predicate<Sample> isOfKind, BiPredicate<Sample, Sample> continues) {
    List<TimeRange> spells = new ArrayList<>();
    // After a clock was set back, samples overlap, and the one that speaks against a spell counts.
    long barredUntilMs = Long.MIN_VALUE;
    Sample before = null;
    for (Sample sample : samples) {
      if (sample.durationMs() == 0) {
        continue;
      }
      TimeRange last = spells.isEmpty() ? null : spells.getLast();
      if (!isWhole(sample) || !isOfKind.test(sample)) {
        barredUntilMs = Math.max(barredUntilMs, sample.endMs());
        if (last != null && last.endMs > sample.startMs()) {
          spells.removeLast();
          if (last.startMs < sample.startMs()) {
            spells.add(new TimeRange(last.startMs, sample.startMs()));
          }
        }
        before = null;
      } else if (before != null
          && last != null
          && sample.startMs() <= last.endMs
          && continues.test(before, sample)) {
        spells.set(
            spells.size() - 1, new TimeRange(last.startMs, Math.max(last.endMs, sample.endMs())));
        before = sample;
      } else if (sample.endMs() > barredUntilMs) {
        spells.add(new TimeRange(Math.max(sample.startMs(), barredUntilMs), sample.endMs()));
        before = sample;
      }
    }
    return spells;
  }

  private static boolean isWhole(Sample sample) {
    return sample.measuredMs() * 100 >= sample.durationMs() * (100 - UNMEASURED_PCT)
        && sample.getOrZero(Metric.DROPPED_READINGS) == 0
        && !sample.has(Metric.UNDIVIDED);
  }

  private static double watts(Sample sample) {
    return (double) sample.getOrZero(Metric.ENERGY_MILLIJOULES) / Math.max(1, sample.durationMs());
  }
}
