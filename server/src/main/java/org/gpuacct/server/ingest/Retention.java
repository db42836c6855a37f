package org.gpuacct.server.ingest;

import java.util.List;
import org.gpuacct.host.Clocks;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.NodeTable;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the samples that are older than the site keeps them. Totals and quarter hours stay for
 * good.
 *
 * @param keepMs null for ever
 */
public record Retention(Database database, @Nullable Long keepMs, Clocks clocks) {
  private static final long REST_MS = 3_600_000;

  public long turn() {
    if (keepMs != null) {
      // A clock that has jumped ahead must not take everything along, and the newest job's is a
      // node's.
      long nowMs =
          Math.min(
              clocks.wallMs(),
              database.read(tables -> tables.attempts().latestStartMs()).orElse(0L));
      for (NodeTable.Node node : database.read(tables -> tables.nodes().heardSince(0))) {
        database.write(
            List.of(Lock.SITE, Lock.onNode(node.name())),
            tables ->
                tables
                    .gpus()
                    .idsOf(node.id())
                    .forEach(gpuId -> tables.chunks().expire(gpuId, nowMs - keepMs)));
      }
    }
    return REST_MS;
  }
}
