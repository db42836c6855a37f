package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.RemoteEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Real servers on real stores, which are killed, filled up and moved while a job's samples come in.
 */
@Tag("slow")
class StoresTest {
  private static final int GPUS = 2;

  @TempDir Path folder;
  @AutoClose private Shell shell;
  private final long startMs = Clocks.SYSTEM.wallMs() - 5 * Feed.HOUR_MS;
  private final Attempt job = Feed.attempt("1", 0, "alice", "physics", GPUS);
  private PostgresServer postgres;
  private HttpServer webhook;
  private int steps;

  @BeforeEach
  void open() {
    shell = new Shell(folder);
  }

  @AfterEach
  void stopPostgres() {
    if (postgres != null) {
      postgres.close();
    }
  }

  @AfterEach
  void stopWebhook() {
    if (webhook != null) {
      webhook.stop(0);
    }
  }

  private Shell.Result in(String home, String arguments) {
    return shell.bash("GPUACCT_HOME=$PWD/" + home + " \"$0\" " + arguments);
  }

  private Shell.Running serve(String home) {
    Shell.Running server =
        shell.start(
            List.of(
                "bash", "-c", "GPUACCT_HOME=$PWD/" + home + " exec \"$0\" server", Shell.GPUACCT));
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    return server;
  }

  private void begin(Endpoint servers) {
    send(
        new ServerClient(servers),
        -1,
        Batch.ofAllocations(
            IntStream.range(0, GPUS)
                .mapToObj(
                    i ->
                        new Allocation(
                            job,
                            "g1",
                            "" + i,
                            Feed.gpu("g1", i),
                            startMs,
                            startMs,
                            null,
                            false,
                            Portion.WHOLE))
                .toList()));
  }

  /** As an agent does: each batch again until it is acknowledged. */
  private void sendUntil(Endpoint servers, java.util.function.BooleanSupplier isDone) {
    ServerClient client = new ServerClient(servers);
    for (int least = steps + 20; steps < least || !isDone.getAsBoolean(); steps++) {
      Shell.eventually(
          () -> assertThatCode(() -> send(client, steps, next())).doesNotThrowAnyException());
    }
  }

  private Batch next() {
    Sample sample =
        Sample.over(startMs + steps * 1_000L, startMs + (steps + 1) * 1_000L)
            .set(Metric.UTILIZATION_PERMILLE, 500L)
            .build();
    return Batch.ofSamples(
        IntStream.range(0, GPUS)
            .mapToObj(i -> new Batch.Series(Feed.gpu("g1", i), List.of(sample)))
            .toList(),
        List.of());
  }

  private static void send(ServerClient client, long number, Batch batch) {
    client.send(
        Route.post("ingest/batches"),
        new Shipment(
                "g1",
                Feed.CLUSTER,
                1_000,
                Clocks.SYSTEM.wallMs(),
                List.of(batch.keyed("spool", number).encode()))
            .encode());
  }

  private void notify(String home, long number) {
    send(
        new ServerClient(new LocalEndpoint(folder.resolve(home + "/server.sock"))),
        number,
        Batch.ofReports(List.of(), List.of(new AdminNotice("Notice " + number, "Text"))));
  }

  private void assertTotals(String home) {
    assertThat(in(home, "job 1 --format json").json().path("busy_gpu_seconds").asDouble())
        .isEqualTo(GPUS * steps * 0.5);
  }

