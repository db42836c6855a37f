package org.gpuacct.app.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.config.Home;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.UnassignedUse;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.server.Server;

/**
 * The demo's example jobs on a clock that stands still, with one of each thing that the demo lacks.
 */
public final class FrozenDemo implements AutoCloseable {
  public static final Clocks CLOCKS =
      new ManualClocks(Instant.parse("2026-03-11T12:00:00Z").toEpochMilli());

  private static final long HOUR_MS = 3_600_000;
  private static final String SETTINGS =
      """
      server.listen = "127.0.0.1:0"
      mail.sendmail = "/bin/true"
      energy = {price_per_kwh = 0.25, currency = "EUR", co2_grams_per_kwh = 300}

      [[policy]]
      name = "idle"
      window = "4h"
      warn = "1h"
      action = "hold"

      [[exempt]]
      user = "dave"
      reason = "a course"

      [[price]]
      from = 2020-01-01
      per_gpu_hour = 1.25

      [[price]]
      from = 2026-03-09
      per_gpu_hour = "1.333"

      [[budget]]
      account = "physics"
      amount = 1000
      per = "quarter"
      """;

  private final Server server;
  private final ServerClient client;
  private final long nowMs = CLOCKS.wallMs();
  private long sequence;

  public FrozenDemo(Path folder) throws IOException {
    Files.writeString(Home.in(folder).configFile(), SETTINGS);
    Config config = Config.load(Home.in(folder));
    server = Server.start(config.server(), CLOCKS);
    client = new ServerClient(new LocalEndpoint(config.socket()));
    ExampleJobs examples = new ExampleJobs(nowMs);
    Timetable timetable =
        new Timetable(examples.startMs, examples.nodes, examples.jobs, examples.outage());
    client.send(Route.post("import/capacity"), timetable.pastCapacity().encode());
    for (SimulatedNode node : timetable.nodes) {
      new Playback(timetable, node, client, CLOCKS).playUntil(nowMs);
      client.send(
          Route.post("ingest/status"),
          new AgentStatus(node.name(), "0.0.0", nowMs - HOUR_MS, 8, 8, true, false).encode());
    }
    SimulatedScheduler scheduler =
        new SimulatedScheduler(timetable, timetable.nodes.getFirst(), CLOCKS);
    List<JobFacts> facts =
        new ArrayList<>(timetable.jobs().stream().map(job -> job.factsAt(nowMs)).toList());
    List<Phase> steps = scheduler.steps(facts);
    facts.add(addJobWithEveryMetric());
    addTroubles(
        facts.stream()
            .filter(job -> job.attempt().label().equals("1023"))
            .findFirst()
            .orElseThrow()
            .attempt());
    client.send(
        Route.post("ingest/survey"),
        new Survey(Timetable.CLUSTER, facts, List.of(), steps).encode());
    client.send(
        Route.post("ingest/accounts"),
        new AccountTree(Timetable.CLUSTER, List.of(), scheduler.phrases()).encode());
    client.send(
        Route.post("ingest/nodes"),
        new NodeList(
                Timetable.CLUSTER,
                Stream.of("sim01", "sim02", "sim03")
                    .map(name -> new SchedulerNode(name, "up", true, 8).in(List.of("gpu")))
                    .toList())
            .encode());
  }

  /** It has half of a card, and ran before the demo's week. */
  private JobFacts addJobWithEveryMetric() {
    long startMs = nowMs - 200 * HOUR_MS;
    long endMs = startMs + 60_000;
    Gpu gpu = SimulatedGpus.gpu("sim01", 7);
    Attempt attempt =
        new Attempt(
            new AttemptKey(Timetable.CLUSTER, "900", 0, startMs),
            "900",
            null,
            "dave",
            "chem",
            "gpu",
            1,
            1);
    List<Sample> samples = new ArrayList<>();
    for (long i = 0; i < 6; i++) {
      samples.add(
          Sample.over(startMs + i * 10_000, startMs + (i + 1) * 10_000)
              .set(Metric.UTILIZATION_PERMILLE, 101 + 70 * i)
              .set(Metric.UNMEASURED_MS, i == 1 ? 1_500L : null)
              .set(Metric.SHARE_USED_PERMILLE, 202 + 140 * i)
              .set(Metric.UNDIVIDED, i == 2 ? 1L : null)
              .set(Metric.MEMORY_USED_BYTES, (9 + i % 4) << 30)
              .set(Metric.MEMORY_TOTAL_BYTES, 80L << 30)
              .set(Metric.BANDWIDTH_PERMILLE, 33 * i)
              .set(Metric.SM_PERMILLE, i == 3 ? null : 41 * i)
              .set(Metric.TENSOR_PERMILLE, 7 * i)
              .set(Metric.VIDEO_PERMILLE, 5L)
              .set(Metric.ENERGY_MILLIJOULES, 1_234_567 + 100_001 * i)
              .set(Metric.ENERGY_ESTIMATED, Metric.FROM_CARD)
              .set(Metric.TEMPERATURE_CELSIUS, 50 + i)
              .set(Metric.POWER_LIMIT_MILLIWATTS, 700_000L)
              .set(Metric.THROTTLED, i == 4 ? 1L : null)
              .set(Metric.DROPPED_READINGS, i == 5 ? 2L : null)
              .build());
    }
    send("sim01", Batch.ofSamples(List.of(new Batch.Series(gpu, 1, samples)), List.of()));
    send(
        "sim01",
        Batch.ofAllocations(
            List.of(
                new Allocation(
                    attempt,
                    "sim01",
                    "7",
                    gpu,
                    startMs,
                    startMs,
                    endMs,
                    true,
                    new Portion(0.5, 1, 1)))));
    return new JobFacts(attempt, "=shared", JobState.COMPLETED, startMs, endMs);
  }

  private void addTroubles(Attempt running) {
    long atMs = nowMs - HOUR_MS / 2;
    send(
        "sim01",
        Batch.ofSamples(
            List.of(),
            List.of(
                new GpuFault(
                    SimulatedGpus.gpu("sim01", 1),
                    atMs,
                    GpuFault.Kind.XID,
                    31L,
                    false,
                    "Xid 31: a bad address"))));
    send(
        "sim01",
        Batch.ofReports(
            List.of(
                new UnassignedUse(
                    "sim01",
                    SimulatedGpus.gpu("sim01", 3),
                    "bob",
                    null,
                    "python",
                    atMs,
                    atMs + 90_000)),
            List.of()));
    send(
        "sim01",
        Batch.ofHosts(
            List.of(
                new HostSample(
                    running.key(),
                    "sim01",
                    nowMs,
                    new HostUsage(HOUR_MS / 2, 2 * HOUR_MS, 4, 12L << 30, false)))));
  }

  private void send(String node, Batch batch) {
    client.send(
        Route.post("ingest/batches"),
        new Shipment(
                node,
                Timetable.CLUSTER,
                60_000,
                nowMs,
                List.of(batch.keyed("frozen", sequence++).encode()))
            .encode());
  }

  @Override
  public void close() {
    server.close();
  }
}
