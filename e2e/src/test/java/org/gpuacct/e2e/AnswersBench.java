package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Run by {@code ./bench answers}, and not among the tests. */
class AnswersBench {
  private static final int NODES = Integer.getInteger("gpus", 10_000) / Workload.GPUS;
  private static final int TASKS = 100_000;

  @TempDir Path folder;
  @AutoClose private Shell shell;

  @BeforeEach
  void serve() throws IOException {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    shell = new Shell(folder);
    shell.environment.put("GPUACCT_SERVER_JVM", System.getProperty("server_jvm", ""));
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
  }

  @Test
  void aLargeClusterThatIsLive() {
    ServerClient client = new ServerClient(new LocalEndpoint(folder.resolve("server.sock")));
    List<Workload> nodes =
        IntStream.range(0, NODES)
            .mapToObj(n -> new Workload(n, Clocks.SYSTEM.wallMs() - 30 * Feed.STEP_MS))
            .toList();
    Runnable catchUp =
        () -> {
          while (nodes.getLast().nowMs + Feed.STEP_MS < Clocks.SYSTEM.wallMs()) {
            nodes.stream()
                .gather(
                    Gatherers.mapConcurrent(
                        64, node -> client.send(Route.post("ingest/batches"), node.shipment(1))))
                .forEach(_ -> {});
          }
        };
    time("/cluster", 300, catchUp);
    assertThat(Shell.read(folder.resolve("answer")))
        .contains("tile busy")
        .doesNotContain("GPU 0: silent");
    time("/metrics", 500, catchUp);
    assertThat(Shell.read(folder.resolve("answer")))
        .contains("gpuacct_job_utilization_ratio", "gpuacct_gpu_utilization_ratio");
  }

  @Test
  void anIdleArrayThatWasJustImported() throws IOException {
    long endS = Clocks.SYSTEM.wallMs() / 1000 - 86_400;
    Shell.write(
        folder.resolve("history.txt"),
        IntStream.range(0, TASKS).mapToObj(i -> ad(i, endS - i)).collect(Collectors.joining("\n")));
    long startMs = Clocks.SYSTEM.monotonicMs();
    Shell.Running running =
        shell.start(
            List.of(Shell.GPUACCT), "import", "htcondor", "history.txt", "--cluster", "bench");
    running.process().onExit().join();
    running.finish().ok();
    System.out.printf(
        "bench: the import of %d idle tasks takes %d s%n",
        TASKS, (Clocks.SYSTEM.monotonicMs() - startMs) / 1000);
    System.out.printf(
        "bench: %5d ms (target 300), the first waste after it%n", ms("/api/v1/waste"));
    time("/api/v1/waste?by=job", 100, () -> {});
    assertThat(Shell.read(folder.resolve("answer"))).containsPattern("\"idle_gpu_seconds\": ?594");
  }

  /** The median of 11, after as many that do not count. */
  private void time(String path, int targetMs, Runnable beforeEach) {
    long medianMs =
        LongStream.range(0, 22)
            .map(
                _ -> {
                  beforeEach.run();
                  return ms(path);
                })
            .boxed()
            .toList()
            .stream()
            .skip(11)
            .sorted()
            .toList()
            .get(5);
    System.out.printf(
        "bench: %5d ms (target %d), %d KB, %s%n",
        medianMs, targetMs, folder.resolve("answer").toFile().length() / 1000, path);
  }

  private long ms(String path) {
    return Math.round(
        1000
            * Double.parseDouble(
                shell
                    .bash(
                        "curl -sSf -o answer -w '%{time_total}' --unix-socket server.sock 'http://localhost"
                            + path
                            + "'")
                    .ok()));
  }

  private static String ad(int task, long endS) {
    return
"""
ClusterId = 7
ProcId = %d
Owner = "alice"
JobStatus = 4
ExitCode = 0
JobCurrentStartDate = %d
CompletionDate = %d
EnteredCurrentStatus = %3$d
LastRemoteHost = "slot1@g%4$d"
RequestGPUs = 1
GPUsAverageUsage = 0.01
"""
        .formatted(task, endS - 600, endS, task % 200);
  }
}
