package org.gpuacct.core;

import org.jspecify.annotations.Nullable;

/**
 * One run of a job, as far as the speaker knows it.
 *
 * @param label the id as users write it, such as {@code 1234_7}
 * @param parent the id of the array or composite job that this one is part of
 * @param gpuCount over all nodes; 0 where unknown
 * @param nodeCount 0 where unknown
 */
public record Attempt(
    AttemptKey key,
    String label,
    @Nullable String parent,
    String user,
    @Nullable String account,
    @Nullable String partition,
    int gpuCount,
    int nodeCount) {

  /** This attempt, with the given run number if it has none. */
  public Attempt withRunOr(@Nullable Integer run) {
    AttemptKey filled =
        new AttemptKey(
            key.cluster(), key.rawId(), key.run() != null ? key.run() : run, key.submitMs());
    return new Attempt(filled, label, parent, user, account, partition, gpuCount, nodeCount);
  }
}
