package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.server.store.AllocationDraft;
import org.gpuacct.server.store.AttemptDraft;
import org.gpuacct.server.store.JobDrafts;
import org.gpuacct.server.store.JobId;
import org.jspecify.annotations.Nullable;

/** Finds the stored attempt that a node or a steward is speaking of. */
final class AttemptMatcher {
  /** One side has whole seconds, the other milliseconds. */
  private static final long ROUNDING_MS = 2_000;

  /** With the same run number, only a reused id has to be told apart, and Prologs can be slow. */
  private static final long SAME_RUN_MS = 10 * 60_000;

  /** After this long, the same id is more likely another job's. */
  private static final long LONGEST_WAIT_MS = 30 * 24 * 3_600_000L;

  private final JobDrafts drafts;
  private final AttemptOutcomes outcomes;

  AttemptMatcher(AttemptOutcomes outcomes) {
    this.drafts = outcomes.drafts;
    this.outcomes = outcomes;
  }

  /**
   * The attempt that the steward tells of. One without a GPU count is not added, nor one that was
   * requeued as it began: Slurm may show a job so while it goes back to the queue.
   */
  Optional<AttemptDraft> of(JobFacts facts) {
    Optional<AttemptDraft> known =
        find(facts.attempt(), facts.startMs(), facts.endMs(), facts.isFirm(), _ -> true);
    boolean neverRan =
        facts.state() == JobState.REQUEUED
            && facts.endMs() != null
            && facts.endMs() <= facts.startMs();
    return known.isEmpty() && (facts.attempt().gpuCount() == 0 || neverRan)
        ? Optional.empty()
        : Optional.of(store(known, facts.attempt(), facts.startMs()));
  }

  /**
   * The attempt that a node tells of. A node that has seen one end speaks of another, whatever the
   * run number says: on some schedulers the job's owner can set that.
   */
  AttemptDraft of(Allocation told) {
    Predicate<AllocationDraft> endedBefore =
        row ->
            row.node.equals(told.node())
                && row.nodeEndMs != null
                && (row.endObserved || told.attempt().key().run() == null)
                && row.startMs < told.startMs()
                && row.nodeEndMs <= told.startMs();
    return store(
        find(
            told.attempt(),
            told.startMs(),
            told.endMs(),
            true,
            row -> row.allocations.stream().noneMatch(endedBefore)),
        told.attempt(),
        told.startMs());
  }

  /**
   * The scheduler's own facts decide. Only where one side lacks the submit time, because the
   * controller could not be asked, or a job keeps that over its runs and their count is in doubt,
   * must the two also have run at the same time.
   */
  private Optional<AttemptDraft> find(
      Attempt attempt,
      long startMs,
      @Nullable Long endMs,
      boolean isFirm,
      Predicate<AttemptDraft> possible) {
    AttemptKey key = attempt.key();
    return drafts.of(JobId.of(key)).stream()
        .filter(row -> row.key().agreesWith(key))
        .filter(
            row ->
                (row.submitMs != null && key.submitMs() != null && (isFirm || key.run() != null))
                    || (row.userName.equals(attempt.user()) && overlaps(row, key, startMs, endMs)))
        .filter(possible)
        .min(Comparator.comparingLong(row -> Math.abs(row.startMs - startMs)));
  }

  private AttemptDraft store(Optional<AttemptDraft> known, Attempt attempt, long startMs) {
    if (known.isEmpty()) {
      endEarlierRun(attempt, startMs);
      return drafts.add(attempt, number(attempt, startMs), startMs);
    }
    drafts.touch(known.get());
    known.get().complete(attempt);
    return known.get();
  }

  /** Where runs are not counted, a new one is all that tells how the one before it ended. */
  private void endEarlierRun(Attempt attempt, long startMs) {
    for (AttemptDraft row : drafts.of(JobId.of(attempt.key()))) {
      boolean isUnexplained =
          row.schedulerState == null
              || !row.schedulerState.isOver()
              || row.schedulerState == JobState.ENDED;
      if (row.run == null
          && row.submitMs == null
          && isUnexplained
          && row.userName.equals(attempt.user())
          && row.startMs < startMs
          && startMs - requireNonNullElse(row.endMs, startMs) < LONGEST_WAIT_MS) {
        row.setSchedulerFacts(JobState.REQUEUED, row.schedulerStartMs, startMs, false);
        outcomes.settle(row);
      }
    }
  }

  private static boolean overlaps(
      AttemptDraft row, AttemptKey key, long startMs, @Nullable Long endMs) {
    long slackMs = row.run != null && key.run() != null ? SAME_RUN_MS : ROUNDING_MS;
    return (row.endMs == null || startMs <= row.endMs + slackMs)
        && (endMs == null || row.startMs <= endMs + slackMs);
  }

  /** Accounting records have no run number, but show the run before. */
  private int number(Attempt attempt, long startMs) {
    if (attempt.key().run() != null) {
      return attempt.key().run() + 1;
    }
    return drafts.of(JobId.of(attempt.key())).stream()
        .filter(row -> row.startMs < startMs && row.userName.equals(attempt.user()))
        .reduce((_, later) -> later)
        .filter(before -> before.schedulerState != null && before.schedulerState.mayRerun())
        .map(before -> before.number + 1)
        .orElse(1);
  }
}
