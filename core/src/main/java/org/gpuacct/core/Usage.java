package org.gpuacct.core;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sum of samples. It is kept in whole numbers, so that sums merge exactly in any order, and
 * each quantity comes with the time over which it was known.
 */
public record Usage(
    long measuredMs,
    long busyUs,
    long bandwidthMeasuredMs,
    long bandwidthBusyUs,
    long energyMeasuredMs,
    long energyEstimatedMs,
    long energyMillijoules,
    long droppedReadings,
    long throttledMs,
    @Nullable Long memoryPeakBytes,
    @Nullable Long memoryTotalBytes,
    @Nullable Long temperaturePeakCelsius) {

  public static final Usage NONE = new Usage(0, 0, 0, 0, 0, 0, 0, 0, 0, null, null, null);

  public static Usage of(Sample sample) {
    long bandwidthMs = sample.has(Metric.BANDWIDTH_PERMILLE) ? sample.durationMs() : 0;
    long energyMs = sample.has(Metric.ENERGY_MILLIJOULES) ? sample.durationMs() : 0;
    return new Usage(
        sample.measuredMs(),
        sample.measuredMs() * sample.getOrZero(Metric.UTILIZATION_PERMILLE),
        bandwidthMs,
        bandwidthMs * sample.getOrZero(Metric.BANDWIDTH_PERMILLE),
        energyMs,
        sample.has(Metric.ENERGY_ESTIMATED) ? energyMs : 0,
        sample.getOrZero(Metric.ENERGY_MILLIJOULES),
        sample.getOrZero(Metric.DROPPED_READINGS),
        sample.has(Metric.THROTTLED) ? sample.durationMs() : 0,
        sample.get(Metric.MEMORY_USED_BYTES),
        sample.get(Metric.MEMORY_TOTAL_BYTES),
        sample.get(Metric.TEMPERATURE_CELSIUS));
  }

  public static Usage of(List<Sample> samples) {
    Usage sum = NONE;
    for (Sample sample : samples) {
      sum = sum.plus(of(sample));
    }
    return sum;
  }

  public Usage plus(Usage other) {
    return new Usage(
        measuredMs + other.measuredMs,
        busyUs + other.busyUs,
        bandwidthMeasuredMs + other.bandwidthMeasuredMs,
        bandwidthBusyUs + other.bandwidthBusyUs,
        energyMeasuredMs + other.energyMeasuredMs,
        energyEstimatedMs + other.energyEstimatedMs,
        energyMillijoules + other.energyMillijoules,
        droppedReadings + other.droppedReadings,
        throttledMs + other.throttledMs,
        highest(memoryPeakBytes, other.memoryPeakBytes),
        highest(memoryTotalBytes, other.memoryTotalBytes),
        highest(temperaturePeakCelsius, other.temperaturePeakCelsius));
  }

  public @Nullable Double busySeconds() {
    return measuredMs == 0 ? null : busyUs / 1e6;
  }

  /** The measured time in which no kernel ran. */
  public @Nullable Double idleSeconds() {
    return measuredMs == 0 ? null : (measuredMs * 1000 - busyUs) / 1e6;
  }

  public @Nullable Double utilizationPct() {
    return measuredMs == 0 ? null : busyUs / 10.0 / measuredMs;
  }

  public @Nullable Double bandwidthPct() {
    return bandwidthMeasuredMs == 0 ? null : bandwidthBusyUs / 10.0 / bandwidthMeasuredMs;
  }

  public @Nullable Double energyJoules() {
    return energyMeasuredMs == 0 ? null : energyMillijoules / 1e3;
  }

  public @Nullable Double powerMeanWatts() {
    return energyMeasuredMs == 0 ? null : (double) energyMillijoules / energyMeasuredMs;
  }

  /** The higher of two values, either of which may be unknown. */
  public static @Nullable Long highest(@Nullable Long a, @Nullable Long b) {
    return a == null || (b != null && b > a) ? b : a;
  }
}
