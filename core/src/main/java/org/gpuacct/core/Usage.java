package org.gpuacct.core;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sum of samples. It is kept in whole numbers, so that sums merge exactly in any order, and
 * each quantity comes with the time over which it was known.
 *
 * @param usedUs the busy time by {@link Sample#usedPermille}, which a share weights to the card's
 * @param stalledMs it takes many samples to tell, so only {@link #withStalled} sets it
 * @param suspendedMs the scheduler tells it, so only {@link #withSuspended} sets it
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
    @Nullable Long temperaturePeakCelsius,
    long stalledMs,
    long suspendedMs) {

  public static final Usage NONE =
      new Usage(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, null, null, null, 0, 0);

  public static Usage of(Sample sample) {
    return of(List.of(sample));
  }

  /** A chart or a report adds up millions, so no sum is made for a single one. */
  public static Usage of(List<Sample> samples) {
    Share utilization = new Share();
    Share bandwidth = new Share();
    Share sm = new Share();
    Share tensor = new Share();
    long usedUs = 0;
    long idleUs = 0;
    long undividedMs = 0;
    long energyMs = 0;
    long estimatedMs = 0;
    long millijoules = 0;
    long dropped = 0;
    long throttledMs = 0;
    for (Sample sample : samples) {
      long measuredMs = sample.measuredMs();
      utilization.add(measuredMs, sample.getOrZero(Metric.UTILIZATION_PERMILLE));
      bandwidth.add(sample, Metric.BANDWIDTH_PERMILLE);
      sm.add(sample, Metric.SM_PERMILLE);
      tensor.add(sample, Metric.TENSOR_PERMILLE);
      usedUs += measuredMs * sample.usedPermille();
      idleUs += measuredMs * Math.max(0, 1000 - sample.usedPermille());
      undividedMs += msWith(sample, Metric.UNDIVIDED);
      energyMs += msWith(sample, Metric.ENERGY_MILLIJOULES);
      estimatedMs +=
          sample.has(Metric.ENERGY_ESTIMATED) ? msWith(sample, Metric.ENERGY_MILLIJOULES) : 0;
      millijoules += sample.getOrZero(Metric.ENERGY_MILLIJOULES);
      dropped += sample.getOrZero(Metric.DROPPED_READINGS);
      throttledMs += msWith(sample, Metric.THROTTLED);
    }
    return new Usage(
        utilization.measuredMs,
        utilization.busyUs,
        bandwidth.measuredMs,
        bandwidth.busyUs,
        sm.measuredMs,
        sm.busyUs,
        tensor.measuredMs,
        tensor.busyUs,
        usedUs,
        idleUs,
        undividedMs,
        energyMs,
        estimatedMs,
        millijoules,
        dropped,
        throttledMs,
        peak(samples, Metric.MEMORY_USED_BYTES),
        peak(samples, Metric.MEMORY_TOTAL_BYTES),
        peak(samples, Metric.TEMPERATURE_CELSIUS),
        0,
        0);
  }

  /** One in which all else is unknown. */
  public static Usage ofBusyAndEnergy(
      long measuredMs,
      long usedUs,
      long idleUs,
      long energyMs,
      long millijoules,
      @Nullable Long peakBytes) {
    return new Usage(
        measuredMs,
        usedUs,
        0,
        0,
        0,
        0,
        0,
        0,
        usedUs,
        idleUs,
        0,
        energyMs,
        0,
        millijoules,
        0,
        0,
        peakBytes,
        null,
        null,
        0,
        0);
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
        highest(temperaturePeakCelsius, other.temperaturePeakCelsius),
        stalledMs + other.stalledMs,
        suspendedMs + other.suspendedMs);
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
        temperaturePeakCelsius,
        weighted(stalledMs, share),
        weighted(suspendedMs, share));
  }

  /** Stalled time is a part of the busy time. */
  public Usage withStalled(long ms) {
    return with(idleUs, Math.min(ms, usedUs / 1000), suspendedMs);
  }

  /**
   * Suspended time in which the job kept its GPU was measured as idle, and is taken out of that.
   */
  public Usage withSuspended(long keptMs, long awayMs) {
    return with(Math.max(0, idleUs - 1000 * keptMs), stalledMs, keptMs + awayMs);
  }

  private Usage with(long idle, long stalled, long suspended) {
    return new Usage(
        measuredMs,
        busyUs,
        bandwidthMeasuredMs,
        bandwidthBusyUs,
        smMeasuredMs,
        smBusyUs,
        tensorMeasuredMs,
        tensorBusyUs,
        usedUs,
        idle,
        undividedMs,
        energyMeasuredMs,
        energyEstimatedMs,
        energyMillijoules,
        droppedReadings,
        throttledMs,
        memoryPeakBytes,
        memoryTotalBytes,
        temperaturePeakCelsius,
        stalled,
        suspended);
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

  public @Nullable Double stalledSeconds() {
    return measuredMs == 0 ? null : stalledMs / 1e3;
  }

  /** Idle or stalled. */
  public @Nullable Double wastedSeconds() {
    return measuredMs == 0 ? null : idleUs / 1e6 + stalledMs / 1e3;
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

  private static @Nullable Long peak(List<Sample> samples, Metric metric) {
    long peak = -1;
    for (Sample sample : samples) {
      peak = sample.has(metric) ? Math.max(peak, sample.getOrZero(metric)) : peak;
    }
    return peak < 0 ? null : peak;
  }

  private static long msWith(Sample sample, Metric metric) {
    return sample.has(metric) ? sample.durationMs() : 0;
  }

  /** It follows the rounding of the whole, so that 100 % stays 100 %. */
  private static long weighted(long partUs, long wholeMs, double share) {
    return wholeMs == 0 ? 0 : Math.round((double) partUs / wholeMs * weighted(wholeMs, share));
  }

  /** A share of time, while it is added up. */
  private static final class Share {
    long measuredMs;
    long busyUs;

    void add(Sample sample, Metric metric) {
      add(msWith(sample, metric), sample.getOrZero(metric));
    }

    void add(long ms, long permille) {
      measuredMs += ms;
      busyUs += ms * permille;
    }
  }
}
