package org.gpuacct.model;

import org.jspecify.annotations.Nullable;

/** An attempt's totals, or those of its part on one node. */
public record Summary(int gpuCount, long heldMs, Usage usage) {
  public static final Summary NONE = new Summary(0, 0, Usage.NONE);

  /** One GPU's. Its time counts by its share of the card. */
  public static Summary of(double share, long heldMs, Usage usage) {
    return new Summary(1, Usage.weighted(heldMs, share), usage.weighted(share));
  }

  public Summary plus(Summary other) {
    return new Summary(gpuCount + other.gpuCount, heldMs + other.heldMs, usage.plus(other.usage));
  }

  /** Adds GPUs of which no node told. They count as held and unmeasured. */
  public Summary plusUnseen(int count, long elapsedMs) {
    return new Summary(gpuCount + count, heldMs + count * elapsedMs, usage);
  }

  public double measuredPct() {
    return Rounding.percent(usage.measuredMs(), heldMs);
  }

  /** Rounded up, so that a request of this size would have been enough. */
  public @Nullable Long memoryPeakMib() {
    Long bytes = usage.memoryPeakBytes();
    return bytes == null ? null : Math.ceilDiv(bytes, 1 << 20);
  }
}
