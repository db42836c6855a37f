package org.gpuacct.server.access;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.gpuacct.host.Clocks;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.TokenTable;
import org.jspecify.annotations.Nullable;

/**
 * Spares the database a look-up for each shipment. What another server revokes ends here within a
 * second.
 */
final class TokenCache {
  private static final long CHECK_EVERY_MS = 1_000;

  private final Database database;
  private final Clocks clocks;
  private Map<String, TokenTable.Row> byHash = new ConcurrentHashMap<>();
  private long endedCount = -1;
  private @Nullable Long checkedMs;

  TokenCache(Database database, Clocks clocks) {
    this.database = database;
    this.clocks = clocks;
  }

  /** Hands a token to a function, and keeps what that returns in its place. */
  Optional<TokenTable.Row> find(String hash, UnaryOperator<TokenTable.Row> use) {
    Map<String, TokenTable.Row> known = current();
    Optional<TokenTable.Row> token =
        Optional.ofNullable(known.get(hash))
            .or(() -> database.read(tables -> tables.tokens().withHash(hash)))
            .map(use);
    token.ifPresent(row -> known.put(hash, row));
    return token;
  }

  /** After this server has ended a token. */
  synchronized void checkAtOnce() {
    checkedMs = null;
  }

  private synchronized Map<String, TokenTable.Row> current() {
    long nowMs = clocks.monotonicMs();
    if (checkedMs == null || nowMs - checkedMs >= CHECK_EVERY_MS) {
      long count = database.read(tables -> tables.tokens().endedCount());
      if (count != endedCount) {
        byHash = new ConcurrentHashMap<>();
      }
      endedCount = count;
      checkedMs = nowMs;
    }
    return byHash;
  }
}
