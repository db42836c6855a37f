package org.gpuacct.model;

import java.util.List;

/**
 * For how long the scheduler says that a run has been suspended.
 *
 * @param includesEarlierRuns where the scheduler keeps one total for the job
 * @param away when that was, where the job gave its GPUs back meanwhile and a record tells
 */
public record Suspension(long totalMs, boolean includesEarlierRuns, List<TimeRange> away) {
  /** The job kept its GPUs. */
  public static Suspension of(long totalMs) {
    return new Suspension(Math.max(0, totalMs), false, List.of());
  }

  public static Suspension ofAway(List<TimeRange> away) {
    return new Suspension(away.stream().mapToLong(TimeRange::lengthMs).sum(), false, away);
  }
}
