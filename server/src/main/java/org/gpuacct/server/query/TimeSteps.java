package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.server.store.QuarterHours;

/** A period divided into steps of a round length, which start at its multiples. */
record TimeSteps(long sinceMs, long stepMs, int count) {
  private static final long DAY_MS = 86_400_000;

  /** From a quarter hour on, each is a multiple of one. */
  private static final List<Long> ROUND_SECONDS =
      List.of(
          1L, 2L, 5L, 10L, 20L, 30L, 60L, 120L, 300L, 900L, 1_800L, 3_600L, 7_200L, 10_800L,
          21_600L, 43_200L);

  /** There may be one more than the most, since the period's ends need not be round. */
  static TimeSteps over(long fromMs, long toMs, int most, long shortestMs) {
    long stepMs = lengthMs(toMs - fromMs, most, shortestMs);
    long sinceMs = fromMs - Math.floorMod(fromMs, stepMs);
    return new TimeSteps(
        sinceMs, stepMs, toMs <= fromMs ? 0 : (int) Math.ceilDiv(toMs - sinceMs, stepMs));
  }

  static long lengthMs(long spanMs, int most, long shortestMs) {
    long leastMs = Math.ceilDiv(spanMs, most);
    return leastMs <= shortestMs
        ? shortestMs
        : ROUND_SECONDS.stream()
            .map(seconds -> seconds * 1000)
            .filter(ms -> ms >= leastMs)
            .findFirst()
            .orElse(Math.ceilDiv(leastMs, DAY_MS) * DAY_MS);
  }

  int indexOf(long timeMs) {
    return (int) ((timeMs - sinceMs) / stepMs);
  }

  long startMs(int index) {
    return sinceMs + index * stepMs;
  }

  /** Adds samples to their steps' sums, each by its share of a card. */
  void addTo(Usage[] sums, List<Sample> samples, double share) {
    List<Sample> parts = new ArrayList<>(samples.size());
    Consumer<Sample> collector = parts::add;
    long gridMs = Math.min(stepMs, QuarterHours.STEP_MS);
    for (Sample sample : samples) {
      sample.cut(gridMs, collector);
    }
    for (int from = 0, to = 0; from < parts.size(); from = to) {
      int step = indexOf(parts.get(from).startMs());
      while (to < parts.size() && indexOf(parts.get(to).startMs()) == step) {
        to++;
      }
      sums[step] = sums[step].plus(Usage.of(parts.subList(from, to)).weighted(share));
    }
  }

  Usage[] blanks() {
    Usage[] sums = new Usage[count];
    Arrays.fill(sums, Usage.NONE);
    return sums;
  }
}
