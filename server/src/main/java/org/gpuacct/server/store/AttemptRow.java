package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobState;
import org.gpuacct.core.JobTraits;
import org.jspecify.annotations.Nullable;

/** A row of {@code attempts}; the migration describes the columns. */
public record AttemptRow(
    long id,
    String cluster,
    String rawId,
    @Nullable Integer run,
    @Nullable Long submitMs,
    int number,
    String label,
    @Nullable String parent,
    String userName,
    @Nullable String account,
    @Nullable String partitionName,
    int gpuCount,
    int nodeCount,
    @Nullable String name,
    @Nullable JobState schedulerState,
    @Nullable Long schedulerStartMs,
    @Nullable Long schedulerEndMs,
    boolean schedulerIsFirm,
    JobTraits traits,
    JobState state,
    long startMs,
    @Nullable Long endMs,
    @Nullable Long waitingSinceMs,
    boolean isFinal,
    boolean isImported,
    @Nullable Long rollupId) {

  public AttemptKey key() {
    return new AttemptKey(cluster, rawId, run, submitMs);
  }

  /** Its end, or now while it runs. */
  public long untilMs(long nowMs) {
    return requireNonNullElse(endMs, nowMs);
  }

  /** How many of its GPUs no node has told of. */
  public int unseenGpus(List<AllocationRow> rows) {
    return Math.max(0, gpuCount - rows.stream().mapToInt(AllocationRow::counted).sum());
  }

  /** What it holds, in whole cards. */
  public double cards(List<AllocationRow> rows) {
    return rows.stream().mapToDouble(AllocationRow::share).sum() + unseenGpus(rows);
  }
}
