package org.gpuacct.model;

import org.jspecify.annotations.Nullable;

/**
 * One attempt holding one GPU. A node sends it when it starts, when it learns more, and when it
 * ends.
 *
 * @param slot the scheduler's name for the GPU on this node
 * @param gpu null while the node cannot tell which card that is
 * @param countsFromMs from when that card's samples are the attempt's: the start, unless it was
 *     found by its processes
 * @param endObserved whether a hook gave the end; if not, it is the latest that it can have been
 */
public record Allocation(
    Attempt attempt,
    String node,
    String slot,
    @Nullable Gpu gpu,
    long startMs,
    long countsFromMs,
    @Nullable Long endMs,
    boolean endObserved,
    Portion portion,
    Amendments amendments) {
  public Allocation(
      Attempt attempt,
      String node,
      String slot,
      @Nullable Gpu gpu,
      long startMs,
      long countsFromMs,
      @Nullable Long endMs,
      boolean endObserved,
      Portion portion) {
    this(
        attempt,
        node,
        slot,
        gpu,
        startMs,
        countsFromMs,
        endMs,
        endObserved,
        portion,
        Amendments.NONE);
  }

  /** Of the card. */
  public double share() {
    return portion.share() * (gpu == null ? 1 : gpu.share());
  }
}
