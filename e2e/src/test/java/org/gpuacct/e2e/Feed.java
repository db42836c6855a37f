package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.server.store.ChunkTable;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;

/** Tells a real server of jobs and samples, through the routes that agents and stewards use. */
final class Feed {
  static final String CLUSTER = "test";
  static final long STEP_MS = 10_000;
  static final long HOUR_MS = 3_600_000;

  /** A GPU's utilization in permille at a time; below 0 for no reading. */
  interface Load {
    long at(int gpu, long timeMs);
  }

  private final ServerClient server;
  private long sequence;

  Feed(Path home) {
    server = new ServerClient(new LocalEndpoint(home.resolve("server.sock")));
  }

  static Gpu gpu(String node, int index) {
    return new Gpu(
        Gpu.SIMULATED_UUID_PREFIX + node + "-" + index, "Simulated GPU 80GB", index, null);
  }

  static Attempt attempt(String id, int run, String user, String account, int gpus) {
    return new Attempt(
        new AttemptKey(CLUSTER, id, run, 1L),
        id,
        id.contains("_") ? id.split("_", -1)[0] : null,
        user,
        account,
        "gpu",
        gpus,
        1);
  }

  /** It has the same GPUs on each node. */
  void job(JobFacts job, List<String> nodes, int firstGpu) {
    for (String node : nodes) {
      send(
          node,
          Batch.ofAllocations(
              IntStream.range(firstGpu, firstGpu + job.attempt().gpuCount() / nodes.size())
                  .mapToObj(
                      index ->
                          new Allocation(
                              job.attempt(),
                              node,
                              String.valueOf(index),
                              gpu(node, index),
                              job.startMs(),
                              job.startMs(),
                              job.endMs(),
                              job.endMs() != null,
                              Portion.WHOLE))
                  .toList()));
    }
    survey(job);
  }

  void survey(JobFacts... jobs) {
    server.send(
        Route.post("ingest/survey"), new Survey(CLUSTER, List.of(jobs), List.of()).encode());
  }

  void steps(Phase... steps) {
    server.send(
        Route.post("ingest/survey"),
        new Survey(CLUSTER, List.of(), List.of(), List.of(steps)).encode());
  }

  void samples(String node, int gpus, long fromMs, long toMs, Load load) {
    List<Batch.Series> series = new ArrayList<>();
    for (int index = 0; index < gpus; index++) {
      List<Sample> samples = new ArrayList<>();
      for (long ms = fromMs; ms < toMs; ms += STEP_MS) {
        long permille = load.at(index, ms);
        if (permille >= 0) {
          samples.add(
              Sample.over(ms, ms + STEP_MS)
                  .set(Metric.UTILIZATION_PERMILLE, permille)
                  .set(Metric.BANDWIDTH_PERMILLE, permille / 2)
                  .set(Metric.MEMORY_USED_BYTES, permille == 0 ? 0 : (50L + index) << 30)
                  .set(Metric.MEMORY_TOTAL_BYTES, 80L << 30)
                  .set(Metric.TEMPERATURE_CELSIUS, 35 + permille / 25)
                  .set(Metric.ENERGY_MILLIJOULES, (70 + permille * 6 / 10) * STEP_MS)
                  .build());
        }
      }
      series.add(new Batch.Series(gpu(node, index), samples));
    }
    send(node, Batch.ofSamples(series, List.of()));
  }

  /** Starts a server on the first core, and moves this JVM to the second. */
  static Shell.Running serverOnOwnCore(Shell shell) {
    shell.environment.put("GPUACCT_SERVER_JVM", System.getProperty("server_jvm", "-Xmx512m"));
    Shell.Running server = shell.start(List.of("taskset", "-c", "0", Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    // It fails where a thread ends meanwhile.
    Shell.eventually(() -> shell.bash("taskset -apc 1 " + ProcessHandle.current().pid()).ok());
    return server;
  }

  /** Waits until a server on SQLite has sealed its chunks, and summed what ended before a time. */
  static void awaitTidied(Path home, long beforeMs) {
    try (Database database = Database.open(Engine.of(home.resolve("server"), null))) {
      await()
          .atMost(Duration.ofMinutes(20))
          .pollInterval(Duration.ofSeconds(1))
          .until(
              () ->
                  database.read(
                      tables ->
                          tables
                                  .chunks()
                                  .due(tables.nodes().heardSince(0), beforeMs + HOUR_MS)
                                  .stream()
                                  .noneMatch(ChunkTable.Due::isOld)
                              && tables.search().toRollUp(beforeMs, 1).isEmpty()));
    }
  }

  synchronized void send(String node, Batch batch) {
    server.send(
        Route.post("ingest/batches"),
        new Shipment(
                node,
                CLUSTER,
                STEP_MS,
                Clocks.SYSTEM.wallMs(),
                List.of(batch.keyed("feed", sequence++).encode()),
                new Shipment.Backlog(1 << 20, 256 << 20, 200_000))
            .encode());
  }
}
