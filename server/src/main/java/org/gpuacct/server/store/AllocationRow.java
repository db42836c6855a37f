package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.HeldGpu;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code allocations}, with its GPU's names.
 *
 * @param summed its samples' sum, which knows nothing of suspensions
 * @param suspendedMs its attempt's, by the scheduler
 */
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
    Usage summed,
    Amendments amendments,
    long suspendedMs) {

  /** The end of an allocation that has none yet. */
  public static final long OPEN = Long.MAX_VALUE;

  /**
   * How the slot starts of an imported job's row for all its GPUs of a kind, which has a sum and no
   * samples.
   */
  public static final String RECORDED = "recorded";

  /**
   * While samples keep coming, a running job counts up to the last, so its newest span is no gap.
   */
  private static final long FRESH_MS = 30_000;

  public boolean isRecorded() {
    return gpuId == null && slot.startsWith(RECORDED);
  }

  /**
   * The part inside a period of a row that has only a sum, as if its use had been even. So every
   * part has the memory's peak, which a sample gives only to its larger part.
   */
  public List<Sample> evenly(long sinceMs, long untilMs) {
    long measuredMs = summed.measuredMs();
    Sample whole =
        Sample.over(startMs, endMs)
            .set(Metric.UTILIZATION_PERMILLE, measuredMs == 0 ? null : summed.busyUs() / measuredMs)
            .set(Metric.UNMEASURED_MS, endMs - startMs - measuredMs)
            .set(
                Metric.ENERGY_MILLIJOULES,
                summed.energyMeasuredMs() == 0 ? null : summed.sum(Metric.ENERGY_MILLIJOULES))
            .build();
    return Sample.within(List.of(whole), sinceMs, untilMs).stream()
        .map(
            part ->
                part.toBuilder().set(Metric.MEMORY_USED_BYTES, summed.memoryPeakBytes()).build())
        .toList();
  }

  /** From when its GPU's samples count. */
  public long cardFromMs() {
    return Math.max(startMs, countsFromMs);
  }

  /** From when anything is known of it. */
  public long fromMs() {
    return fromMs(startMs, countsFromMs, amendments);
  }

  static long fromMs(long startMs, long countsFromMs, Amendments amendments) {
    return Math.max(
        startMs,
        amendments.unused().isEmpty() ? countsFromMs : amendments.unused().getFirst().startMs());
  }

  public long heldMs(long nowMs) {
    return amendments.heldMs(startMs, heldUntilMs(nowMs));
  }

  /** Its figures. */
  public Usage usage(long nowMs) {
    return withSuspended(summed, startMs, OPEN, nowMs);
  }

  /**
   * Adds the suspended time to the sum of its samples in a period. A scheduler tells only a total,
   * so that is taken to lie where the idle time does.
   */
  public Usage withSuspended(Usage part, long sinceMs, long untilMs, long nowMs) {
    if (suspendedMs == 0 && amendments.away().isEmpty()) {
      return part;
    }
    long fromMs = Math.max(startMs, sinceMs);
    long toMs = Math.max(fromMs, Math.min(heldUntilMs(nowMs), untilMs));
    if (!amendments.away().isEmpty()) {
      return part.withSuspended(0, toMs - fromMs - amendments.heldMs(fromMs, toMs));
    }
    double restMs = heldMs(nowMs) - summed.usedUs() / 1e3;
    double partRestMs = toMs - fromMs - part.usedUs() / 1e3;
    return part.withSuspended(
        restMs <= 0 ? 0 : Math.round(Math.max(0, partRestMs) * Math.min(1, suspendedMs / restMs)),
        0);
  }

  /** Up to when it counts as held. */
  public long heldUntilMs(long nowMs) {
    if (endMs != OPEN) {
      return endMs;
    }
    return summedUntilMs > startMs
            && !amendments.isAway()
            && nowMs - summedUntilMs < Math.max(FRESH_MS, NodeTable.staleAfterMs(intervalMs))
        ? summedUntilMs
        : nowMs;
  }

  public boolean isSimulated() {
    return uuid != null && uuid.startsWith(Gpu.SIMULATED_UUID_PREFIX);
  }

  public HeldGpu.Part part() {
    return new HeldGpu.Part(slice, share, isShared, limitation);
  }

  public RunningSum sum() {
    return new RunningSum(summed, summedUntilMs, idleMs);
  }
}
