package org.gpuacct.core.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job's GPUs over time, in steps of one length. The first starts at {@code sinceMs}.
 *
 * @param raw whether a step is as short as the nodes' interval, so that no shorter one would show
 *     more
 * @param gpus in the order of the job object's
 */
public record JobSeries(long sinceMs, long stepMs, int steps, boolean raw, List<Curves> gpus) {
  /** Each step's mean, and for the memory its peak; null where nothing was measured. */
  public record Curves(
      String node,
      @Nullable Integer index,
      @Nullable Integer slice,
      @Nullable String uuid,
      List<@Nullable Double> utilizationPct,
      List<@Nullable Long> memoryUsedBytes,
      List<@Nullable Double> powerWatts) {}
}
