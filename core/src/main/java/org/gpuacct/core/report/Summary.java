package org.gpuacct.core.report;

import java.util.List;
import org.gpuacct.core.Usage;
import org.jspecify.annotations.Nullable;

/** An attempt's totals, or those of its part on one node. */
public record Summary(int gpuCount, long heldMs, Usage usage) {
  public static Summary of(List<HeldGpu> gpus) {
    return new Summary(
        gpus.size(),
        gpus.stream().mapToLong(HeldGpu::heldMs).sum(),
        gpus.stream().map(HeldGpu::usage).reduce(Usage.NONE, Usage::plus));
  }

  /** Adds GPUs of which no node told. They count as held and unmeasured. */
  public Summary plusUnseen(int count, long elapsedMs) {
    return new Summary(gpuCount + count, heldMs + count * elapsedMs, usage);
  }

  public double measuredPct() {
    return Figures.percent(usage.measuredMs(), heldMs);
  }

  /** Rounded up, so that a request of this size would have been enough. */
  public @Nullable Long memoryPeakMib() {
    Long bytes = usage.memoryPeakBytes();
    return bytes == null ? null : Math.ceilDiv(bytes, 1 << 20);
  }
}
