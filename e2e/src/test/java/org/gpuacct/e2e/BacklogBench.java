package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.gpuacct.agent.spool.Shipper;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Shipment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Run by {@code ./bench backlog}, and not among the tests: every node comes back with an hour in
 * its spool, and goes on live once that is shipped. The server has the first core to itself.
 */
class BacklogBench {
  private static final int NODES = Integer.getInteger("gpus", 100_000) / Workload.GPUS;
  private static final int SEGMENT_BYTES = 256 << 10;

  @TempDir Path folder;

  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(256);
  private final CountDownLatch behind = new CountDownLatch(NODES);
  private final Queue<Long> liveMs = new ConcurrentLinkedQueue<>();
  private final Queue<RuntimeException> faults = new ConcurrentLinkedQueue<>();
  private ServerClient client;

  /** It ships as an agent does. */
  private final class Node {
    final Workload work;
    final Deque<byte[]> spool = new ArrayDeque<>();
    boolean isLive;

    Node(int number) {
      work =
          new Workload(
              number, Clocks.SYSTEM.wallMs() - Feed.HOUR_MS + number * Feed.STEP_MS / NODES);
      sample();
    }

    void sample() {
      while (work.nowMs + Feed.STEP_MS <= Clocks.SYSTEM.wallMs()) {
        spool.addAll(work.advance(1, (_, _, _, _) -> {}));
      }
    }

    void turn() {
      sample();
      long dueMs = work.nowMs;
      try {
        while (!spool.isEmpty()) {
          ship();
        }
      } catch (RuntimeException e) {
        if (!(e instanceof HttpRefusal refusal && refusal.status() == HttpRefusal.TOO_MANY)) {
          faults.add(e);
        }
        after(ThreadLocalRandom.current().nextLong(Shipper.LONGEST_BACK_OFF_MS));
        return;
      }
      if (isLive) {
        liveMs.add(Clocks.SYSTEM.wallMs() - dueMs);
      } else {
        isLive = true;
        behind.countDown();
      }
      after(work.nowMs + Feed.STEP_MS - Clocks.SYSTEM.wallMs());
    }

    void ship() {
      AtomicLong bytes = new AtomicLong();
      List<byte[]> batches =
          spool.stream().takeWhile(batch -> bytes.getAndAdd(batch.length) < SEGMENT_BYTES).toList();
      client.send(
          Route.post("ingest/batches"),
          new Shipment(work.node, Feed.CLUSTER, Feed.STEP_MS, Clocks.SYSTEM.wallMs(), batches)
              .encode());
      batches.forEach(_ -> spool.removeFirst());
    }

    void after(long ms) {
      Future<?> _ = threads.schedule(this::turn, ms, TimeUnit.MILLISECONDS);
    }
  }

  @Test
  void everyNodeHasAnHourToShip() throws Exception {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    List<Node> nodes = IntStream.range(0, NODES).parallel().mapToObj(Node::new).toList();
    try (Shell shell = new Shell(folder)) {
      Shell.Running server = Feed.serverOnOwnCore(shell);
      client = new ServerClient(new LocalEndpoint(folder.resolve("server.sock")));

      long startMs = Clocks.SYSTEM.monotonicMs();
      nodes.forEach(node -> node.after(ThreadLocalRandom.current().nextLong(Feed.STEP_MS)));
      assertThat(behind.await(1, TimeUnit.HOURS)).isTrue();
      long seconds = (Clocks.SYSTEM.monotonicMs() - startMs) / 1000;
      List<Long> sorted = liveMs.stream().sorted().toList();
      System.out.printf(
          "bench: an hour of %d GPUs taken in after %d s and %d s of CPU; live samples meanwhile: median %d ms, 99th percentile %d ms; %d failed requests; %s%n",
          NODES * Workload.GPUS,
          seconds,
          server.process().info().totalCpuDuration().orElseThrow().toSeconds(),
          sorted.get(sorted.size() / 2),
          sorted.get(sorted.size() * 99 / 100),
          faults.size(),
          shell
              .bash("grep VmHWM /proc/" + server.process().pid() + "/status | tr -s '\t ' ' '")
              .ok()
              .strip());
      assertThat(server.err()).doesNotContain("failed", "OutOfMemory");
    } finally {
      threads.shutdownNow();
    }
  }
}