  /** Does something while batches are on their way. */
  private void during(Endpoint servers, Runnable fault) {
    CompletableFuture<Void> done =
        CompletableFuture.runAsync(
            fault, CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS));
    sendUntil(servers, done::isDone);
    done.join();
    sendUntil(servers, () -> true);
  }

  @Test
  void twoServersSharePostgresOneLeadsAndTheSiteMovesToSqlite() throws IOException {
    postgres = new PostgresServer(shell);
    int port = postgres.port;
    List<String> posts = new CopyOnWriteArrayList<>();
    webhook =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            0,
            "/",
            exchange -> {
              posts.add(exchange.getRequestURI().getPath());
              exchange.sendResponseHeaders(204, -1);
              exchange.close();
            });
    webhook.start();
    List<Integer> ports = List.of(Shell.freePort(), Shell.freePort());
    for (int i = 0; i < 2; i++) {
      Shell.write(
          folder.resolve(i + "/gpuacct.toml"),
          """
          server.database = 'postgresql://gpuacct@127.0.0.1:%d/postgres'
          server.listen = '127.0.0.1:%d'
          server.url = 'http://127.0.0.1:%d, http://127.0.0.1:%d'
          webhook.url = 'http://127.0.0.1:%d/from%d'
          mail.enabled = false
          """
              .formatted(
                  port,
                  ports.get(i),
                  ports.get(0),
                  ports.get(1),
                  webhook.getAddress().getPort(),
                  i));
    }
    Shell.Running first = serve("0");
    Shell.Running second = serve("1");
    Endpoint servers =
        RemoteEndpoint.withToken(
            Token.find(in("1", "token create nodes --cluster " + Feed.CLUSTER).ok()).orElseThrow());
    begin(servers);
    sendUntil(servers, () -> true);
    assertThat(first.err()).contains("this server leads");
    assertThat(second.err()).doesNotContain("leads");
    notify("1", -2);
    Shell.eventually(() -> assertThat(posts).isNotEmpty());
    Shell.eventually(() -> assertThat(in("1", "policy").ok()).doesNotContain("Not delivered"));
    assertThat(posts).containsExactly("/from0");

    during(servers, () -> first.process().destroyForcibly());
    Shell.eventually(() -> assertThat(second.err()).contains("this server leads"));
    notify("1", -3);
    Shell.eventually(() -> assertThat(posts).containsExactly("/from0", "/from1"));
    during(
        servers,
        () -> {
          stopPostgres();
          assertThat(
                  shell
                      .bash("curl -si --unix-socket 1/server.sock http://localhost/api/v1/health")
                      .ok())
              .contains(" 503 ", "cannot use its database");
          postgres.start();
        });
    during(servers, () -> in("1", "backup early.bak").ok());
    assertTotals("1");

    assertThat(in("1", "backup early.bak").err()).contains("saved 1 job");
    in("1", "backup --restore early.bak").isRefusal(1, "another server is using");
    in("1", "backup 1/gpuacct.toml").isRefusal(1, "is no backup");
    Shell.write(folder.resolve("2/gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    in("2", "backup --restore 1/gpuacct.toml").isRefusal(1, "no whole backup");
    assertThat(in("2", "backup --restore early.bak").err()).contains("restored and verified 1 job");
    serve("2");
    assertTotals("2");
  }

  @Test
  void sqliteLosesNothingToKills() {
    Shell.write(folder.resolve("0/gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    shell.environment.merge(
        "GPUACCT_SERVER_JVM", " -Xlog:class+load:file=classes.log", String::concat);
    Endpoint socket = new LocalEndpoint(folder.resolve("0/server.sock"));
    AtomicReference<Shell.Running> server = new AtomicReference<>(serve("0"));
    begin(socket);
    for (int kills = 0; kills < Integer.getInteger("kills", 2); kills++) {
      during(
          socket,
          () -> {
            server.get().process().destroyForcibly().onExit().join();
            server.set(serve("0"));
          });
    }
    assertTotals("0");
    assertThat(Shell.read(folder.resolve("classes.log")))
        .contains("org.sqlite.")
        .doesNotContain("] com.datastax.");
  }

  /** Three of them take minutes, so {@code ./bench faults} runs this. */
  @Test
  @EnabledIfSystemProperty(
      named = "kills",
      matches = ".+",
      disabledReason = "./bench faults runs it")
  void oneOfThreeCassandraNodesIsKilledAndThenASecond() throws IOException {
    int port = Shell.freePort();
    String peersPort = "" + Shell.freePort();
    List<Shell.Running> nodes = new ArrayList<>();
    IntFunction<Shell.Running> start =
        node -> {
          Shell.Running running =
              shell.start(
                  List.of(Needs.CHECKOUT.resolve("e2e/clusters/cassandra").toString()),
                  "cassandra" + node,
                  "" + node,
                  "" + port,
                  peersPort);
          Shell.eventually(() -> assertThat(running.out()).contains("Startup complete"));
          return running;
        };
    IntStream.rangeClosed(1, 3).mapToObj(start).forEach(nodes::add);
    Shell.write(
        folder.resolve("0/gpuacct.toml"),
        "server.listen = '127.0.0.1:0'\nserver.cassandra = 'cassandra://127.0.0.1:%1$d,127.0.0.2:%1$d/gpuacct'"
            .formatted(port));
    Shell.Running server = serve("0");
    Feed feed = new Feed(folder.resolve("0"));
    feed.job(new JobFacts(job, "train", JobState.RUNNING, startMs, null), List.of("g1"), 0);
    IntConsumer send =
        part ->
            feed.samples(
                "g1",
                GPUS,
                startMs + part * 4_000_000L,
                startMs + (part + 1) * 4_000_000L,
                (_, _) -> 500);
    IntConsumer assertSamples =
        parts -> assertThat(in("0", "export samples").ok().lines()).hasSize(1 + GPUS * 400 * parts);
    send.accept(0);
    Shell.eventually(() -> assertThat(server.err()).contains("make it with CREATE KEYSPACE"));
    try (CqlSession admin =
        CqlSession.builder()
            .addContactPoint(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
            .withLocalDatacenter("datacenter1")
            .build()) {
      admin.execute(
          SimpleStatement.newInstance(
                  "CREATE KEYSPACE gpuacct WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}")
              .setTimeout(Shell.PATIENCE));
    }
    awaitMoved();

    nodes.getFirst().process().destroyForcibly();
    assertSamples.accept(1);
    send.accept(1);
    awaitMoved();
    assertSamples.accept(2);

    nodes.get(1).process().destroyForcibly().onExit().join();
    send.accept(2);
    assertThat(in("0", "jobs").ok()).as("totals need no samples").contains("50.0%");
    assertThat(in("0", "export samples").err()).contains("its log says why");
    assertThat(server.err()).contains("of Cassandra cannot be used");

    // It missed what was moved while it was down.
    nodes.set(0, start.apply(1));
    awaitMoved();
    assertSamples.accept(3);
    assertThat(in("0", "backup all.bak").err()).contains("saved 1 job");
    Shell.write(folder.resolve("1/gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    in("1", "backup --restore all.bak").ok();
    serve("1");
    assertThat(in("1", "export samples").ok()).isEqualTo(in("0", "export samples").ok());
    assertThat(server.err()).doesNotContain("WARNING", "\tat ");
  }

  private void awaitMoved() {
    try (Database database = Database.open(Engine.of(folder.resolve("0/server"), null))) {
      Shell.eventually(
          () ->
              assertThat(database.<Boolean>read(tables -> tables.moved().unmoved().isEmpty()))
                  .isTrue());
    }
  }
}
