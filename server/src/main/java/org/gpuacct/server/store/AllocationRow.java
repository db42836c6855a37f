package org.gpuacct.server.store;

import org.gpuacct.core.RunningSum;
import org.gpuacct.core.Usage;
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

  public RunningSum sum() {
    return new RunningSum(usage, summedUntilMs, idleMs);
  }
}
