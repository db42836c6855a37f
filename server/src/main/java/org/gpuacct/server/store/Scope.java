package org.gpuacct.server.store;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that a caller may see. Null sets no limit.
 *
 * @param nodes only attempts that held a GPU on one of these
 * @param owner only this user's attempts, and those of the managed accounts
 * @param managedSinceMs for some of those accounts, the earliest start that counts
 */
public record Scope(
    @Nullable String cluster,
    @Nullable List<String> nodes,
    @Nullable String owner,
    Set<AccountId> managed,
    Map<AccountId, Long> managedSinceMs) {
  public static final Scope ALL = new Scope(null, null, null, Set.of(), Map.of());

  public Scope inCluster(@Nullable String name) {
    return new Scope(name, nodes, owner, managed, managedSinceMs);
  }

  public Scope onNodes(List<String> names) {
    return new Scope(cluster, names, owner, managed, managedSinceMs);
  }

  public Scope ownedBy(String user, Set<AccountId> accounts) {
    return new Scope(cluster, nodes, user, accounts, Map.of());
  }

  public Scope ownedBy(String user, Map<AccountId, Long> sinceMs) {
    return new Scope(cluster, nodes, user, sinceMs.keySet(), sinceMs);
  }
}
