package org.gpuacct.core;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sum of samples. It is kept in whole numbers, so that sums merge exactly in any order, and
 * each quantity comes with the time over which it was known.
 *
 * @param usedUs the busy time by {@link Sample#usedPermille}, which a share weights to the card's
 */
public record Usage(
    long measuredMs,
    long busyUs,
    long bandwidthMeasuredMs,
    long bandwidthBusyUs,
    long smMeasuredMs,
    long smBusyUs,
    long tensorMeasuredMs,
    long tensorBusyUs,
    long usedUs,
    long idleUs,
    long undividedMs,
    long energyMeasuredMs,
    long energyEstimatedMs,
    long energyMillijoules,
    long droppedReadings,
    long throttledMs,
    @Nullable Long memoryPeakBytes,
    @Nullable Long memoryTotalBytes,
    @Nullable Long temperaturePeakCelsius) {

  public static final Usage NONE =
      new Usage(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, null, null, null);

  public static Usage of(Sample sample) {
    long bandwidthMs = msWith(sample, Metric.BANDWIDTH_PERMILLE);
    long smMs = msWith(sample, Metric.SM_PERMILLE);
    long tensorMs = msWith(sample, Metric.TENSOR_PERMILLE);
    long energyMs = msWith(sample, Metric.ENERGY_MILLIJOULES);
    return new Usage(
        sample.measuredMs(),
        sample.measuredMs() * sample.getOrZero(Metric.UTILIZATION_PERMILLE),
        bandwidthMs,
        bandwidthMs * sample.getOrZero(Metric.BANDWIDTH_PERMILLE),
        smMs,
        smMs * sample.getOrZero(Metric.SM_PERMILLE),
        tensorMs,
        tensorMs * sample.getOrZero(Metric.TENSOR_PERMILLE),
        sample.measuredMs() * sample.usedPermille(),
        sample.measuredMs() * Math.max(0, 1000 - sample.usedPermille()),
        msWith(sample, Metric.UNDIVIDED),
        energyMs,
        sample.has(Metric.ENERGY_ESTIMATED) ? energyMs : 0,
        sample.getOrZero(Metric.ENERGY_MILLIJOULES),
        sample.getOrZero(Metric.DROPPED_READINGS),
        msWith(sample, Metric.THROTTLED),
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
        smMeasuredMs + other.smMeasuredMs,
        smBusyUs + other.smBusyUs,
        tensorMeasuredMs + other.tensorMeasuredMs,
        tensorBusyUs + other.tensorBusyUs,
        usedUs + other.usedUs,
        idleUs + other.idleUs,
        undividedMs + other.undividedMs,
        energyMeasuredMs + other.energyMeasuredMs,
        energyEstimatedMs + other.energyEstimatedMs,
        energyMillijoules + other.energyMillijoules,
        droppedReadings + other.droppedReadings,
        throttledMs + other.throttledMs,
        highest(memoryPeakBytes, other.memoryPeakBytes),
        highest(memoryTotalBytes, other.memoryTotalBytes),
        highest(temperaturePeakCelsius, other.temperaturePeakCelsius));
  }

  /** In time of whole cards, for a share of one. The means and the energy stay as they are. */
  public Usage weighted(double share) {
    if (share == 1) {
      return this;
    }
    return new Usage(
        weighted(measuredMs, share),
        weighted(busyUs, measuredMs, share),
        weighted(bandwidthMeasuredMs, share),
        weighted(bandwidthBusyUs, bandwidthMeasuredMs, share),
        weighted(smMeasuredMs, share),
        weighted(smBusyUs, smMeasuredMs, share),
        weighted(tensorMeasuredMs, share),
        weighted(tensorBusyUs, tensorMeasuredMs, share),
        weighted(usedUs, measuredMs, share),
        weighted(idleUs, measuredMs, share),
        weighted(undividedMs, share),
        weighted(energyMeasuredMs, share),
        weighted(energyEstimatedMs, share),
        energyMillijoules,
        droppedReadings,
        weighted(throttledMs, share),
        memoryPeakBytes,
        memoryTotalBytes,
        temperaturePeakCelsius);
  }

  public static long weighted(long ms, double share) {
    return Math.round(ms * share);
  }

  public @Nullable Double busySeconds() {
    return measuredMs == 0 ? null : usedUs / 1e6;
  }

  /** The measured time in which no kernel ran, though one could have. */
  public @Nullable Double idleSeconds() {
    return measuredMs == 0 ? null : idleUs / 1e6;
  }

  /** Of the time held. On a shared GPU, the utilization is of the whole card's instead. */
  public @Nullable Double usedPct() {
    return pct(Math.min(usedUs, 1000 * measuredMs), measuredMs);
  }

  public @Nullable Double utilizationPct() {
    return pct(busyUs, measuredMs);
  }

  public @Nullable Double bandwidthPct() {
    return pct(bandwidthBusyUs, bandwidthMeasuredMs);
  }

  public @Nullable Double smPct() {
    return pct(smBusyUs, smMeasuredMs);
  }

  public @Nullable Double tensorPct() {
    return pct(tensorBusyUs, tensorMeasuredMs);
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

  private static @Nullable Double pct(long partUs, long wholeMs) {
    return wholeMs == 0 ? null : partUs / 10.0 / wholeMs;
  }

  private static long msWith(Sample sample, Metric metric) {
    return sample.has(metric) ? sample.durationMs() : 0;
  }

  /** It follows the rounding of the whole, so that 100 % stays 100 %. */
  private static long weighted(long partUs, long wholeMs, double share) {
    return wholeMs == 0 ? 0 : Math.round((double) partUs / wholeMs * weighted(wholeMs, share));
  }
}
