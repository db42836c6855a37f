package org.gpuacct.model;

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

  private static final String NO_USER = "account:";

  /** What stands in for the user where the scheduler names none. No login has a colon. */
  public static String unnamedUser(String account) {
    return NO_USER + account;
  }

  public static boolean isNamed(String user) {
    return !user.startsWith(NO_USER);
  }

  public Attempt withCounts(int gpus, int nodes) {
    return new Attempt(key, label, parent, user, account, partition, gpus, nodes);
  }

  /** This attempt, with the given run number if it has none. */
  public Attempt withRunOr(@Nullable Integer run) {
    return withKey(
        new AttemptKey(
            key.cluster(), key.rawId(), key.run() != null ? key.run() : run, key.submitMs()));
  }

  public Attempt withKey(AttemptKey other) {
    return new Attempt(other, label, parent, user, account, partition, gpuCount, nodeCount);
  }
}
