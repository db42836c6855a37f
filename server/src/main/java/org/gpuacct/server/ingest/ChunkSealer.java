package org.gpuacct.server.ingest;

import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.server.store.ChunkTable;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Lock;

/**
 * Gathers and seals fresh chunks. Each server does that for the nodes that it has heard last, and
 * the leader for the silent ones.
 */
record ChunkSealer(Database database, NodeProgress progress, Clocks clocks) {
  private static final long SILENT_MS = 2 * 60_000;
  private static final int NODES_PER_LOOK = 256;

  /** Both are few enough that ingest does not wait long. */
  private static final int GATHERED_PER_COMMIT = 128;

  private static final int SEALED_PER_COMMIT = 32;

  void turn() {
    boolean leads = database.leads();
    database.read(tables -> tables.nodes().heardSince(0)).stream()
        .filter(
            node ->
                !database.isShared()
                    || progress.wasLastHeardHere(node)
                    || (leads && Math.abs(clocks.wallMs() - node.heardMs()) > SILENT_MS))
        .gather(Gatherers.windowFixed(NODES_PER_LOOK))
        .forEach(
            nodes -> {
              List<ChunkTable.Due> due =
                  database.read(tables -> tables.chunks().due(nodes, clocks.wallMs()));
              inCommits(
                  due.stream().filter(ChunkTable.Due::isOld), SEALED_PER_COMMIT, ChunkTable::seal);
              inCommits(
                  due.stream().filter(gpu -> !gpu.isOld()),
                  GATHERED_PER_COMMIT,
                  ChunkTable::gather);
            });
  }

  private void inCommits(
      Stream<ChunkTable.Due> gpus, int perCommit, BiConsumer<ChunkTable, List<Long>> work) {
    gpus.gather(Gatherers.windowFixed(perCommit))
        .forEach(
            some ->
                database.write(
                    some.stream().map(gpu -> Lock.onNode(gpu.node())).toList(),
                    tables ->
                        work.accept(
                            tables.chunks(), some.stream().map(ChunkTable.Due::gpuId).toList())));
  }
}
