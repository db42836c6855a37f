package org.gpuacct.reports.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;

/** A utilization that swings between two levels at a regular beat, for most of the time. */
record SawTooth(double lowPct, double highPct, long periodMs, int cycles) {
  private static final long LEAST_SWING_PERMILLE = 300;
  private static final int LEAST_CYCLES = 3;
  private static final double JITTER = 0.4;
  private static final double REGULAR_SHARE = 0.5;

  static Optional<SawTooth> of(List<Sample> all) {
    List<Sample> samples = all.stream().filter(sample -> sample.measuredMs() > 0).toList();
    long[] levels = samples.stream().mapToLong(SawTooth::permille).sorted().toArray();
    if (levels.length == 0) {
      return Optional.empty();
    }
    long low = levels[levels.length / 10];
    long high = levels[levels.length * 9 / 10];
    long[] periodsMs = periodsMs(samples, low + (high - low) / 3, high - (high - low) / 3);
    if (high - low < LEAST_SWING_PERMILLE || periodsMs.length < LEAST_CYCLES) {
      return Optional.empty();
    }
    long usualMs = periodsMs[periodsMs.length / 2];
    long[] regularMs =
        LongStream.of(periodsMs).filter(ms -> Math.abs(ms - usualMs) <= JITTER * usualMs).toArray();
    long regularSumMs = LongStream.of(regularMs).sum();
    return regularMs.length >= LEAST_CYCLES
            && regularSumMs
                >= REGULAR_SHARE * (samples.getLast().endMs() - samples.getFirst().startMs())
        ? Optional.of(
            new SawTooth(
                low / 10.0, high / 10.0, regularSumMs / regularMs.length, regularMs.length))
        : Optional.empty();
  }

  /** From each rise to the next, shortest first. Two thresholds keep noise from counting. */
  private static long[] periodsMs(List<Sample> samples, long fallsBelow, long risesAbove) {
    List<Long> risesMs = new ArrayList<>();
    boolean isHigh = false;
    for (Sample sample : samples) {
      if (!isHigh && permille(sample) > risesAbove) {
        risesMs.add(sample.startMs());
      }
      isHigh = permille(sample) > risesAbove || (isHigh && permille(sample) >= fallsBelow);
    }
    return IntStream.range(1, risesMs.size())
        .mapToLong(i -> risesMs.get(i) - risesMs.get(i - 1))
        .sorted()
        .toArray();
  }

  private static long permille(Sample sample) {
    return sample.getOrZero(Metric.UTILIZATION_PERMILLE);
  }
}
