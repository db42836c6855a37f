package org.gpuacct.server.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.Stores;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChunkMoverTest {
  private static final class Shelf implements ChunkStore {
    final Map<UUID, byte[]> chunks = new HashMap<>();
    boolean refusesDeletes;
    Runnable afterPut = () -> {};
    Runnable beforeGet = () -> {};

    @Override
    public void put(List<UUID> keys, List<byte[]> more) {
      for (int i = 0; i < keys.size(); i++) {
        chunks.put(keys.get(i), more.get(i));
      }
      afterPut.run();
    }

    @Override
    public List<byte[]> get(List<UUID> keys) {
      beforeGet.run();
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

  @Test
  void chunksThatACrashLeftInTheStoreAreSweptAndTheOthersKept(@TempDir Path folder) {
    Shelf shelf = new Shelf();
    ManualClocks clocks = new ManualClocks(T + 2 * HOUR);
    try (Database database = Database.open(Stores.in(folder), shelf)) {
      sendTwoHours(new Ingest(database, clocks, HOUR, () -> AdviceSettings.DEFAULT));
      ChunkMover mover = new ChunkMover(database, shelf, clocks);
      shelf.afterPut =
          () -> {
            throw new Failure("killed");
          };
      assertThatThrownBy(mover::turn).hasMessage("killed");
      shelf.afterPut = () -> {};
      mover.turn();
      assertThat(shelf.chunks).hasSize(4);

      clocks.advance(200 * HOUR);
      mover.turn();
      assertThat(shelf.chunks).hasSize(2);
      assertThat(database.<List<Sample>>read(tables -> tables.chunks().list(1, 0, Long.MAX_VALUE)))
          .hasSize(720);
    }
  }

  @Test
  void otherNodesAreHeardWhileAShipmentWaitsForTheStore(@TempDir Path folder) {
    Shelf shelf = new Shelf();
    ManualClocks clocks = new ManualClocks(T + 2 * HOUR);
    try (Database database = Database.open(Stores.in(folder), shelf)) {
      Ingest ingest = new Ingest(database, clocks, HOUR, () -> AdviceSettings.DEFAULT);
      sendTwoHours(ingest);
      new ChunkMover(database, shelf, clocks).turn();
      shelf.beforeGet =
          () ->
              CompletableFuture.runAsync(
                      () ->
                          ingest.accept(
                              Sender.LOCAL,
                              new Shipment(
                                  "other", "meanwhile", 10_000, clocks.wallMs(), List.of())))
                  .orTimeout(1, TimeUnit.MINUTES)
                  .join();

      ingest.accept(
          Sender.LOCAL,
          new Shipment(
              "n",
              "c",
              10_000,
              clocks.wallMs(),
              List.of(
                  Batch.ofAllocations(
                          List.of(
                              Bench.held(
                                  Bench.attempt("c", "1", "alice", null, 1), "n", 0, T, T + HOUR)))
                      .keyed("spool", 1)
                      .encode())));

      assertThat(database.<List<String>>read(tables -> tables.clusters().names()))
          .contains("meanwhile");
      assertThat(
              database.<Long>read(
                  tables ->
                      tables
                          .allocations()
                          .of(tables.search().named("1", Scope.ALL, 1).getFirst().id())
                          .getFirst()
                          .summed()
                          .measuredMs()))
          .isEqualTo(HOUR);
    }
  }

  @Test
  void aSurveyThatFailsDoesNotCountAsTheStewardsWord(@TempDir Path folder) {
    Shelf shelf = new Shelf();
    ManualClocks clocks = new ManualClocks(T + 2 * HOUR);
    try (Database database = Database.open(Stores.in(folder), shelf)) {
      Ingest ingest = new Ingest(database, clocks, HOUR, () -> AdviceSettings.DEFAULT);
      Attempt job = Bench.attempt("c", "1", "alice", null, 1);
      sendTwoHours(ingest);
      ingest.accept(
          Sender.LOCAL,
          new Shipment(
              "n",
              "c",
              10_000,
              clocks.wallMs(),
              List.of(
                  Batch.ofAllocations(List.of(Bench.held(job, "n", 0, T, null)))
                      .keyed("spool", 1)
                      .encode())));
      new ChunkMover(database, shelf, clocks).turn();
      shelf.beforeGet =
          () -> {
            throw new Failure("down");
          };

      assertThatThrownBy(
              () ->
                  ingest.accept(
                      Sender.LOCAL,
                      new Survey(
                          "c",
                          List.of(new JobFacts(job, "name", JobState.COMPLETED, T, T + HOUR)),
                          List.of())))
          .hasMessage("down");
      assertThat(
              database.<Boolean>read(tables -> tables.clusters().hasSteward("c", clocks.wallMs())))
          .isFalse();
    }
  }

  private static void sendTwoHours(Ingest ingest) {
    ingest.accept(
        Sender.LOCAL,
        new Shipment(
            "n",
            "c",
            10_000,
            T + 2 * HOUR,
            List.of(
                new Batch("spool", 0, List.of(Bench.load("n", 0, T, T + 2 * HOUR, 600)), List.of())
                    .encode())));
  }
}
