package org.gpuacct.model;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sum of samples. It is kept in whole numbers, so that sums merge exactly in any order. Each
 * metric has two parts: its sum, and the time for which it was known.
 */
@SuppressWarnings("EnumOrdinal") // The positions are never stored.
public final class Usage {
  /** The part with the busy time by {@link Sample#usedPermille}. */
  public static final int USED_US = 2 * Metric.ALL.size();

  public static final int IDLE_US = USED_US + 1;
  public static final Usage NONE = new Usage(blank());

  /** It takes many samples to tell, so only {@link #withStalled} sets it. */
  private static final int STALLED_MS = USED_US + 2;

  /** The scheduler tells it, so only {@link #withSuspended} sets it. */
  private static final int SUSPENDED_MS = USED_US + 3;

  private static final Metric[] METRICS = Metric.values();
  private static final int MEASURED_MS = timeOf(Metric.UTILIZATION_PERMILLE);

  private final long[] parts;

  /** It keeps the array. */
  public Usage(long[] parts) {
    this.parts = parts;
  }

  /** The parts of no samples, in which a peak is -1. */
  public static long[] blank() {
    long[] parts = new long[USED_US + 4];
    for (Metric metric : Metric.ALL) {
      parts[sumOf(metric)] = metric.sum() == Metric.Sum.PEAK ? -1 : 0;
    }
    return parts;
  }

  public static int sumOf(Metric metric) {
    return 2 * metric.ordinal();
  }

  public static int timeOf(Metric metric) {
    return 2 * metric.ordinal() + 1;
  }

  public static Usage of(Sample sample) {
    return of(List.of(sample));
  }

  /** A chart or a report adds up millions, so no sum is made for a single one. */
  public static Usage of(List<Sample> samples) {
    long[] parts = NONE.parts.clone();
    for (Sample sample : samples) {
      long measuredMs = sample.measuredMs();
      parts[USED_US] += measuredMs * sample.usedPermille();
      parts[IDLE_US] += measuredMs * Math.max(0, 1000 - sample.usedPermille());
      for (long left = sample.known; left != 0; left &= left - 1) {
        Metric metric = METRICS[Long.numberOfTrailingZeros(left)];
        add(
            parts,
            metric,
            sample.getOrZero(metric),
            metric == Metric.UTILIZATION_PERMILLE ? measuredMs : sample.durationMs());
      }
    }
    return new Usage(parts);
  }

  private static void add(long[] parts, Metric metric, long value, long ms) {
    int at = sumOf(metric);
    parts[at] =
        switch (metric.sum()) {
          case MEAN -> parts[at] + ms * value;
          case PEAK -> Math.max(parts[at], value);
          case AMOUNT, COUNT -> parts[at] + value;
          case FLAG -> 0;
        };
    parts[at + 1] += metric.sum() == Metric.Sum.PEAK || metric.sum() == Metric.Sum.COUNT ? 0 : ms;
  }

  /** One in which all else is unknown. */
  public static Usage ofBusyAndEnergy(
      long measuredMs,
      long usedUs,
      long idleUs,
      long energyMs,
      long millijoules,
      @Nullable Long peakBytes) {
    long[] parts = NONE.parts.clone();
    parts[MEASURED_MS] = measuredMs;
    parts[sumOf(Metric.UTILIZATION_PERMILLE)] = usedUs;
    parts[USED_US] = usedUs;
    parts[IDLE_US] = idleUs;
    add(parts, Metric.ENERGY_MILLIJOULES, millijoules, energyMs);
    add(parts, Metric.MEMORY_USED_BYTES, requireNonNullElse(peakBytes, -1L), 0);
    return new Usage(parts);
  }

  public Usage plus(Usage other) {
    long[] sums = new long[parts.length];
    for (int i = 0; i < sums.length; i++) {
      boolean isPeak = NONE.parts[i] < 0;
      sums[i] = isPeak ? Math.max(parts[i], other.parts[i]) : parts[i] + other.parts[i];
    }
    return new Usage(sums);
  }

  /** In time of whole cards, for a share of one. The means and the energy stay as they are. */
  public Usage weighted(double share) {
    if (share == 1) {
      return this;
    }
    long[] scaled = parts.clone();
    for (Metric metric : METRICS) {
      scaled[timeOf(metric)] = weighted(knownMs(metric), share);
      if (metric.sum() == Metric.Sum.MEAN) {
        scaled[sumOf(metric)] = weighted(sum(metric), knownMs(metric), share);
      }
    }
    scaled[USED_US] = weighted(usedUs(), measuredMs(), share);
    scaled[IDLE_US] = weighted(idleUs(), measuredMs(), share);
    scaled[STALLED_MS] = weighted(stalledMs(), share);
    scaled[SUSPENDED_MS] = weighted(suspendedMs(), share);
    return new Usage(scaled);
  }

