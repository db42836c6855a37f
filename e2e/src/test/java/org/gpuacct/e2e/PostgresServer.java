package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** A real PostgreSQL, with its data in a shell's folder. */
final class PostgresServer implements AutoCloseable {
  final int port = Shell.freePort();
  private final Shell shell;
  private final String[] options;
  private Shell.Running running;

  PostgresServer(Shell shell, String... options) throws IOException {
    this.shell = shell;
    this.options = options;
    start();
  }

  void start() {
    running =
        shell.start(
            List.of(
                Needs.CHECKOUT.resolve("e2e/clusters/postgres").toString(), "postgres", "" + port),
            options);
    Shell.eventually(
        () ->
            assertThat(running.err().contains("ready to accept") || !running.process().isAlive())
                .isTrue());
    Needs.that(running.process().isAlive(), "PostgreSQL");
  }

  static String url(int port) {
    return "postgresql://gpuacct@127.0.0.1:" + port + "/postgres";
  }

  ProcessHandle process() {
    return running.process().toHandle();
  }

  java.sql.Connection connect() throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=gpuacct");
  }

  /** As a crash would. */
  @Override
  public void close() {
    if (running.process().isAlive()) {
      shell.bash("kill -QUIT " + running.process().pid());
      running.finish();
    }
  }
}
