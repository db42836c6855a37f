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
import org.gpuacct.host.Clocks;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Engine;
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
  private final List<String> nodes =
      IntStream.range(0, NODES).mapToObj("gpu%02d"::formatted).toList();
  private final SplittableRandom random = new SplittableRandom(1);
  private final Feed.Load training =
      (_, ms) -> (ms / 60_000 % 45 == 0 ? 50 : 880) + random.nextInt(110);

  @Test
  void aWeekOn512Gpus() {
    Shell.write(folder.resolve("gpuacct.toml"), "server.listen = '127.0.0.1:0'");
    try (Shell shell = new Shell(folder);
        Chromium chromium = new Chromium()) {
      Shell.Running server = serve(shell);
      Feed feed = new Feed(folder);
      long fedMs = feedTwoWeeks(feed);
      server.process().destroy();
      server.finish();
      serve(shell);

      // A new server spends more time on compiling its code than on the pages.
      for (String age : List.of("new server", "warm server")) {
        measure(shell, chromium, "1", age + ", ended job");
        fedMs = feedLive(feed, fedMs);
        measure(shell, chromium, "2", age + ", running job");
      }
      assertThat(chromium.complaints).isEmpty();
    }
  }

  private static void measure(Shell shell, Chromium chromium, String job, String label) {
    List<Long> timesMs = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      Page page = chromium.window();
      page.navigate(shell.gpuacct("web", job).ok().strip());
      timesMs.add(Math.round(((Number) page.evaluate(DRAWN_MS)).doubleValue()));
      assertThat(page.locator(".verdict h2").innerText()).contains("512 GPUs");
      chromium.closeWindows();
    }
    System.out.printf(
        "bench: %s: median %d ms (target 1000); in turn %s%n",
        label, timesMs.stream().sorted().toList().get(RUNS / 2), timesMs);
  }

  private static Shell.Running serve(Shell shell) {
    shell.environment.remove("GPUACCT_SERVER_JVM");
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    return server;
  }

  /** Two jobs of a week each, up to three minutes ago. Returns that time. */
  private long feedTwoWeeks(Feed feed) {
    long weekMs = 168 * Feed.HOUR_MS;
    long sealedMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS - Feed.HOUR_MS / 2;
    long startMs = sealedMs - 2 * weekMs;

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
    try (Database database = Database.open(Engine.of(folder.resolve("server"), null))) {
      await()
          .atMost(Duration.ofMinutes(10))
          .pollInterval(Duration.ofSeconds(1))
          .until(
              () ->
                  database.read(
                      tables ->
                          tables
                              .chunks()
                              .due(tables.nodes().heardSince(0), Long.MAX_VALUE)
                              .isEmpty()));
    }
    long fedMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS - 180_000;
    nodes.forEach(node -> feed.samples(node, 8, sealedMs, fedMs, training));
    return fedMs;
  }

  /** The server gathers single samples every five or six minutes, so it has three on average. */
  private long feedLive(Feed feed, long fromMs) {
    long toMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS;
    for (long ms = fromMs; ms < toMs; ms += Feed.STEP_MS) {
      for (String node : nodes) {
        feed.samples(node, 8, ms, ms + Feed.STEP_MS, training);
      }
    }
    return toMs;
  }
}
