package org.gpuacct.server.query;

import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.gpuacct.model.Rejection;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Finds the clusters and accounts that a caller means by a name, among those that it may see. */
public record Names(Database database) {
  /** The scope in one cluster. The name may differ from the scheduler's in its case. */
  public Scope inCluster(Scope scope, @Nullable String name) {
    if (name == null) {
      return scope;
    }
    List<String> known =
        scope.cluster() != null
            ? List.of(scope.cluster())
            : database.read(tables -> tables.clusters().names());
    return scope.inCluster(
        matching(known, name, cluster -> cluster).stream()
            .findFirst()
            .orElseThrow(
                () ->
                    new Rejection(
                        Rejection.Reason.NOT_FOUND,
                        "no cluster "
                            + name
                            + " can be seen from this host; "
                            + (known.isEmpty()
                                ? "no agent has reported yet"
                                : "--cluster takes " + String.join(", ", known)))));
  }

  /** The scope hides others' jobs, so an owner may name any account, and learns nothing of it. */
  public Set<AccountId> accountFilter(Scope scope, String name) {
    return scope.owner() == null
        ? accountsNamed(scope, name)
        : database.read(
            tables ->
                tables
                    .clusters()
                    .withSubAccounts(
                        matching(tables.clusters().accounts(), name, AccountId::name)));
  }

  /** The accounts of a name and those below them. Someone else's is answered like none. */
  Set<AccountId> accountsNamed(Scope scope, String name) {
    return database.read(
        tables -> {
          List<AccountId> found = matching(managed(tables, scope), name, AccountId::name);
          if (found.isEmpty()) {
            throw new Rejection(
                Rejection.Reason.NOT_FOUND,
                scope.owner() == null
                    ? "no account " + name + " is on record; `gpuacct account` lists those that are"
                    : scope.owner()
                        + " manages no account "
                        + name
                        + "; `gpuacct account` lists those that you manage, and `gpuacct jobs` your own jobs");
          }
          return tables.clusters().withSubAccounts(found);
        });
  }

  static List<AccountId> managed(Tables tables, Scope scope) {
    return (scope.owner() == null ? tables.clusters().accounts() : scope.managed())
        .stream()
            .filter(id -> scope.cluster() == null || scope.cluster().equals(id.cluster()))
            .toList();
  }

  static <T> List<T> matching(List<T> known, String typed, Function<T, String> name) {
    List<T> exact = known.stream().filter(item -> name.apply(item).equals(typed)).toList();
    return exact.isEmpty()
        ? known.stream().filter(item -> name.apply(item).equalsIgnoreCase(typed)).toList()
        : exact;
  }
}
