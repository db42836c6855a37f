package org.gpuacct.server.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.server.Bench;
import org.gpuacct.server.Stores;
import org.gpuacct.server.store.Database;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChunkMoverTest {
  private static final class Shelf implements ChunkStore {
    final Map<UUID, byte[]> chunks = new HashMap<>();
    boolean refusesDeletes;

    @Override
    public List<UUID> put(List<byte[]> more) {
      List<UUID> keys = new ArrayList<>();
      for (byte[] chunk : more) {
        keys.add(UUID.randomUUID());
        chunks.put(keys.getLast(), chunk);
      }
      return keys;
    }

    @Override
    public List<byte[]> get(List<UUID> keys) {
      return keys.stream().map(chunks::get).toList();
    }

    @Override
    public void delete(List<UUID> keys) {
      if (refusesDeletes) {
        throw new Failure("refused");
      }
      keys.forEach(chunks::remove);
    }

    @Override
    public void close() {}
  }

  @Test
  void aDeleteThatFailsLeavesNoChunkWithoutAKey(@TempDir Path folder) {
    Shelf spill = new Shelf();
    try (Bench bench = new Bench(folder);
        Database reading = Database.open(Stores.in(folder), spill)) {
      ChunkMover mover = new ChunkMover(bench.database, spill, bench.clocks);
      bench.send("n", List.of(), Bench.load("n", 0, T, T + 2 * HOUR, 600));
      mover.turn();
      bench.database.write(tables -> tables.chunks().expire(1, T + 2 * HOUR));
      mover.turn();
      bench.moveTo(T + 200 * HOUR);
      bench.send("n", List.of(), Bench.load("n", 0, T + 198 * HOUR, T + 200 * HOUR, 600));

      spill.refusesDeletes = true;
      assertThatThrownBy(mover::turn).isInstanceOf(Failure.class);
      spill.refusesDeletes = false;
      mover.turn();

      assertThat(spill.chunks).hasSize(2);
      assertThat(reading.<List<Sample>>read(tables -> tables.chunks().list(1, 0, Long.MAX_VALUE)))
          .hasSize(720);
    }
  }
}
