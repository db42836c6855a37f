package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import org.gpuacct.model.JobState;
import org.gpuacct.model.TimeRange;
import org.jspecify.annotations.Nullable;

/**
 * Which attempts are asked for, of those in a scope. Null lets all through.
 *
 * @param sinceMs with {@code untilMs}, a period in which the attempt ran at some time
 * @param states empty for all
 * @param imported true for the imported ones alone, and false for the others
 */
public record AttemptFilter(
    Scope scope,
    @Nullable String user,
    @Nullable Set<AccountId> accounts,
    @Nullable String partition,
    @Nullable Long sinceMs,
    @Nullable Long untilMs,
    List<JobState> states,
    @Nullable Boolean imported) {
  public static AttemptFilter all(Scope scope) {
    return new AttemptFilter(scope, null, null, null, null, null, List.of(), null);
  }

  public AttemptFilter withoutImports() {
    return new AttemptFilter(scope, user, accounts, partition, sinceMs, untilMs, states, false);
  }

  public AttemptFilter during(long fromMs, long toMs) {
    return new AttemptFilter(scope, user, accounts, partition, fromMs, toMs, states, imported);
  }

  public AttemptFilter inAccounts(Set<AccountId> ids) {
    return new AttemptFilter(scope, user, ids, partition, sinceMs, untilMs, states, imported);
  }

  /**
   * Whether it lets through all who use the GPUs of its clusters or partition, so that their time
   * can be set against those.
   */
  public boolean hasEveryone() {
    return scope.owner() == null
        && scope.nodes() == null
        && user == null
        && accounts == null
        && states.isEmpty()
        && imported == null;
  }

  public AttemptFilter atAnyTime() {
    return new AttemptFilter(scope, user, accounts, partition, null, null, states, imported);
  }

  /** For one that has both ends. */
  public TimeRange range() {
    return new TimeRange(requireNonNull(sinceMs), requireNonNull(untilMs));
  }
}
