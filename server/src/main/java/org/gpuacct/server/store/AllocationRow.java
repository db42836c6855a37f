package org.gpuacct.server.store;

import org.gpuacct.core.RunningSum;
import org.gpuacct.core.Usage;
import org.gpuacct.core.report.HeldGpu;
import org.jdbi.v3.core.mapper.Nested;
import org.jspecify.annotations.Nullable;

/** A row of {@code allocations}, with its GPU's names. */
public record AllocationRow(
    long id,
    long attemptId,
    String node,
    String slot,
    @Nullable Long gpuId,
    @Nullable Integer gpuIndex,
    @Nullable String uuid,
    @Nullable String model,
    @Nullable Integer slice,
    @Nullable String limitation,
    double share,
    boolean isShared,
    int counted,
    long intervalMs,
    long startMs,
    long countsFromMs,
    @Nullable Long nodeEndMs,
    boolean endObserved,
    long endMs,
    long summedUntilMs,
    long idleMs,
    @Nested Usage usage) {

  /** The end of an allocation that has none yet. */
  public static final long OPEN = Long.MAX_VALUE;

  /** From when its GPU's samples count. */
  public long fromMs() {
    return Math.max(startMs, countsFromMs);
  }

  public HeldGpu.Part part() {
    return new HeldGpu.Part(slice, share, isShared, limitation);
  }

  public RunningSum sum() {
    return new RunningSum(usage, summedUntilMs, idleMs);
  }
}
