package org.gpuacct.server.access;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.Database;

/** Asks a cluster whose one of its own tokens is, and remembers the answer for a while. */
final class ClusterTokens {
  private static final long USERS_KEEP_MS = 10_000;

  /** Every node sends at each interval, which the cluster must not feel. */
  private static final long HOSTS_KEEP_MS = 5 * 60_000;

  private static final long SWEEP_EVERY_MS = 10_000;

  private record Answer(Optional<IdentityProvider.Identity> identity, long untilMs) {}

  private final List<IdentityProvider> providers;
  private final Database database;
  private final Clocks clocks;
  private final Map<String, Answer> answers = new ConcurrentHashMap<>();
  private volatile long sweptMs;

  ClusterTokens(List<IdentityProvider> providers, Database database, Clocks clocks) {
    this.providers = providers;
    this.database = database;
    this.clocks = clocks;
  }

  IdentityProvider.Identity check(String cluster, String token) {
    long nowMs = clocks.monotonicMs();
    if (nowMs - sweptMs > SWEEP_EVERY_MS) {
      sweptMs = nowMs;
      answers.values().removeIf(old -> old.untilMs() <= nowMs);
    }
    String key = Tokens.hash(cluster + " " + token);
    Answer answer = answers.get(key);
    if (answer == null || answer.untilMs() <= nowMs) {
      Optional<IdentityProvider.Identity> identity =
          providerOf(cluster).review(token, () -> accountsOf(cluster));
      answer =
          new Answer(
              identity,
              nowMs
                  + (identity.orElse(null) instanceof IdentityProvider.Host
                      ? HOSTS_KEEP_MS
                      : USERS_KEEP_MS));
      answers.put(key, answer);
    }
    return answer
        .identity()
        .orElseThrow(
            () ->
                new Rejection(
                    Rejection.Reason.UNKNOWN_CALLER,
                    "the cluster " + cluster + " does not accept this token; sign in to it again"));
  }

  /** A cluster that has never answered keeps no other from being found. */
  private IdentityProvider providerOf(String cluster) {
    Failure fault =
        new Rejection(
            Rejection.Reason.UNKNOWN_CALLER,
            "the server cannot check the tokens of a cluster "
                + Units.printable(cluster)
                + "; the admin names its kubeconfig in access.kubeconfigs");
    for (IdentityProvider provider : providers) {
      try {
        if (provider.cluster().equals(cluster)) {
          return provider;
        }
      } catch (Failure e) {
        fault = e;
      }
    }
    throw fault;
  }

  private List<String> accountsOf(String cluster) {
    return database.read(tables -> tables.clusters().accounts()).stream()
        .filter(account -> account.cluster().equals(cluster))
        .map(AccountId::name)
        .toList();
  }
}
