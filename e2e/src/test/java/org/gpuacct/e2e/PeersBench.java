package org.gpuacct.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Shipment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Run by {@code ./bench peers}, and not among the tests: the same week in gpuacct, VictoriaMetrics
 * and Prometheus.
 */
class PeersBench {
  private static final int NODES = Integer.getInteger("gpus", 128) / Workload.GPUS;
  private static final int STEPS_PER_BLOCK = 720;
  private static final long BLOCK_MS = STEPS_PER_BLOCK * Feed.STEP_MS;
  private static final int BLOCKS = 84;
  private static final List<Metric> METRICS =
      List.of(
          Metric.UTILIZATION_PERMILLE,
          Metric.BANDWIDTH_PERMILLE,
          Metric.MEMORY_USED_BYTES,
          Metric.MEMORY_TOTAL_BYTES,
          Metric.TEMPERATURE_CELSIUS,
          Metric.POWER_LIMIT_MILLIWATTS,
          Metric.ENERGY_MILLIJOULES);

  @TempDir Path folder;
  private final long endMs = (Clocks.SYSTEM.wallMs() / BLOCK_MS - 2) * BLOCK_MS;
  private final long startMs = endMs - BLOCKS * BLOCK_MS;
  private final Map<String, Integer> samplesByJob = new HashMap<>();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @Test
  void aWeek() throws Exception {
    String own = address();
    String victoria = address();
    String prometheus = address();
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '" + own + "'");
    Shell.write(folder.resolve("prometheus.yml"), "");
    try (Shell shell = new Shell(folder)) {
      shell.environment.remove("GPUACCT_SERVER_JVM");
      Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
      Shell.Running vm =
          shell.start(
              List.of(
                  "victoria-metrics",
                  "-storageDataPath=vm",
                  "-search.disableCache",
                  "-httpListenAddr=" + victoria));
      Shell.eventually(
          () -> assertThat(server.err() + vm.err()).contains("is running", "started server"));
      load(shell, victoria);
      Shell.Running prom =
          shell.start(
              List.of(
                  "prometheus",
                  "--config.file=prometheus.yml",
                  "--storage.tsdb.path=tsdb",
                  "--web.listen-address=" + prometheus));
      get("http://" + victoria + "/internal/force_flush", "");
      get("http://" + victoria + "/internal/force_merge", "");
      Shell.eventually(
          () ->
              assertThat(prom.err() + vm.err())
                  .contains(
                      "ready to receive",
                      "forced merge for partition_prefix=\"\" has been successfully finished"));
      Feed.awaitTidied(folder, endMs + 1);
      compareQueries(shell, own, List.of(victoria, prometheus));
      for (Shell.Running one : List.of(server, vm, prom)) {
        one.process().destroy();
        one.finish();
      }
      double samples = (double) NODES * Workload.GPUS * BLOCKS * STEPS_PER_BLOCK;
      System.out.printf(
          "bench: %.0f samples of %d jobs; bytes for each in gpuacct, VictoriaMetrics, Prometheus: %s (target 4)%n",
          samples,
          samplesByJob.size(),
          Stream.of("server", "vm/data vm/indexdb", "tsdb")
              .map(
                  data ->
                      "%.2f"
                          .formatted(
                              Long.parseLong(
                                      shell
                                          .bash("du -sbc " + data + " | tail -n 1 | cut -f 1")
                                          .ok()
                                          .strip())
                                  / samples))
              .toList());
    }
  }

  /** The peers get a series for each job and GPU, as from an exporter that knows the jobs. */
  private void load(Shell shell, String victoria) throws Exception {
    ServerClient client = new ServerClient(new LocalEndpoint(folder.resolve("server.sock")));
    List<Workload> nodes =
        IntStream.range(0, NODES).mapToObj(n -> new Workload(n, startMs)).toList();
    for (int block = 0; block < BLOCKS; block++) {
      Map<String, List<Sample>> series = new LinkedHashMap<>();
      for (Workload node : nodes) {
        List<byte[]> batches =
            node.advance(
                STEPS_PER_BLOCK,
                (name, gpu, job, sample) -> {
                  series
                      .computeIfAbsent(
                          "{node=\""
                              + name
                              + "\",gpu=\""
                              + gpu
                              + (job == null
                                  ? ""
                                  : "\",job_id=\"" + job.label() + "\",user=\"" + job.user())
                              + "\"}",
                          _ -> new ArrayList<>())
                      .add(sample);
                  if (job != null) {
                    samplesByJob.merge(job.label(), 1, Integer::sum);
                  }
                });
        client.send(
            Route.post("ingest/batches"),
            new Shipment(node.node, Feed.CLUSTER, Feed.STEP_MS, Clocks.SYSTEM.wallMs(), batches)
                .encode());
      }
      try (Writer out = Files.newBufferedWriter(folder.resolve("block.txt"))) {
        for (Metric metric : METRICS) {
          for (Map.Entry<String, List<Sample>> one : series.entrySet()) {
            for (Sample sample : one.getValue()) {
              out.write(
                  metric.storedName()
                      + one.getKey()
                      + " "
                      + sample.get(metric)
                      + " "
                      + sample.startMs() / 1000
                      + "\n");
            }
          }
        }
        out.write("# EOF\n");
      }
      shell
          .bash(
              "promtool tsdb create-blocks-from openmetrics -q block.txt tsdb & curl -sf -T block.txt -X POST http://"
                  + victoria
                  + "/api/v1/import/prometheus && wait $!")
          .ok();
    }
  }

