package org.gpuacct.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler's controller says of an attempt that has started.
 *
 * @param isFirm false where the job's owner can edit it, so that a node's word counts for more
 * @param traits null where the source does not tell them
 * @param nodes those on which it may hold GPUs; empty where the source does not tell
 * @param returnedGpuMs by how much a job that was resized held less than its most GPUs throughout
 * @param suspension null where the source does not tell
 * @param queued likewise
 * @param exitCode likewise; after a signal, 128 and its number
 */
public record JobFacts(
    Attempt attempt,
    String name,
    JobState state,
    long startMs,
    @Nullable Long endMs,
    boolean isFirm,
    @Nullable JobTraits traits,
    List<String> nodes,
    long returnedGpuMs,
    @Nullable Suspension suspension,
    @Nullable Integer exitCode,
    @Nullable Queued queued) {

  public JobFacts(
      Attempt attempt,
      String name,
      JobState state,
      long startMs,
      @Nullable Long endMs,
      boolean isFirm) {
    this(attempt, name, state, startMs, endMs, isFirm, null, List.of(), 0, null, null, null);
  }

  public JobFacts(
      Attempt attempt, String name, JobState state, long startMs, @Nullable Long endMs) {
    this(attempt, name, state, startMs, endMs, true);
  }

  public JobFacts with(@Nullable JobTraits known) {
    return new JobFacts(
        attempt,
        name,
        state,
        startMs,
        endMs,
        isFirm,
        known,
        nodes,
        returnedGpuMs,
        suspension,
        exitCode,
        queued);
  }

  public JobFacts on(List<String> names) {
    return new JobFacts(
        attempt,
        name,
        state,
        startMs,
        endMs,
        isFirm,
        traits,
        names,
        returnedGpuMs,
        suspension,
        exitCode,
        queued);
  }

  public JobFacts of(Attempt other) {
    return new JobFacts(
        other,
        name,
        state,
        startMs,
        endMs,
        isFirm,
        traits,
        nodes,
        returnedGpuMs,
        suspension,
        exitCode,
        queued);
  }

  /** The time away counts as given back. */
  public JobFacts suspended(@Nullable Suspension known) {
    long awayGpuMs =
        known == null || known.away().isEmpty() ? 0 : known.totalMs() * attempt.gpuCount();
    return new JobFacts(
        attempt,
        name,
        state,
        startMs,
        endMs,
        isFirm,
        traits,
        nodes,
        returnedGpuMs + awayGpuMs,
        known,
        exitCode,
        queued);
  }

  /** A job that is not over has none, whatever its scheduler prints. */
  public JobFacts exited(@Nullable Integer code) {
    return new JobFacts(
        attempt,
        name,
        state,
        startMs,
        endMs,
        isFirm,
        traits,
        nodes,
        returnedGpuMs,
        suspension,
        state.isOver() ? code : null,
        queued);
  }

  public long suspendedMs() {
    return suspension == null ? 0 : suspension.totalMs();
  }

  /** How many GPUs it held, on average. */
  public double meanGpuCount() {
    return endMs == null || endMs <= startMs
        ? attempt.gpuCount()
        : attempt.gpuCount() - (double) returnedGpuMs / (endMs - startMs);
  }

  /** With no time, or one after its start, it stays as it is. */
  public JobFacts eligible(@Nullable Long sinceMs) {
    return waited(sinceMs, false);
  }

  /** The same, where the scheduler does not tell when it became eligible. */
  public JobFacts submitted(@Nullable Long sinceMs) {
    return waited(sinceMs, true);
  }

  private JobFacts waited(@Nullable Long sinceMs, boolean isSubmit) {
    return sinceMs == null || sinceMs <= 0 || sinceMs > startMs
        ? this
        : new JobFacts(
            attempt,
            name,
            state,
            startMs,
            endMs,
            isFirm,
            traits,
            nodes,
            returnedGpuMs,
            suspension,
            exitCode,
            new Queued(sinceMs, isSubmit));
  }
}
