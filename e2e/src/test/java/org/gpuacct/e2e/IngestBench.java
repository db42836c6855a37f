package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Run by {@code ./bench ingest}, and not among the tests. The server has the first core to itself.
 */
class IngestBench {
  private static final int NODES = Integer.getInteger("gpus", 100_000) / Workload.GPUS;
  private static final long SECONDS = Long.getLong("seconds", 600);
  private static final int CONNECTIONS = 128;

  @TempDir Path folder;
  private final AtomicLong shipments = new AtomicLong();
  private final List<Long> queriesMs = new CopyOnWriteArrayList<>();
  private volatile boolean isOver;

  @Test
  void nodesSendEveryTenSecondsWhileUsersAsk() throws Exception {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    try (Shell shell = new Shell(folder);
        ExecutorService threads = Executors.newCachedThreadPool()) {
      Shell.Running server = Feed.serverOnOwnCore(shell);
      ServerClient client = new ServerClient(new LocalEndpoint(folder.resolve("server.sock")));
      // A real cluster does not start all its jobs at once, so that is done before the clock runs.
      List<Workload> nodes =
          IntStream.range(0, NODES)
              .mapToObj(n -> new Workload(n, Clocks.SYSTEM.wallMs() - Feed.STEP_MS))
              .toList();
      nodes.stream()
          .gather(Gatherers.mapConcurrent(16, node -> sendNext(client, node)))
          .forEach(_ -> {});
      long startMs = Clocks.SYSTEM.wallMs();
      IntStream.range(0, NODES)
          .forEach(n -> nodes.get(n).nowMs = startMs + n * Feed.STEP_MS / NODES);
      List<Future<?>> senders = new ArrayList<>();
      for (int i = 0; i < CONNECTIONS; i++) {
        int first = i;
        senders.add(
            threads.submit(
                () ->
                    send(
                        client,
                        IntStream.iterate(first, n -> n < NODES, n -> n + CONNECTIONS)
                            .mapToObj(nodes::get)
                            .toList())));
      }
      // The first half is spent on compiling, and on filling the store until it has to gather its
      // chunks.
      rest(SECONDS * 500);
      long before = shipments.get();
      Duration cpu = server.process().info().totalCpuDuration().orElseThrow();
      senders.add(threads.submit(() -> ask(client)));
      rest(SECONDS * 500);
      long taken = shipments.get() - before;
      cpu = server.process().info().totalCpuDuration().orElseThrow().minus(cpu);
      isOver = true;
      for (Future<?> sender : senders) {
        sender.get();
      }
      List<Long> sorted = queriesMs.stream().sorted().toList();
      System.out.printf(
          "bench: %d GPUs offered, %d taken in, on %d %% of a core; %d queries: median %d ms, 99th percentile %d ms (targets: all, and 200 ms)%n",
          NODES * Workload.GPUS,
          taken * Workload.GPUS * 20 / SECONDS,
          cpu.toMillis() / SECONDS / 5,
          sorted.size(),
          sorted.get(sorted.size() / 2),
          sorted.get(sorted.size() * 99 / 100));
      server.process().destroy();
      assertThat(server.finish().err()).doesNotContain("failed");
    }
  }

  /**
   * One sample to a request, even when it is late, since a backlog's larger requests would flatter
   * the server.
   */
  private void send(ServerClient client, List<Workload> nodes) {
    for (int turn = 0; !isOver; turn++) {
      Workload node = nodes.get(turn % nodes.size());
      rest(node.nowMs + Feed.STEP_MS - Clocks.SYSTEM.wallMs());
      sendNext(client, node);
    }
  }

  private long sendNext(ServerClient client, Workload node) {
    client.send(Route.post("ingest/batches"), node.shipment(1));
    return shipments.incrementAndGet();
  }

  /** A job's report, or a small user's list, twice a second. */
  private void ask(ServerClient client) {
    for (Random random = new Random(1); !isOver; rest(500)) {
      long startMs = Clocks.SYSTEM.monotonicMs();
      if (random.nextBoolean()) {
        client.call(
            Route.get("job"), QueryString.NONE.with("id", "n" + random.nextInt(NODES) + "x0"));
      } else {
        client.call(
            Route.get("jobs"),
            QueryString.NONE.with("user", "user" + random.nextInt(200)).with("limit", 20));
      }
      queriesMs.add(Clocks.SYSTEM.monotonicMs() - startMs);
    }
  }

  private static void rest(long ms) {
    try {
      Thread.sleep(Math.max(0, ms));
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
