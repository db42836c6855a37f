package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.RemoteEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.client.Token;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Run by {@code ./bench stores}, and not among the tests. */
class StoresBench {
  /** A server seals once a minute, so this is whole minutes. */
  private static final long SECONDS = Long.getLong("seconds", 120);

  private static final int NODES = 256;
  private static final int CONNECTIONS = 128;

  /** It is far more than a commit's work takes, so that each server waits. */
  private static final long LONG_DELAY_MS = 50;

  private record Speed(double samplesPerSecond, double samplesPerCpuSecond) {
    long gpus() {
      return Math.round(samplesPerSecond * Feed.STEP_MS / 1e5) * 100;
    }
  }

  @TempDir Path folder;
  private Shell shell;

  /** All samples are old enough to be sealed at the server's next turn. */
  private final long startMs = Clocks.SYSTEM.wallMs() - 72 * Feed.HOUR_MS;

  private final AtomicInteger nodeCount = new AtomicInteger();
  private final List<ProcessHandle> counted = new ArrayList<>();

  @Test
  void theSameNodesSendToEachStore() throws Exception {
    try (Shell own = new Shell(folder)) {
      shell = own;
      shell
          .bash(
              "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench -keyout key.pem -out cert.pem")
          .ok();
      shell.environment.put("GPUACCT_SERVER_JVM", System.getProperty("server_jvm", "-Xmx512m"));
      Speed sqlite = steadyAndStorm("SQLite", List.of(serve("sqlite", "")));
      counted.removeLast().destroy();
      try (PostgresServer postgres =
              new PostgresServer(shell, "--shared_buffers=512MB", "--max_wal_size=4GB");
          DelayedPort delayed = new DelayedPort(postgres.port)) {
        counted.add(postgres.process());
        Speed near =
            steadyAndStorm("PostgreSQL", List.of(serve("near", PostgresServer.url(postgres.port))));
        counted.removeLast().destroy();
        delayed.delayMs = 1;
        ServerClient first = serve("first", PostgresServer.url(delayed.port()));
        Speed far = steadyAndStorm("PostgreSQL, 1 ms away", List.of(first));
        ServerClient second = serve("second", PostgresServer.url(delayed.port()));
        measure(List.of(second), CONNECTIONS, 2, SECONDS / 4, 1);
        delayed.delayMs = LONG_DELAY_MS;
        Speed one = measure(List.of(first), 4 * CONNECTIONS, 1, SECONDS / 8, SECONDS / 2);
        Speed two = measure(List.of(first, second), 4 * CONNECTIONS, 1, SECONDS / 8, SECONDS / 2);
        System.out.printf(
            "bench: PostgreSQL, %d ms away: one server %d GPUs, two %d, which is %.2f times as many (target 1.7)%n",
            LONG_DELAY_MS, one.gpus(), two.gpus(), two.samplesPerSecond() / one.samplesPerSecond());
        counted.removeLast().destroy();
        counted.removeLast().destroy();
        new CassandraSpeed(shell, folder).print(postgres);
        System.out.printf(
            "bench: PostgreSQL's CPU per sample over SQLite's, 1 ms away: %.2f (target 2)%n",
            sqlite.samplesPerCpuSecond() / far.samplesPerCpuSecond());
        System.out.printf(
            "bench: postgres_cpu_ratio=%.2f%n",
            sqlite.samplesPerCpuSecond() / near.samplesPerCpuSecond());
      }
    }
  }

  private ServerClient serve(String home, String database)
      throws IOException, CertificateException {
    int port = Shell.freePort();
    Shell.write(
        folder.resolve(home + "/gpuacct.toml"),
        "server.listen = '127.0.0.1:%d'\nserver.certificate = '%s'\nserver.key = '%s'\n"
                .formatted(port, folder.resolve("cert.pem"), folder.resolve("key.pem"))
            + (database.isEmpty() ? "" : "server.database = '" + database + "'"));
    String command = "GPUACCT_HOME=$PWD/" + home + " exec \"$0\" ";
    Shell.Running server = shell.start(List.of("bash", "-c", command + "server", Shell.GPUACCT));
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    counted.add(server.process().toHandle());
    Token token =
        Token.find(shell.bash(command + "token create " + home + " --cluster " + Feed.CLUSTER).ok())
            .orElseThrow();
    String pin =
        ServerAddress.pinOf(
            (X509Certificate)
                CertificateFactory.getInstance("X.509")
                    .generateCertificate(
                        new ByteArrayInputStream(Files.readAllBytes(folder.resolve("cert.pem")))));
    return new ServerClient(
        RemoteEndpoint.withToken(
            new Token(
                token.role(),
                new ServerAddress("https://127.0.0.1:" + port, pin),
                token.secret())));
  }

  private Speed steadyAndStorm(String store, List<ServerClient> servers) throws Exception {
    Speed steady = measure(servers, CONNECTIONS, NODES / CONNECTIONS, SECONDS * 3 / 4, SECONDS);
    Speed storm = measure(servers, CONNECTIONS, 0, SECONDS / 24, SECONDS / 12);
    System.out.printf(
        "bench: %s: %d GPUs, %.0f samples per CPU-second; while every node starts jobs %d GPUs, which is %.0f %% (target 25)%n",
        store,
        steady.gpus(),
        steady.samplesPerCpuSecond(),
        storm.gpus(),
        100 * storm.samplesPerSecond() / steady.samplesPerSecond());
    return steady;
  }

  /**
   * Each connection sends for its nodes in turn, as fast as it is answered. With none, each
   * shipment is a new node's first.
   */
  private Speed measure(
      List<ServerClient> servers, int connections, int nodesEach, long warmUpSeconds, long seconds)
      throws Exception {
    AtomicLong samples = new AtomicLong();
    AtomicBoolean isOver = new AtomicBoolean();
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      List<Future<?>> senders = new ArrayList<>();
      for (int i = 0; i < connections; i++) {
        ServerClient server = servers.get(i % servers.size());
        List<Workload> nodes = Stream.generate(this::newNode).limit(nodesEach).toList();
        senders.add(
            threads.submit(
                () -> {
                  for (int turn = 0; !isOver.get(); turn++) {
                    Workload node = nodes.isEmpty() ? newNode() : nodes.get(turn % nodesEach);
                    server.send(Route.post("ingest/batches"), node.shipment(1));
                    samples.addAndGet(Workload.GPUS);
                  }
                }));
      }
      Thread.sleep(Duration.ofSeconds(warmUpSeconds));
      long before = samples.get();
      double cpuSeconds = -cpuSeconds();
      Thread.sleep(Duration.ofSeconds(seconds));
      double taken = (double) samples.get() - before;
      cpuSeconds += cpuSeconds();
      isOver.set(true);
      for (Future<?> sender : senders) {
        sender.get();
      }
      return new Speed(taken / seconds, taken / cpuSeconds);
    }
  }

  private Workload newNode() {
    return new Workload(nodeCount.getAndIncrement(), startMs);
  }

  /** Of the server and the database, with all their children, also those that have ended. */
  private double cpuSeconds() {
    return counted.stream()
            .flatMap(top -> Stream.concat(Stream.of(top), top.descendants()))
            .mapToLong(StoresBench::ticks)
            .sum()
        / 100.0;
  }

  private static long ticks(ProcessHandle process) {
    try {
      String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"));
      return Arrays.stream(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1), 11, 15)
          .mapToLong(Long::parseLong)
          .sum();
    } catch (IOException hasEnded) {
      return 0;
    }
  }
}