  /** All three over HTTP, at the same resolution and with the same three figures. */
  private void compareQueries(Shell shell, String own, List<String> peers) {
    String token = shell.gpuacct("token", "create", "bench", "--personal").ok().strip();
    String job =
        samplesByJob.entrySet().stream()
            .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
            .skip(samplesByJob.size() / 100)
            .findFirst()
            .orElseThrow()
            .getKey();
    String api = "http://" + own + "/api/v1/";
    JsonNode report = shell.gpuacct("job", job, "--format", "json").json();
    String series = api + "series?steps=2000&record_id=" + report.path("record_id");
    JsonNode steps = JsonMapper.shared().readTree(get(series, token));
    long fromS = steps.path("since_ms").asLong() / 1000;
    long stepS = steps.path("step_ms").asLong() / 1000;
    String range =
        "query_range?start="
            + fromS
            + "&end="
            + (fromS + stepS * steps.path("steps").asLong())
            + "&step="
            + stepS
            + "&query=";
    System.out.printf(
        "bench: the series of a job of %s GPU-hours, in ms: %.1f, %s%n",
        report.path("gpu_seconds").asLong() / 3600,
        medianMs(series, token),
        peers.stream()
            .map(
                peer ->
                    "%.1f"
                        .formatted(
                            Stream.of(
                                    "avg_over_time(util",
                                    "max_over_time(mem",
                                    "avg_over_time(energy")
                                .mapToDouble(
                                    start ->
                                        medianMs(
                                            "http://"
                                                + peer
                                                + "/api/v1/"
                                                + range
                                                + URLEncoder.encode(
                                                    start
                                                        + "{job_id=\""
                                                        + job
                                                        + "\"}["
                                                        + stepS
                                                        + "s])",
                                                    UTF_8),
                                            ""))
                                .sum()))
            .toList());
    System.out.printf(
        "bench: the week's ranking of users, in ms: %.1f, %s%n",
        medianMs(api + "waste?since_ms=" + startMs + "&until_ms=" + endMs, token),
        peers.stream()
            .map(
                peer ->
                    "%.1f"
                        .formatted(
                            medianMs(
                                "http://"
                                    + peer
                                    + "/api/v1/query?time="
                                    + endMs / 1000
                                    + "&query="
                                    + URLEncoder.encode(
                                        "sum by (user) (1000 * count_over_time(util{user!=\"\"}[7d]) - sum_over_time(util{user!=\"\"}[7d]))",
                                        UTF_8),
                                "")))
            .toList());
  }

  /** After 5 s of the same question. */
  private double medianMs(String url, String token) {
    for (long untilMs = Clocks.SYSTEM.monotonicMs() + 5_000;
        Clocks.SYSTEM.monotonicMs() < untilMs; ) {
      assertThat(get(url, token)).hasSizeGreaterThan(1_000);
    }
    return DoubleStream.generate(
            () -> {
              long startNs = System.nanoTime();
              get(url, token);
              return (System.nanoTime() - startNs) / 1e6;
            })
        .limit(11)
        .sorted()
        .toArray()[5];
  }

  private String get(String url, String token) {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url));
    HttpResponse<String> answer =
        http.sendAsync(
                (token.isEmpty() ? request : request.header("Authorization", "Bearer " + token))
                    .build(),
                HttpResponse.BodyHandlers.ofString())
            .join();
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
    return answer.body();
  }

  private static String address() throws IOException {
    return "127.0.0.1:" + Shell.freePort();
  }
}
