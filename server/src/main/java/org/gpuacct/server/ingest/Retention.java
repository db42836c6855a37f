package org.gpuacct.server.ingest;

import java.util.stream.Gatherers;
import org.gpuacct.host.Clocks;
import org.gpuacct.server.store.Database;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the samples that are older than the site keeps them. Totals and quarter hours stay for
 * good.
 *
 * @param keepMs null for ever
 */
public record Retention(Database database, @Nullable Long keepMs, Clocks clocks) {
  private static final long REST_MS = 3_600_000;
  private static final int GPUS_PER_COMMIT = 16;

  public long turn() {
    if (keepMs != null) {
      // A clock that has jumped ahead must not take everything along, and the newest job's is a
      // node's.
      long nowMs =
          Math.min(
              clocks.wallMs(),
              database.read(tables -> tables.attempts().latestStartMs()).orElse(0L));
      database.read(tables -> tables.nodes().sampledGpus()).stream()
          .gather(Gatherers.windowFixed(GPUS_PER_COMMIT))
          .forEach(
              gpuIds ->
                  database.write(
                      tables ->
                          gpuIds.forEach(gpuId -> tables.chunks().expire(gpuId, nowMs - keepMs))));
    }
    return REST_MS;
  }
}
