package org.gpuacct.core.report;

import org.gpuacct.core.Usage;
import org.jspecify.annotations.Nullable;

/** One GPU's part in a job, before it is turned into figures. What is not known of it is null. */
public record HeldGpu(
    @Nullable String node,
    @Nullable Integer index,
    @Nullable String uuid,
    @Nullable String model,
    long heldMs,
    Usage usage,
    @Nullable Live live) {
  public HeldGpu(
      @Nullable String node,
      @Nullable Integer index,
      @Nullable String uuid,
      @Nullable String model,
      long heldMs,
      Usage usage) {
    this(node, index, uuid, model, heldMs, usage, null);
  }
}
