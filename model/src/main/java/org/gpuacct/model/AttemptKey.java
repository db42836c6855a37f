package org.gpuacct.model;

import org.jspecify.annotations.Nullable;

/**
 * What tells one run of a job from every other, in the scheduler's own facts.
 *
 * <p>No single source has them all: a hook may lack the submit time, and an accounting record the
 * run number.
 *
 * @param run how often the job had been restarted before this run
 */
public record AttemptKey(
    String cluster, String rawId, @Nullable Integer run, @Nullable Long submitMs) {

  /** Whether the facts that both keys have are the same. */
  public boolean agreesWith(AttemptKey other) {
    return cluster.equals(other.cluster)
        && rawId.equals(other.rawId)
        && (run == null || other.run == null || run.equals(other.run))
        && (submitMs == null || other.submitMs == null || submitMs.equals(other.submitMs));
  }
}
