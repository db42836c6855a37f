package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Usage;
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
    long returnedGpuMs,
    @Nullable Long suspendedMs,
    @Nullable Integer exitCode,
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

  /** The same on average over its time, which is less if it gave some of them back. */
  public double meanUnseenGpus(List<AllocationRow> rows) {
    int unseen = unseenGpus(rows);
    if (unseen == 0 || returnedGpuMs == 0 || endMs == null || endMs <= startMs) {
      return unseen;
    }
    long seenReturnedMs =
        rows.stream().mapToLong(row -> row.counted() * Math.max(0, endMs - row.endMs())).sum();
    return Math.clamp(
        unseen - (double) (returnedGpuMs - seenReturnedMs) / (endMs - startMs), 0, unseen);
  }

  /** What is known of those GPUs over a part of its time. */
  public Usage unseenUsage(List<AllocationRow> rows, long partMs, long nowMs) {
    double part = (double) partMs / Math.max(1, untilMs(nowMs) - startMs);
    return suspendedMs == null || suspendedMs == 0
        ? Usage.NONE
        : Usage.NONE.withSuspended(Usage.weighted(suspendedMs, part * unseenGpus(rows)), 0);
  }

  /** What it holds, in whole cards. After a resize, that is their mean. */
  public double cards(List<AllocationRow> rows) {
    double most = rows.stream().mapToDouble(AllocationRow::share).sum() + unseenGpus(rows);
    return endMs == null || endMs <= startMs || rows.stream().anyMatch(AllocationRow::isRecorded)
        ? most
        : most * (1 - (double) returnedGpuMs / Math.max(1, gpuCount) / (endMs - startMs));
  }
}
