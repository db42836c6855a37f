package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Run by {@code ./bench reports}, and not among the tests. The last 15 days come through ingest.
 * Older attempts are copies of theirs, made in SQL, which have no samples.
 */
class ReportsBench {
  private static final int NODES = Integer.getInteger("gpus", 512) / Workload.GPUS;
  private static final int HOURS = 15 * 24;

  @TempDir Path folder;

  private int copies;

  @Test
  void aMillionAttemptsAndThenTen() throws SQLException {
    Shell.write(
        folder.resolve("gpuacct.toml"),
        "server.listen = '127.0.0.1:0'\n[[price]]\nfrom = 2020-01-01\nper_gpu_hour = 1.5");
    try (Shell shell = new Shell(folder)) {
      shell.environment.remove("GPUACCT_SERVER_JVM");
      withServer(shell, this::load);
      for (long wanted : List.of(1_000_000L, 10_000_000L)) {
        System.out.println(
            "bench: " + copyUpTo(wanted) + " attempts; median and highest in ms (target 100)");
        withServer(shell, ReportsBench::ask);
      }
    }
  }

  private void withServer(Shell shell, Consumer<ServerClient> work) {
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    work.accept(new ServerClient(new LocalEndpoint(folder.resolve("server.sock"))));
    server.process().destroy();
    assertThat(server.finish().err()).doesNotContain("failed");
  }

  private void load(ServerClient client) {
    long startMs = Clocks.SYSTEM.wallMs() - HOURS * Feed.HOUR_MS;
    List<Workload> nodes =
        IntStream.range(0, NODES).mapToObj(n -> new Workload(n, startMs)).toList();
    for (int hour = 0; hour < HOURS; hour += 2) {
      nodes.parallelStream()
          .forEach(node -> client.send(Route.post("ingest/batches"), node.shipment(720)));
    }
    Feed.awaitTidied(folder, startMs + (HOURS - 1) * Feed.HOUR_MS);
  }

  private long copyUpTo(long wanted) throws SQLException {
    try (Connection store =
            DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("server/gpuacct.db"));
        Statement sql = store.createStatement()) {
      sql.execute("PRAGMA synchronous = OFF");
      sql.execute("PRAGMA cache_size = -2000000");
      sql.execute("CREATE TEMP TABLE r AS SELECT * FROM rollups WHERE id < 1000000");
      sql.execute(
          "CREATE TEMP TABLE j AS SELECT * FROM attempts WHERE id < 1000000 AND rollup_id IS NOT NULL");
      sql.execute(
          "CREATE TEMP TABLE a AS SELECT * FROM allocations WHERE attempt_id IN (SELECT id FROM j)");
      sql.execute("UPDATE j SET is_reported = TRUE, queued_ms = start_ms - id % 7 * 60000");
      sql.execute(
          "INSERT OR IGNORE INTO accounts VALUES ('" + Feed.CLUSTER + "', 'dormant', NULL)");
      for (int copy = 1; count(sql) < wanted; copy++) {
        String earlier =
            "start_ms = start_ms - %1$d, end_ms = end_ms - %1$d".formatted(HOURS * Feed.HOUR_MS);
        sql.execute("UPDATE r SET id = id + 1000000, " + earlier);
        sql.execute(
            "UPDATE j SET id = id + 1000000, rollup_id = rollup_id + 1000000, raw_id = id, label = id, queued_ms = queued_ms - "
                + HOURS * Feed.HOUR_MS
                + ", "
                + earlier);
        sql.execute(
            "UPDATE a SET id = id + 1000000, attempt_id = attempt_id + 1000000, " + earlier);
        if (copy > copies) {
          copies = copy;
          sql.executeUpdate(
              "BEGIN; INSERT INTO rollups SELECT * FROM r; INSERT INTO attempts SELECT * FROM j; INSERT INTO allocations SELECT * FROM a; COMMIT");
        }
      }
      return count(sql);
    }
  }

  private static long count(Statement sql) throws SQLException {
    try (ResultSet row = sql.executeQuery("SELECT count(*) FROM attempts")) {
      assertThat(row.next()).isTrue();
      return row.getLong(1);
    }
  }

  private static void ask(ServerClient client) {
    QueryString none = QueryString.NONE;
    long nowMs = Clocks.SYSTEM.wallMs();
    time(client, Route.get("jobs"), none.with("limit", 50));
    time(client, Route.get("jobs"), none.with("limit", 50).with("user", "user150"));
    time(client, Route.get("jobs"), none.with("limit", 50).with("account", "group19"));
    time(client, Route.get("jobs"), none.with("limit", 50).with("account", "dormant"));
    time(
        client,
        Route.get("jobs"),
        none.with("limit", 1_000).with("since_ms", nowMs - Feed.HOUR_MS));
    time(client, Route.get("jobs"), none.with("limit", 50).with("state", "failed"));
    time(client, Route.get("account"), none.with("name", "group0"));
    time(client, Route.get("accounts"), none);
    time(client, Route.get("waste"), none);
    time(client, Route.get("waste"), none.with("by", "model"));
    time(client, Route.get("waste"), none.with("since_ms", nowMs - 100 * Feed.HOUR_MS));
    time(client, Route.get("waste"), none.with("by", "job"));
    QueryString quarter = none.with("period", "last quarter");
    time(client, Route.get("usage"), quarter);
    time(client, Route.get("usage"), quarter.with("by", "month,partition"));
    time(client, Route.get("waits"), quarter);
    time(client, Route.get("bill"), quarter);
    time(client, Route.get("report"), quarter);
  }

  /** After 3 s of the same question. */
  private static void time(ServerClient client, Route route, QueryString query) {
    List<Double> times = new ArrayList<>();
    for (long warmMs = Clocks.SYSTEM.monotonicMs() + 3_000; times.size() < 11; ) {
      long startNs = System.nanoTime();
      client.call(route, query);
      if (Clocks.SYSTEM.monotonicMs() > warmMs) {
        times.add((System.nanoTime() - startNs) / 1e6);
      }
    }
    Collections.sort(times);
    System.out.printf(
        "bench: %7.1f %7.1f  %s%s%n", times.get(5), times.getLast(), route.path(), query.text());
  }
}
