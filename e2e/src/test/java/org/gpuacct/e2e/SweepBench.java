package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Portion;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Batch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Run by {@code ./bench sweep}, and not among the tests. */
class SweepBench {
  private static final int TASKS = 10_000;
  private static final int NODES = 25;
  private static final int GPUS = 8;
  private static final long TASK_MS = 600_000;

  @TempDir Path folder;

  @Test
  void tenThousandTasks() {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    try (Shell shell = new Shell(folder)) {
      shell.environment.remove("GPUACCT_SERVER_JVM");
      Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
      Shell.eventually(() -> assertThat(server.err()).contains("is running"));
      load(new Feed(folder));
      Feed.awaitTidied(folder, Clocks.SYSTEM.wallMs() - 2 * Feed.HOUR_MS);
      assertThat(shell.gpuacct("sweep", "5").ok()).startsWith(TASKS + " tasks");
      System.out.println("bench: median and highest of 11, in ms (target 1000)");
      ServerClient client = new ServerClient(new LocalEndpoint(folder.resolve("server.sock")));
      time("/api/v1/sweep", () -> client.call(Route.get("sweep"), QueryString.NONE.with("id", 5)));
      for (String command :
          List.of("sweep 5", "sweep 5 --format json", "sweep --name lr-*", "fit 5")) {
        time(
            "gpuacct " + command,
            () ->
                assertThat(
                        shell
                            .start(List.of(Shell.GPUACCT), command.split(" "))
                            .process()
                            .onExit()
                            .join()
                            .exitValue())
                    .isZero());
      }
    }
  }

  /** Every tenth GPU stays idle. */
  private static void load(Feed feed) {
    int rounds = TASKS / NODES / GPUS;
    long startMs = (Clocks.SYSTEM.wallMs() - 24 * Feed.HOUR_MS) / TASK_MS * TASK_MS;
    for (int n = 0; n < NODES; n++) {
      String node = "n" + n;
      int first = n * GPUS;
      feed.samples(
          node,
          GPUS,
          startMs,
          startMs + rounds * TASK_MS,
          (gpu, ms) -> (first + gpu) % 10 == 0 ? 0 : 100 + 4 * (first + gpu) + ms / 10_000 % 7);
      List<JobFacts> facts = new ArrayList<>();
      List<Allocation> held = new ArrayList<>();
      for (int task = 0; task < rounds * GPUS; task++) {
        long fromMs = startMs + task / GPUS * TASK_MS;
        Attempt attempt = Feed.attempt("5_" + (n * rounds * GPUS + task), 0, "alice", "physics", 1);
        facts.add(
            new JobFacts(attempt, "lr-" + task, JobState.COMPLETED, fromMs, fromMs + TASK_MS));
        held.add(
            new Allocation(
                attempt,
                node,
                String.valueOf(task % GPUS),
                Feed.gpu(node, task % GPUS),
                fromMs,
                fromMs,
                fromMs + TASK_MS,
                true,
                Portion.WHOLE));
      }
      feed.send(node, Batch.ofAllocations(held));
      feed.survey(facts.toArray(JobFacts[]::new));
    }
  }

  private static void time(String what, Runnable question) {
    List<Long> times =
        Stream.generate(
                () -> {
                  long startMs = Clocks.SYSTEM.monotonicMs();
                  question.run();
                  return Clocks.SYSTEM.monotonicMs() - startMs;
                })
            .limit(11)
            .sorted()
            .toList();
    System.out.printf("bench: %6d %6d  %s%n", times.get(5), times.getLast(), what);
  }
}
