package org.gpuacct.reports;

import org.gpuacct.model.HostUsage;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * What a job took of one node.
 *
 * @param cores that it has there; null where unknown
 * @param memoryEstimated whether it is the sum over processes, in which shared pages count for each
 */
public record HostReport(
    String node,
    @Nullable Integer cores,
    double cpuMeanCores,
    long memoryPeakBytes,
    boolean memoryEstimated,
    double measuredSeconds) {

  /** Where nothing confines the job, it has the cores that it was granted, if that is known. */
  public static HostReport of(String node, HostUsage usage, int grantedCores) {
    int cores = usage.cores() > 0 ? usage.cores() : grantedCores;
    return new HostReport(
        node,
        cores > 0 ? cores : null,
        Math.round(usage.cpuMs() * 100.0 / Math.max(1, usage.measuredMs())) / 100.0,
        usage.memoryPeakBytes(),
        usage.isMemorySummed(),
        usage.measuredMs() / 1e3);
  }

  public static Table<HostReport> table() {
    return new Table<HostReport>()
        .text("NODE", HostReport::node)
        .figure("CORES", HostReport::cores)
        .figure("BUSY CORES", host -> Units.amount(host.cpuMeanCores, 1, 1))
        .figure(
            "PEAK HOST MEM",
            host -> (host.memoryEstimated ? "about " : "") + Units.bytes(host.memoryPeakBytes))
        .labelled("Peak memory");
  }
}
