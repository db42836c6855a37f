package org.gpuacct.reports;

import java.util.List;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/** One GPU's part in a job, before it is turned into figures. What is not known of it is null. */
public record HeldGpu(
    @Nullable String node,
    @Nullable Integer index,
    @Nullable String uuid,
    @Nullable String model,
    Part part,
    long heldMs,
    Usage usage,
    @Nullable Live live) {

  /**
   * How much of a card it is.
   *
   * @param isShared whether other jobs may be on the same GPU
   * @param limitation why it never gives a utilization
   */
  public record Part(
      @Nullable Integer slice, double share, boolean isShared, @Nullable String limitation) {
    public static final Part WHOLE = new Part(null, 1, false, null);
  }

  public HeldGpu(
      @Nullable String node,
      @Nullable Integer index,
      @Nullable String uuid,
      @Nullable String model,
      long heldMs,
      Usage usage) {
    this(node, index, uuid, model, Part.WHOLE, heldMs, usage, null);
  }

  public static Summary sum(List<HeldGpu> gpus) {
    return gpus.stream()
        .map(gpu -> Summary.of(gpu.part.share(), gpu.heldMs, gpu.usage))
        .reduce(Summary.NONE, Summary::plus);
  }

  public static HeldGpu of(String node, Gpu gpu, long heldMs, Usage usage) {
    Part part = new Part(gpu.sliceNumber(), gpu.share(), false, gpu.limitation());
    return new HeldGpu(node, gpu.index(), gpu.uuid(), gpu.model(), part, heldMs, usage, null);
  }
}
