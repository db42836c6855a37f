package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Page;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.server.store.Database;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Run by {@code ./bench web}, and not among the tests. */
class WebBench {
  private static final int NODES = 64;
  private static final int RUNS = 11;

  /** Until the frame after the fourth chart is painted, from the start of the navigation. */
  private static final String DRAWN_MS =
      """
      new Promise(done => {
        const look = () => requestAnimationFrame(
          document.querySelectorAll('.uplot').length === 4 ? () => setTimeout(() => done(performance.now())) : look);
        look();
      })
      """;

  @TempDir Path folder;

  @Test
  void aWeekOn512Gpus() {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    try (Shell shell = new Shell(folder);
        Chromium chromium = new Chromium()) {
      Shell.Running server = serve(shell);
      feed(new Feed(folder));
      server.process().destroy();
      server.finish();
      serve(shell);
      for (String job : List.of("1", "2")) {
        List<Long> timesMs = new ArrayList<>();
        for (int run = 0; run < RUNS; run++) {
          String link = shell.gpuacct("web", job).ok().strip();
          Page page = chromium.window();
          page.navigate(link);
          timesMs.add(Math.round(((Number) page.evaluate(DRAWN_MS)).doubleValue()));
          assertThat(page.locator(".verdict h2").innerText()).contains("512 GPUs");
          chromium.closeWindows();
        }
        System.out.printf(
            "bench: %s job: median %d ms (target 1000); in turn %s%n",
            job.equals("1") ? "ended" : "running",
            timesMs.stream().sorted().toList().get(RUNS / 2),
            timesMs);
      }
      assertThat(chromium.complaints).isEmpty();
    }
  }

  private static Shell.Running serve(Shell shell) {
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    return server;
  }

  /** Two jobs of a week each. The last half hour comes sample by sample, as a live node's does. */
  private void feed(Feed feed) {
    long weekMs = 168 * Feed.HOUR_MS;
    long sealedMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS - Feed.HOUR_MS / 2;
    long startMs = sealedMs - 2 * weekMs;
    List<String> nodes = IntStream.range(0, NODES).mapToObj("gpu%02d"::formatted).toList();
    SplittableRandom random = new SplittableRandom(1);
    Feed.Load training = (_, ms) -> (ms / 60_000 % 45 == 0 ? 50 : 880) + random.nextInt(110);
    feed.job(
        new JobFacts(
            Feed.attempt("1", 0, "alice", "physics", 8 * NODES),
            "train",
            JobState.COMPLETED,
            startMs,
            startMs + weekMs),
        nodes,
        0);
    feed.job(
        new JobFacts(
            Feed.attempt("2", 0, "alice", "physics", 8 * NODES),
            "train",
            JobState.RUNNING,
            startMs + weekMs,
            null),
        nodes,
        0);
    for (String node : nodes) {
      for (long ms = startMs; ms < sealedMs; ms += weekMs / 7) {
        feed.samples(node, 8, ms, ms + weekMs / 7, training);
      }
    }
    try (Database database = Database.open(folder.resolve("server"))) {
      await()
          .atMost(Duration.ofMinutes(10))
          .pollInterval(Duration.ofSeconds(1))
          .until(
              () -> database.read(tables -> tables.chunks().gpusToSeal(Long.MAX_VALUE).isEmpty()));
    }
    for (long ms = sealedMs; ms + Feed.STEP_MS < Clocks.SYSTEM.wallMs(); ms += Feed.STEP_MS) {
      for (String node : nodes) {
        feed.samples(node, 8, ms, ms + Feed.STEP_MS, training);
      }
    }
  }
}
