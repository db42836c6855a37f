package org.gpuacct.reports;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Several runs over the time since each started, in steps of one length. */
public record ElapsedSeries(long stepMs, int steps, List<Run> runs) {
  public static final int MAX_RUNS = 16;

  /** Each step's mean over its GPUs, and the peak on any one; null where nothing was measured. */
  public record Run(
      String job, List<@Nullable Double> utilizationPct, List<@Nullable Long> memoryUsedBytes) {}
}
