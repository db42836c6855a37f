package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import org.gpuacct.model.Allocation;
import org.gpuacct.model.JobState;
import org.gpuacct.server.store.AllocationDraft;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptDraft;
import org.jspecify.annotations.Nullable;

/**
 * Works out an allocation from what its node and its scheduler have said. No order of their
 * messages changes the result.
 */
final class AllocationMerger {
  /**
   * A node that was down runs its Epilog when it returns. The job did not hold its GPUs meanwhile.
   */
  private static final long LONGEST_CLEAN_UP_MS = 5 * 60_000;

  private AllocationMerger() {}

  /**
   * Takes the id of the GPU that it names, if any. Returns whether the allocation has just got its
   * first.
   */
  static boolean merge(AttemptDraft attempt, Allocation told, @Nullable Long gpuId) {
    AllocationDraft row = attempt.allocation(told);
    boolean hadNoGpu = row.gpuId == null;
    int newer = Integer.compare(told.amendments().revision(), row.amendments.revision());
    if (newer > 0) {
      row.amendments = told.amendments();
    }
    if (newer > 0 || (newer == 0 && hadNoGpu && gpuId != null)) {
      row.setGpu(gpuId, told);
    }
    if (told.endMs() != null
        && (row.nodeEndMs == null
            || (told.endObserved() == row.endObserved
                ? told.endMs() < row.nodeEndMs
                : told.endObserved()))) {
      row.nodeEndMs = told.endMs();
      row.endObserved = told.endObserved();
    }
    // A hook's time is later than the scheduler's start, which stands in where the hook was missed.
    row.startMs = Math.max(row.startMs, told.startMs());
    setEnd(attempt, row);
    return hadNoGpu && row.gpuId != null;
  }

  static void setEnd(AttemptDraft attempt, AllocationDraft row) {
    row.endMs = Math.max(row.startMs, endMs(attempt, row));
  }

  private static long endMs(AttemptDraft attempt, AllocationDraft row) {
    long schedulerMs = requireNonNullElse(attempt.schedulerEndMs, AllocationRow.OPEN);
    if (row.nodeEndMs == null) {
      return schedulerMs;
    }
    boolean schedulerGuessed = attempt.schedulerState == JobState.ENDED;
    // The node's clock may be ahead of the scheduler's, by as much as their starts differ.
    long aheadMs =
        Math.max(0, row.startMs - requireNonNullElse(attempt.schedulerStartMs, row.startMs));
    boolean hookCounts =
        row.endObserved
            && (!attempt.schedulerIsFirm
                || row.nodeEndMs - aheadMs - LONGEST_CLEAN_UP_MS <= schedulerMs);
    return schedulerGuessed || hookCounts ? row.nodeEndMs : Math.min(row.nodeEndMs, schedulerMs);
  }
}