  public static long weighted(long ms, double share) {
    return Math.round(ms * share);
  }

  /** It follows the rounding of the whole, so that 100 % stays 100 %. */
  private static long weighted(long partUs, long wholeMs, double share) {
    return wholeMs == 0 ? 0 : Math.round((double) partUs / wholeMs * weighted(wholeMs, share));
  }

  /** Stalled time is a part of the busy time. */
  public Usage withStalled(long ms) {
    return with(STALLED_MS, Math.min(ms, usedUs() / 1000));
  }

  /**
   * Suspended time in which the job kept its GPU was measured as idle, and is taken out of that.
   */
  public Usage withSuspended(long keptMs, long awayMs) {
    return with(IDLE_US, Math.max(0, idleUs() - 1000 * keptMs)).with(SUSPENDED_MS, keptMs + awayMs);
  }

  private Usage with(int part, long value) {
    if (parts[part] == value) {
      return this;
    }
    long[] changed = parts.clone();
    changed[part] = value;
    return new Usage(changed);
  }

  public long part(int position) {
    return parts[position];
  }

  public long sum(Metric metric) {
    return parts[sumOf(metric)];
  }

  public long knownMs(Metric metric) {
    return parts[timeOf(metric)];
  }

  public @Nullable Long peak(Metric metric) {
    return sum(metric) < 0 ? null : sum(metric);
  }

  /** What one sample in place of them all would hold. */
  public @Nullable Long asOne(Metric metric) {
    if (metric.sum() == Metric.Sum.PEAK) {
      return peak(metric);
    }
    long ms = knownMs(metric);
    return ms == 0
        ? null
        : metric.sum() == Metric.Sum.MEAN ? Math.round((double) sum(metric) / ms) : sum(metric);
  }

  public long measuredMs() {
    return parts[MEASURED_MS];
  }

  public long busyUs() {
    return sum(Metric.UTILIZATION_PERMILLE);
  }

  public long usedUs() {
    return parts[USED_US];
  }

  public long idleUs() {
    return parts[IDLE_US];
  }

  public long stalledMs() {
    return parts[STALLED_MS];
  }

  public long suspendedMs() {
    return parts[SUSPENDED_MS];
  }

  public long energyMeasuredMs() {
    return knownMs(Metric.ENERGY_MILLIJOULES);
  }

  public @Nullable Long memoryPeakBytes() {
    return peak(Metric.MEMORY_USED_BYTES);
  }

  public @Nullable Double busySeconds() {
    return measuredMs() == 0 ? null : usedUs() / 1e6;
  }

  /** The measured time in which no kernel ran, though one could have. */
  public @Nullable Double idleSeconds() {
    return measuredMs() == 0 ? null : idleUs() / 1e6;
  }

  public @Nullable Double stalledSeconds() {
    return measuredMs() == 0 ? null : stalledMs() / 1e3;
  }

  /** Idle or stalled. */
  public @Nullable Double wastedSeconds() {
    return measuredMs() == 0 ? null : idleUs() / 1e6 + stalledMs() / 1e3;
  }

  /** Of the time held. On a shared GPU, the utilization is of the whole card's instead. */
  public @Nullable Double usedPct() {
    return measuredMs() == 0 ? null : Math.min(usedUs(), 1000 * measuredMs()) / 10.0 / measuredMs();
  }

  public @Nullable Double utilizationPct() {
    return (Double) Metric.UTILIZATION_PERMILLE.figure().of(this);
  }

  public @Nullable Double energyJoules() {
    return (Double) Metric.ENERGY_MILLIJOULES.figure().of(this);
  }

  public @Nullable Double powerMeanWatts() {
    return (Double) Figure.power().of(this);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Usage that && Arrays.equals(parts, that.parts);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(parts);
  }

  @Override
  public String toString() {
    return Arrays.toString(parts);
  }

  /** The higher of two values, either of which may be unknown. */
  public static @Nullable Long highest(@Nullable Long a, @Nullable Long b) {
    return a == null || (b != null && b > a) ? b : a;
  }
}
