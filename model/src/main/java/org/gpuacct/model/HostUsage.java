package org.gpuacct.model;

/**
 * What a job's processes took of one node. Like {@link Usage}, it adds up in any order.
 *
 * @param cores those that the processes are confined to; 0 if they may use all of the host's
 * @param isMemorySummed for want of a cgroup, so that pages which processes share count for each
 */
public record HostUsage(
    long measuredMs, long cpuMs, int cores, long memoryPeakBytes, boolean isMemorySummed) {
  public static final HostUsage NONE = new HostUsage(0, 0, 0, 0, false);

  public HostUsage plus(HostUsage other) {
    return new HostUsage(
        measuredMs + other.measuredMs,
        cpuMs + other.cpuMs,
        Math.max(cores, other.cores),
        Math.max(memoryPeakBytes, other.memoryPeakBytes),
        isMemorySummed || other.isMemorySummed);
  }
}
