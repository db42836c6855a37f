package org.gpuacct.server.store;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.Codecs;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** The clusters, their accounts, and the managers that their schedulers name. */
public final class ClusterTable {
  /** A steward reports every three intervals. */
  private static final long STEWARD_SILENCE_MS = 5 * 60_000;

  /** An insert that meets a row would wait for a steward who is changing it. */
  private static final BulkStatement<String> ADD =
      new Columns<String>()
          .text("name", name -> name)
          .change(
              "INSERT INTO clusters (name) SELECT v.name FROM v WHERE NOT EXISTS (SELECT 1 FROM clusters c WHERE c.name = v.name) ON CONFLICT DO NOTHING");

  private static final BulkStatement<AccountId> ADD_ACCOUNT =
      new Columns<AccountId>()
          .text("cluster", AccountId::cluster)
          .text("name", AccountId::name)
          .change(
              "INSERT INTO accounts (cluster, name) SELECT v.cluster, v.name FROM v WHERE NOT EXISTS (SELECT 1 FROM accounts a WHERE a.cluster = v.cluster AND a.name = v.name) ON CONFLICT DO NOTHING");

  private final Handle handle;

  ClusterTable(Handle handle) {
    this.handle = handle;
  }

  public void add(String cluster) {
    ADD.run(handle, List.of(cluster));
  }

  /** Notes an attempt's cluster and account. */
  public void add(Attempt attempt) {
    addOf(List.of(new AttemptDraft(attempt, 1, 0)));
  }

  void addOf(List<AttemptDraft> attempts) {
    ADD.run(handle, attempts.stream().map(one -> one.job.cluster()).distinct().sorted().toList());
    ADD_ACCOUNT.run(
        handle,
        attempts.stream()
            .flatMap(
                one ->
                    Stream.ofNullable(one.account)
                        .map(account -> new AccountId(one.job.cluster(), account)))
            .distinct()
            .sorted(Comparator.comparing(AccountId::cluster).thenComparing(AccountId::name))
            .toList());
  }

  public List<String> names() {
    return handle.select("SELECT name FROM clusters ORDER BY name").mapTo(String.class).list();
  }

  /** All of them, or only the one that is named. */
  public List<String> names(@Nullable String only) {
    return only == null ? names() : List.of(only);
  }

  public void stewardSpoke(String cluster, long nowMs) {
    add(cluster);
    handle.execute("UPDATE clusters SET steward_heard_ms = ? WHERE name = ?", nowMs, cluster);
  }

  public Optional<Long> stewardHeardMs(String cluster) {
    return Statements.number(
        handle,
        "SELECT steward_heard_ms FROM clusters WHERE name = ? AND steward_heard_ms IS NOT NULL",
        cluster);
  }

  public boolean hasSteward(String cluster, long nowMs) {
    return stewardHeardMs(cluster)
        .filter(heardMs -> nowMs - heardMs <= STEWARD_SILENCE_MS)
        .isPresent();
  }

  public SchedulerSyntax phrases(String cluster) {
    return handle
        .select("SELECT phrases FROM clusters WHERE name = ?", cluster)
        .mapTo(byte[].class)
        .findOne()
        .map(bytes -> Codecs.SYNTAX.decode("scheduler's syntax", bytes))
        .orElse(SchedulerSyntax.NONE);
  }

  public List<String> managers() {
    return handle.select("SELECT DISTINCT user_name FROM managers").mapTo(String.class).list();
  }

  /** An account that has gone keeps its place, since its jobs are still on record. */
  public void replace(AccountTree tree, long nowMs) {
    add(tree.cluster());

    handle.execute(
        "UPDATE clusters SET managers_ms = ?, phrases = ? WHERE name = ?",
        nowMs,
        Codecs.SYNTAX.encode(tree.phrases()),
        tree.cluster());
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

  public List<String> accountsAbove(String cluster, @Nullable String account) {
    return handle
        .select(
            "WITH RECURSIVE above (name) AS (VALUES (CAST(? AS TEXT)) UNION SELECT parent FROM accounts JOIN above USING (name) WHERE cluster = ?) SELECT name FROM above WHERE name IS NOT NULL",
            account,
            cluster)
        .mapTo(String.class)
        .list();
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
