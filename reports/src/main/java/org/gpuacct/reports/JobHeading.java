package org.gpuacct.reports;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    boolean isSuspensionKnown,
    Submission submission) {
  private static final Pattern TASK = Pattern.compile("\\d+\\D(\\d{1,18})");

  /**
   * What the scheduler was asked, and how that ended.
   *
   * @param parent the id of its array or composite job
   */
  public record Submission(
      @Nullable String parent, @Nullable Long submitMs, @Nullable Integer exitCode) {
    public static final Submission UNKNOWN = new Submission(null, null, null);
  }

  /** Its number in its array, which is the second in every scheduler's id. */
  @Nullable Long arrayTask() {
    Matcher task = TASK.matcher(job);
    return submission.parent() != null && task.lookingAt() ? Long.valueOf(task.group(1)) : null;
  }

  /** A job that is over and that no scheduler ran: one command, or a log. */
  public static JobHeading standalone(
      String job, String name, @Nullable String user, JobState state, long startMs, long endMs) {
    return new JobHeading(
        null,
        null,
        job,
        1,
        name,
        user,
        null,
        null,
        state,
        startMs,
        endMs,
        true,
        false,
        false,
        Submission.UNKNOWN);
  }
}
