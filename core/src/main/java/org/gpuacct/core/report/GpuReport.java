package org.gpuacct.core.report;

import org.gpuacct.core.Usage;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's row of a {@link JobReport}.
 *
 * @param share of its card, by which {@code gpuSeconds} counts
 * @param undividedSeconds for how long it was shared and its work could not be told by job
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
    @Nullable Double smActivityPct,
    @Nullable Double tensorActivityPct,
    @Nullable Integer slice,
    double share,
    boolean shared,
    double undividedSeconds,
    @Nullable String limitation,
    @Nullable Live live) {

  public static GpuReport of(HeldGpu gpu) {
    Usage usage = gpu.usage();
    return new GpuReport(
        gpu.node(),
        gpu.index(),
        gpu.uuid(),
        gpu.model(),
        Usage.weighted(gpu.heldMs(), gpu.part().share()) / 1e3,
        Figures.rounded(usage.utilizationPct()),
        Figures.percent(usage.measuredMs(), gpu.heldMs()),
        usage.memoryPeakBytes(),
        usage.memoryTotalBytes(),
        Figures.rounded(usage.bandwidthPct()),
        Figures.rounded(usage.powerMeanWatts()),
        usage.energyJoules(),
        usage.temperaturePeakCelsius(),
        usage.throttledMs() / 1e3,
        Figures.rounded(usage.smPct()),
        Figures.rounded(usage.tensorPct()),
        gpu.part().slice(),
        gpu.part().share(),
        gpu.part().isShared(),
        usage.undividedMs() / 1e3,
        gpu.part().limitation(),
        gpu.live());
  }

  public String label() {
    return Units.gpu(index, slice);
  }
}
