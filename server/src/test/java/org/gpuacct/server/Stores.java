package org.gpuacct.server;

import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.cassandra.Cassandra;
import org.gpuacct.cassandra.Keyspace;
import org.gpuacct.protocol.format.ChunkStore;
import org.gpuacct.server.store.Engine;
import org.junit.jupiter.api.Assumptions;
import org.postgresql.util.PSQLException;

/**
 * The kind of store that the tests run on: SQLite, or by the property {@code store} a real
 * PostgreSQL, alone or with a real Cassandra.
 */
public final class Stores {
  private static final String KIND = System.getProperty("store", "sqlite");
  private static final Map<Path, String> NAMES = new HashMap<>();
  private static String postgres;
  private static ChunkStore cassandra;
  private static boolean wasCassandraTried;

  private Stores() {}

  /** The same folder gives the same store. */
  public static synchronized Engine in(Path folder) {
    if (KIND.equals("sqlite")) {
      return Engine.of(folder, null);
    }
    try {
      if (postgres == null) {
        postgres = startPostgres();
      }
      if (!NAMES.containsKey(folder)) {
        NAMES.put(folder, "test" + NAMES.size());
        try (Connection admin = connect(postgres);
            Statement statement = admin.createStatement()) {
          statement.execute("CREATE DATABASE " + NAMES.get(folder));
        }
      }
      return Engine.of(folder, "postgresql://gpuacct@" + postgres + "/" + NAMES.get(folder));
    } catch (IOException | SQLException e) {
      throw new AssertionError(e);
    }
  }

  /** All tests share it, since its keys are random. */
  public static synchronized ChunkStore chunks() {
    if (!KIND.equals("cassandra")) {
      return ChunkStore.NONE;
    }
    try {
      if (cassandra == null) {
        Assumptions.assumeFalse(wasCassandraTried, "Cassandra did not start");
        wasCassandraTried = true;
        cassandra = startCassandra();
      }
      return cassandra;
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static String startPostgres() throws IOException {
    int port = freePort();
    // SIGTERM would wait for a test's connection that was left open.
    Process server = start("postgres", "QUIT", "" + port, "--fsync=off", "--max_connections=400");
    awaitUp(server, PSQLException.class, () -> connect("127.0.0.1:" + port).close());
    return "127.0.0.1:" + port;
  }

  private static ChunkStore startCassandra() throws IOException {
    int port = freePort();
    Process server = start("cassandra", "KILL", "1", "" + port, "" + freePort());
    awaitUp(
        server,
        ConnectException.class,
        () -> new Socket(InetAddress.getLoopbackAddress(), port).close());
    try (CqlSession admin =
        CqlSession.builder()
            .addContactPoint(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
            .withLocalDatacenter("datacenter1")
            .build()) {
      admin.execute(
          SimpleStatement.newInstance(
                  "CREATE KEYSPACE test WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
              .setTimeout(Duration.ofMinutes(1)));
    }
    return new Cassandra(
        new Keyspace(List.of("127.0.0.1:" + port), "test"), Path.of("/nonexistent"));
  }

  private static Process start(String program, String stopSignal, String... arguments)
      throws IOException {
    Path data = Files.createTempDirectory("gpuacct-" + program);
    List<String> command =
        new ArrayList<>(
            List.of(System.getProperty("checkout") + "/e2e/clusters/" + program, data.toString()));
    command.addAll(List.of(arguments));
    Process server =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, stopSignal, data)));
    return server;
  }

  private static void awaitUp(
      Process server, Class<? extends Exception> notYet, AutoCloseable attempt) {
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreException(notYet)
        .until(
            () -> {
              if (server.isAlive()) {
                attempt.close();
              }
              return true;
            });
    Assumptions.assumeTrue(server.isAlive() || System.getenv("CI") != null, "it needs " + KIND);
  }

  private static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  private static Connection connect(String server) throws SQLException {
    return DriverManager.getConnection("jdbc:postgresql://" + server + "/postgres?user=gpuacct");
  }

  private static void stop(Process server, String signal, Path data) {
    try {
      if (server.isAlive()) {
        new ProcessBuilder("bash", "-c", "kill -$0 $1", signal, "" + server.pid())
            .start()
            .waitFor();
      }
      server.waitFor();
      new ProcessBuilder("rm", "-rf", data.toString()).start().waitFor();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
