package org.gpuacct.reports;

import org.gpuacct.model.JobState;
import org.jspecify.annotations.Nullable;

/**
 * Whose job it is and when it ran: all of a report but the figures.
 *
 * @param recordId the server's number for the attempt; null for a job that no server stores
 * @param untilMs the end, or the present for a job that still runs
 * @param isFinal whether the figures have stopped changing
 * @param isSuspensionKnown whether its scheduler has told for how long it was suspended, if at all
 */
public record JobHeading(
    @Nullable Long recordId,
    @Nullable String cluster,
    String job,
    int attempt,
    @Nullable String name,
    @Nullable String user,
    @Nullable String account,
    @Nullable String partition,
    JobState state,
    long startMs,
    long untilMs,
    boolean isFinal,
    boolean isImported,
    boolean isSuspensionKnown) {

  /** A job that is over and that no scheduler ran: one command, or a log. */
  public static JobHeading standalone(
      String job, String name, @Nullable String user, JobState state, long startMs, long endMs) {
    return new JobHeading(
        null, null, job, 1, name, user, null, null, state, startMs, endMs, true, false, false);
  }
}
