package org.gpuacct.model;

import org.jspecify.annotations.Nullable;

/**
 * What kind of job an attempt is, and what its scheduler can do with it and it alone.
 *
 * @param cores over all nodes; 0 where unknown
 * @param askedForGpus false where its GPUs only came with its nodes
 * @param stopsWithSiblings whether stopping it stops all attempts that have its parent and its name
 * @param isService whether it is meant to run until someone ends it, and to wait for work
 */
public record JobTraits(
    @Nullable String qos,
    boolean isInteractive,
    int cores,
    boolean canHold,
    boolean canRequeue,
    boolean canCancel,
    boolean askedForGpus,
    boolean stopsWithSiblings,
    boolean isService) {

  public JobTraits(
      @Nullable String qos,
      boolean isInteractive,
      int cores,
      boolean canHold,
      boolean canRequeue,
      boolean canCancel,
      boolean askedForGpus) {
    this(qos, isInteractive, cores, canHold, canRequeue, canCancel, askedForGpus, false, false);
  }

  public static JobTraits of(
      @Nullable String qos, boolean isInteractive, int cores, boolean canRerun) {
    return new JobTraits(qos, isInteractive, cores, canRerun, canRerun, true, true);
  }

  /** For a part of a job that would take other parts, which may be busy, along with it. */
  public JobTraits inseparable() {
    return new JobTraits(
        qos, isInteractive, cores, false, false, false, askedForGpus, stopsWithSiblings, isService);
  }

  public JobTraits withoutGpuRequest() {
    return new JobTraits(
        qos,
        isInteractive,
        cores,
        canHold,
        canRequeue,
        canCancel,
        false,
        stopsWithSiblings,
        isService);
  }

  public boolean allows(Action action) {
    return switch (action) {
      case NOTIFY -> true;
      case HOLD -> canHold;
      case REQUEUE -> canRequeue;
      case CANCEL -> canCancel;
    };
  }
}
