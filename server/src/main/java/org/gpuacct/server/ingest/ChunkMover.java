package org.gpuacct.server.ingest;

import java.util.List;
import java.util.UUID;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.MovedTable;

/**
 * Moves sealed chunks from the database into a {@link ChunkStore}. It calls that store outside its
 * commits, so while the store is down the chunks only stay where they are.
 */
public record ChunkMover(Database database, ChunkStore store, Clocks clocks) {
  private static final long REST_MS = 60_000;

  /** A query or a backup that began before a chunk was dropped still has its key. */
  private static final long DROPPED_KEPT_MS = 7 * 24 * 3_600_000L;

  public long turn() {
    if (store.equals(ChunkStore.NONE)) {
      return REST_MS;
    }
    return Math.max(deleteDropped(), move()) == MovedTable.BATCH ? 0 : REST_MS;
  }

  private int deleteDropped() {
    List<UUID> keys = database.read(tables -> tables.moved().due(clocks.wallMs()));
    store.delete(keys);
    database.write(
        tables -> {
          tables.moved().forget(keys);
          tables.moved().setDue(clocks.wallMs() + DROPPED_KEPT_MS);
        });
    return keys.size();
  }

  /**
   * The keys are on record before the store has them, so a crash leaves no chunk there for good.
   */
  private int move() {
    List<MovedTable.Row> chunks = database.read(tables -> tables.moved().unmoved());
    if (!chunks.isEmpty()) {
      List<UUID> keys = ChunkStore.newKeys(chunks.size());
      database.write(tables -> tables.moved().reserve(keys));
      store.put(keys, chunks.stream().map(MovedTable.Row::data).toList());
      database.write(tables -> tables.moved().replace(chunks, keys));
    }
    return chunks.size();
  }
}
