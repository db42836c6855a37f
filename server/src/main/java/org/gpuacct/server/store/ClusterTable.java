package org.gpuacct.server.store;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.format.AccountTree;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;

/** The clusters, their accounts, and the managers that their schedulers name. */
public final class ClusterTable {
  private final Handle handle;

  ClusterTable(Handle handle) {
    this.handle = handle;
  }

  public void add(String cluster) {
    handle.execute("INSERT INTO clusters (name) VALUES (?) ON CONFLICT DO NOTHING", cluster);
  }

  /** Notes an attempt's cluster and account. */
  public void add(Attempt attempt) {
    add(attempt.key().cluster());
    if (attempt.account() != null) {
      handle.execute(
          "INSERT INTO accounts (cluster, name) VALUES (?, ?) ON CONFLICT DO NOTHING",
          attempt.key().cluster(),
          attempt.account());
    }
  }

  public List<String> names() {
    return handle.select("SELECT name FROM clusters ORDER BY name").mapTo(String.class).list();
  }

  public void stewardSpoke(String cluster, long nowMs) {
    add(cluster);
    handle.execute("UPDATE clusters SET steward_heard_ms = ? WHERE name = ?", nowMs, cluster);
  }

  public boolean stewardSpokeSince(String cluster, long sinceMs) {
    return handle
        .select("SELECT 1 FROM clusters WHERE name = ? AND steward_heard_ms >= ?", cluster, sinceMs)
        .mapTo(Integer.class)
        .findOne()
        .isPresent();
  }

  /** An account that has gone keeps its place, since its jobs are still on record. */
  public void replace(AccountTree tree, long nowMs) {
    add(tree.cluster());
    handle.execute("UPDATE clusters SET managers_ms = ? WHERE name = ?", nowMs, tree.cluster());
    handle.execute("DELETE FROM managers WHERE cluster = ?", tree.cluster());
    for (AccountTree.Account account : tree.accounts()) {
      handle.execute(
          "INSERT INTO accounts VALUES (?, ?, ?) ON CONFLICT (cluster, name) DO UPDATE SET parent = excluded.parent",
          tree.cluster(),
          account.name(),
          account.parent());
      for (String user : account.managers()) {
        handle.execute(
            "INSERT INTO managers VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            user,
            tree.cluster(),
            account.name());
      }
    }
  }

  public List<AccountId> accounts() {
    return ids(handle.select("SELECT cluster, name FROM accounts"));
  }

  /** By the lists that stewards have sent since a time. */
  public List<AccountId> managedBy(String user, long sinceMs) {
    return ids(
        handle.select(
            "SELECT cluster, account FROM managers JOIN clusters ON name = cluster WHERE user_name = ? AND managers_ms >= ?",
            user,
            sinceMs));
  }

  public Set<AccountId> withSubAccounts(Collection<AccountId> tops) {
    Set<AccountId> all = new HashSet<>();
    for (Deque<AccountId> rest = new ArrayDeque<>(tops); !rest.isEmpty(); ) {
      AccountId next = rest.pop();
      if (all.add(next)) {
        rest.addAll(
            ids(
                handle.select(
                    "SELECT cluster, name FROM accounts WHERE cluster = ? AND parent = ?",
                    next.cluster(),
                    next.name())));
      }
    }
    return all;
  }

  private static List<AccountId> ids(Query query) {
    return query.map((row, _) -> new AccountId(row.getString(1), row.getString(2))).list();
  }
}
