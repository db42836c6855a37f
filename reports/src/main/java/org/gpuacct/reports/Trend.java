package org.gpuacct.reports;

import java.util.List;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/** GPU time held and used, in steps of one length. The first starts at {@code sinceMs}. */
public record Trend(long sinceMs, long stepMs, List<Step> steps) {
  /** What is neither busy nor idle was not measured. */
  public record Step(
      double gpuSeconds, @Nullable Double busyGpuSeconds, @Nullable Double idleGpuSeconds) {
    public static Step of(long heldMs, Usage usage) {
      return new Step(
          heldMs / 1e3,
          Rounding.rounded(usage.busySeconds()),
          Rounding.rounded(usage.idleSeconds()));
    }
  }
}
