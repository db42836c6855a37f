package org.gpuacct.core;

import org.jspecify.annotations.Nullable;

/**
 * What the scheduler's controller says of an attempt that has started.
 *
 * @param isFirm false where the job's owner can edit it, so that a node's word counts for more
 * @param traits null where the source does not tell them
 */
public record JobFacts(
    Attempt attempt,
    String name,
    JobState state,
    long startMs,
    @Nullable Long endMs,
    boolean isFirm,
    @Nullable JobTraits traits) {

  public JobFacts(
      Attempt attempt,
      String name,
      JobState state,
      long startMs,
      @Nullable Long endMs,
      boolean isFirm) {
    this(attempt, name, state, startMs, endMs, isFirm, null);
  }

  public JobFacts(
      Attempt attempt, String name, JobState state, long startMs, @Nullable Long endMs) {
    this(attempt, name, state, startMs, endMs, true);
  }

  public JobFacts with(@Nullable JobTraits known) {
    return new JobFacts(attempt, name, state, startMs, endMs, isFirm, known);
  }
}
