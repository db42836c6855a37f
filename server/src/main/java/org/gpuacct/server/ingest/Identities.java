package org.gpuacct.server.ingest;

import java.util.Comparator;
import java.util.Optional;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.AttemptTable;
import org.jspecify.annotations.Nullable;

/** Finds the stored attempt that a node or a steward is speaking of. */
final class Identities {
  /** One side has whole seconds, the other milliseconds. */
  private static final long ROUNDING_MS = 2_000;

  /** With the same run number, only a reused id has to be told apart, and Prologs can be slow. */
  private static final long SAME_RUN_MS = 10 * 60_000;

  private final AttemptTable attempts;

  Identities(AttemptTable attempts) {
    this.attempts = attempts;
  }

  /**
   * The scheduler's own facts decide. Only where one side lacks the submit time, because the
   * controller could not be asked, must the two also have run at the same time.
   */
  Optional<AttemptRow> find(Attempt attempt, long startMs, @Nullable Long endMs) {
    AttemptKey key = attempt.key();
    return attempts.withRawId(key.cluster(), key.rawId()).stream()
        .filter(row -> row.key().agreesWith(key))
        .filter(
            row ->
                (row.submitMs() != null && key.submitMs() != null)
                    || (row.userName().equals(attempt.user())
                        && overlaps(row, key, startMs, endMs)))
        .min(Comparator.comparingLong(row -> Math.abs(row.startMs() - startMs)));
  }

  long findOrAdd(Attempt attempt, long startMs, @Nullable Long endMs) {
    Optional<AttemptRow> known = find(attempt, startMs, endMs);
    if (known.isEmpty()) {
      return attempts.insert(attempt, number(attempt, startMs), startMs);
    }
    attempts.complete(known.get().id(), attempt);
    return known.get().id();
  }

  private static boolean overlaps(
      AttemptRow row, AttemptKey key, long startMs, @Nullable Long endMs) {
    long slackMs = row.run() != null && key.run() != null ? SAME_RUN_MS : ROUNDING_MS;
    return (row.endMs() == null || startMs <= row.endMs() + slackMs)
        && (endMs == null || row.startMs() <= endMs + slackMs);
  }

  /** Accounting records have no run number, but show the run before. */
  private int number(Attempt attempt, long startMs) {
    if (attempt.key().run() != null) {
      return attempt.key().run() + 1;
    }
    return attempts.withRawId(attempt.key().cluster(), attempt.key().rawId()).stream()
        .filter(row -> row.startMs() < startMs && row.userName().equals(attempt.user()))
        .reduce((_, later) -> later)
        .filter(before -> before.schedulerState() != null && before.schedulerState().mayRerun())
        .map(before -> before.number() + 1)
        .orElse(1);
  }
}
