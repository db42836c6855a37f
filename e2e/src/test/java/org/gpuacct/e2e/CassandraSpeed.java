package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.gpuacct.cassandra.Cassandra;
import org.gpuacct.cassandra.Keyspace;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.ingest.ChunkMover;
import org.gpuacct.server.ingest.Ingest;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
import org.gpuacct.server.store.MovedTable;

/**
 * How fast chunks move from PostgreSQL into one node of Cassandra, and how long reading a job takes
 * before and after.
 */
record CassandraSpeed(Shell shell, Path folder) {
  private static final int NODES = 128;
  private static final int CHUNKS = 24;
  private static final int STEPS_PER_CHUNK = 400;

  void print(PostgresServer postgres) throws IOException, SQLException {
    int port = Shell.freePort();
    Shell.Running node =
        shell.start(
            List.of(Needs.CHECKOUT.resolve("e2e/clusters/cassandra").toString()),
            "cassandra",
            "1",
            "" + port,
            "" + Shell.freePort());
    Shell.eventually(() -> assertThat(node.out()).contains("Startup complete"));
    try (CqlSession admin =
            CqlSession.builder()
                .addContactPoint(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                .withLocalDatacenter("datacenter1")
                .build();
        java.sql.Connection sql = postgres.connect();
        java.sql.Statement statement = sql.createStatement()) {
      admin.execute(
          SimpleStatement.newInstance(
                  "CREATE KEYSPACE bench WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
              .setTimeout(Shell.PATIENCE));
      statement.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    }
    try (ChunkStore store =
            new Cassandra(
                new Keyspace(List.of("127.0.0.1:" + port), "bench"), folder.resolve("none"));
        Database database =
            Database.open(Engine.of(folder, PostgresServer.url(postgres.port)), store)) {
      fill(database);
      long beforeMs = readMs(database);
      ChunkMover mover = new ChunkMover(database, store, Clocks.SYSTEM);
      mover.turn();
      long startMs = Clocks.SYSTEM.monotonicMs();
      while (mover.turn() == 0) {}
      long perSecond =
          1000L
              * (NODES * Workload.GPUS * CHUNKS - MovedTable.BATCH)
              / (Clocks.SYSTEM.monotonicMs() - startMs);
      System.out.printf(
          "bench: Cassandra: takes %d chunks a second, the hourly sealing of %d GPUs; a day of 8 GPUs is read in %d ms, and in %d ms from PostgreSQL%n",
          perSecond, perSecond * 3600, readMs(database), beforeMs);
    }
    node.process().destroyForcibly();
  }

  private static void fill(Database database) {
    Ingest ingest = new Ingest(database, Clocks.SYSTEM, Feed.HOUR_MS, () -> AdviceSettings.DEFAULT);
    for (int n = 0; n < NODES; n++) {
      Workload node = new Workload(n, Feed.HOUR_MS);
      for (int i = 0; i < CHUNKS; i++) {
        ingest.accept(
            Sender.LOCAL,
            new Shipment(
                node.node,
                Feed.CLUSTER,
                Feed.STEP_MS,
                Clocks.SYSTEM.wallMs(),
                node.advance(STEPS_PER_CHUNK, (_, _, _, _) -> {})));
      }
    }
  }

  /** The median over the nodes. */
  private static long readMs(Database database) {
    return database.read(tables -> tables.nodes().heardSince(0)).stream()
        .map(
            node -> {
              long startMs = Clocks.SYSTEM.monotonicMs();
              int samples =
                  database.read(
                      tables ->
                          tables.gpus().idsOf(node.id()).stream()
                              .mapToInt(
                                  id ->
                                      tables
                                          .chunks()
                                          .list(id, Feed.HOUR_MS, 25 * Feed.HOUR_MS)
                                          .size())
                              .sum());
              assertThat(samples).isEqualTo(Workload.GPUS * 8_640);
              return Clocks.SYSTEM.monotonicMs() - startMs;
            })
        .sorted()
        .toList()
        .get(NODES / 2);
  }
}
