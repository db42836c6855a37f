package org.gpuacct.server;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.gpuacct.server.store.Engine;
import org.junit.jupiter.api.Assumptions;

/**
 * The kind of store that the tests run on: SQLite, or with the property {@code store} a real
 * PostgreSQL.
 */
public final class Stores {
  private static final Map<Path, String> NAMES = new HashMap<>();
  private static String address;

  private Stores() {}

  /** The same folder gives the same store. */
  public static synchronized Engine in(Path folder) {
    if (System.getProperty("store") == null) {
      return Engine.of(folder, null);
    }
    try {
      if (address == null) {
        address = startPostgres();
      }
      if (!NAMES.containsKey(folder)) {
        NAMES.put(folder, "test" + NAMES.size());
        try (Connection admin = connect(address);
            Statement statement = admin.createStatement()) {
          statement.execute("CREATE DATABASE " + NAMES.get(folder));
        }
      }
      return Engine.of(folder, "postgresql://gpuacct@" + address + "/" + NAMES.get(folder));
    } catch (IOException | SQLException e) {
      throw new AssertionError(e);
    }
  }

  private static String startPostgres() throws IOException {
    Path data = Files.createTempDirectory("gpuacct-postgres");
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Process server =
        new ProcessBuilder(
                System.getProperty("checkout") + "/e2e/clusters/postgres",
                data.toString(),
                "" + port,
                "--fsync=off",
                "--max_connections=400")
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, data)));
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreException(org.postgresql.util.PSQLException.class)
        .until(
            () -> {
              if (server.isAlive()) {
                connect("127.0.0.1:" + port).close();
              }
              return true;
            });
    Assumptions.assumeTrue(server.isAlive() || System.getenv("CI") != null, "it needs PostgreSQL");
    return "127.0.0.1:" + port;
  }

  private static Connection connect(String server) throws SQLException {
    return DriverManager.getConnection("jdbc:postgresql://" + server + "/postgres?user=gpuacct");
  }

  private static void stop(Process server, Path data) {
    try {
      // SIGTERM would wait for a test's connection that was left open.
      if (server.isAlive()) {
        new ProcessBuilder("bash", "-c", "kill -QUIT $0", "" + server.pid()).start().waitFor();
      }
      server.waitFor();
      new ProcessBuilder("rm", "-rf", data.toString()).start().waitFor();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
