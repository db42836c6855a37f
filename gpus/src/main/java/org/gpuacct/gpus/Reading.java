package org.gpuacct.gpus;

import java.util.List;
import org.gpuacct.core.Gpu;
import org.jspecify.annotations.Nullable;

/**
 * One look at a GPU. Times are on the monotonic clock, and what the driver did not give is null.
 *
 * @param utilization what the driver has recorded since the last look
 * @param bandwidth the same, for the time spent reading and writing memory
 * @param energyMillijoules a counter, which restarts with the driver
 * @param isThrottled by heat or the power supply. This and the limit are read with the processes
 * @param processIds those that compute on it; null unless they were asked for
 */
public record Reading(
    Gpu gpu,
    long atMs,
    Activity utilization,
    Activity bandwidth,
    @Nullable Long energyMillijoules,
    @Nullable Long powerMilliwatts,
    @Nullable Long memoryUsedBytes,
    @Nullable Long memoryTotalBytes,
    @Nullable Long temperatureCelsius,
    @Nullable Long powerLimitMilliwatts,
    boolean isThrottled,
    @Nullable List<Long> processIds) {

  /**
   * A share of time, in thousandths or {@link Window#IMPOSSIBLE}.
   *
   * @param ring the driver's own windows, oldest first; empty where it keeps none
   * @param glancePermille the latest value, to fall back on
   */
  public record Activity(List<Window> ring, @Nullable Long glancePermille) {}
}
