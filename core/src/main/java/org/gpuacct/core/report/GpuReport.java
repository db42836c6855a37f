package org.gpuacct.core.report;

import org.gpuacct.core.Usage;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's row of a {@link JobReport}.
 *
 * @param live null unless the job holds it now, and in a list of jobs
 */
public record GpuReport(
    @Nullable String node,
    @Nullable Integer index,
    @Nullable String uuid,
    @Nullable String model,
    double gpuSeconds,
    @Nullable Double utilizationPct,
    double measuredPct,
    @Nullable Long memoryPeakBytes,
    @Nullable Long memoryTotalBytes,
    @Nullable Double memoryBandwidthPct,
    @Nullable Double powerMeanWatts,
    @Nullable Double energyJoules,
    @Nullable Long temperaturePeakCelsius,
    double throttledSeconds,
    @Nullable Live live) {

  public static GpuReport of(HeldGpu gpu) {
    Usage usage = gpu.usage();
    return new GpuReport(
        gpu.node(),
        gpu.index(),
        gpu.uuid(),
        gpu.model(),
        gpu.heldMs() / 1e3,
        Figures.rounded(usage.utilizationPct()),
        Figures.percent(usage.measuredMs(), gpu.heldMs()),
        usage.memoryPeakBytes(),
        usage.memoryTotalBytes(),
        Figures.rounded(usage.bandwidthPct()),
        Figures.rounded(usage.powerMeanWatts()),
        usage.energyJoules(),
        usage.temperaturePeakCelsius(),
        usage.throttledMs() / 1e3,
        gpu.live());
  }
}
