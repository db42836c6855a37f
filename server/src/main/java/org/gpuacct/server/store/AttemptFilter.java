package org.gpuacct.server.store;

import java.util.List;
import java.util.Set;
import org.gpuacct.core.JobState;
import org.jspecify.annotations.Nullable;

/**
 * Which attempts are asked for, of those in a scope. Null lets all through.
 *
 * @param sinceMs with {@code untilMs}, a period in which the attempt ran at some time
 * @param states empty for all
 */
public record AttemptFilter(
    Scope scope,
    @Nullable String user,
    @Nullable Set<AccountId> accounts,
    @Nullable String partition,
    @Nullable Long sinceMs,
    @Nullable Long untilMs,
    List<JobState> states) {
  public static AttemptFilter all(Scope scope) {
    return new AttemptFilter(scope, null, null, null, null, null, List.of());
  }

  public AttemptFilter during(long fromMs, long toMs) {
    return new AttemptFilter(scope, user, accounts, partition, fromMs, toMs, states);
  }

  public AttemptFilter inAccounts(Set<AccountId> ids) {
    return new AttemptFilter(scope, user, ids, partition, sinceMs, untilMs, states);
  }
}
