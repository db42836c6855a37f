package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.format.Batch;

/** A real server with something of everything, for users that every Linux has. */
final class SampleSite implements AutoCloseable {
  static final String OWNER = "daemon";
  static final String MANAGER = "bin";
  static final String STRANGER = "nobody";
  static final String HOSTILE_NAME =
      "<script>alert(1)</script><img src=x onerror=\"alert(2)\">&amp;";
  static final String SETTINGS =
      """
      server.listen = "127.0.0.1:0"
      mail.sendmail = "/bin/true"
      agent.interval = "10s"
      [[manager]]
      who = ["bin"]
      accounts = ["physics"]
      [[manager]]
      who = ["sys"]
      accounts = ["new"]
      [[policy]]
      name = "idle"
      window = "2h"
      warn = "90m"
      action = "hold"
      """;

  final Shell shell;
  final Feed feed;
  final Shell.Running server;

  /**
   * Job 7's second attempt starts here and lasts four hours, of which 20 minutes are unmeasured.
   */
  final long startMs;

  private final Path folder;
  private final ScheduledExecutorService node = Executors.newSingleThreadScheduledExecutor();
  private long fedMs;

  SampleSite(Path folder) throws IOException {
    Needs.root();
    this.folder = folder;
    Disk.setRights(folder, "rwxr-xr-x");
    shell = new Shell(folder);
    configure("");
    server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));
    feed = new Feed(folder);
    fedMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS;
    startMs = (fedMs / Feed.HOUR_MS - 8) * Feed.HOUR_MS;
    addPast();
    addPresent();
  }

  /** The keys come before the file's tables. */
  void configure(String keys) {
    Shell.write(folder.resolve("gpuacct.toml"), keys + "\n" + SETTINGS);
  }

  Shell.Result as(String user, String... arguments) {
    return shell
        .start(
            List.of(
                "setpriv", "--reuid", user, "--regid", "65534", "--clear-groups", Shell.GPUACCT),
            arguments)
        .finish();
  }

  String link(String user) {
    return as(user, "web").ok().strip();
  }

  /** An ended job with a steady load, on a node of its own. */
  void addJob(Attempt attempt, String name, long fromMs, long toMs, long permille) {
    String host = "n" + attempt.label();
    for (long ms = fromMs; ms < toMs; ms += 24 * Feed.HOUR_MS) {
      feed.samples(
          host, attempt.gpuCount(), ms, Math.min(toMs, ms + 24 * Feed.HOUR_MS), (_, _) -> permille);
    }
    feed.job(new JobFacts(attempt, name, JobState.COMPLETED, fromMs, toMs), List.of(host), 0);
  }

  private void addPast() {
    long hourMs = Feed.HOUR_MS;
    List<String> own = List.of("g01");
    feed.samples(
        "g01",
        3,
        startMs - hourMs,
        startMs + 4 * hourMs,
        (gpu, ms) ->
            ms >= startMs + 2 * hourMs && ms < startMs + 7 * hourMs / 3
                ? -1
                : gpu == 1 ? 0 : 700 + ms / 10_000 % 20 * 10);
    feed.job(
        new JobFacts(
            Feed.attempt("7", 0, OWNER, "physics", 2),
            HOSTILE_NAME,
            JobState.REQUEUED,
            startMs - hourMs,
            startMs - hourMs / 2),
        own,
        0);
    feed.job(
        new JobFacts(
            Feed.attempt("7", 1, OWNER, "physics", 2),
            HOSTILE_NAME,
            JobState.COMPLETED,
            startMs,
            startMs + 4 * hourMs),
        own,
        0);
    feed.send(
        "g01",
        Batch.ofSamples(
            List.of(),
            List.of(
                new GpuFault(
                    Feed.gpu("g01", 0),
                    startMs + 2 * hourMs,
                    GpuFault.Kind.XID,
                    79L,
                    true,
                    "Xid 79: the GPU has fallen off the bus"))));
    for (int task = 0; task < 30; task++) {
      long fromMs = startMs - hourMs + task * 60_000L;
      feed.job(
          new JobFacts(
              Feed.attempt("5_" + task, 0, OWNER, "physics", 1),
              "sweep",
              JobState.COMPLETED,
              fromMs,
              fromMs + 60_000),
          own,
          2);
    }
    List<String> large = IntStream.range(0, 25).mapToObj("big%02d"::formatted).toList();
    for (String name : large) {
      feed.samples(
          name,
          8,
          startMs,
          startMs + hourMs / 4,
          (gpu, _) -> name.equals("big12") && gpu == 4 ? 0 : 900 + gpu);
    }
    feed.job(
        new JobFacts(
            Feed.attempt("8", 0, STRANGER, "chem", 200),
            "secret-project",
            JobState.COMPLETED,
            startMs,
            startMs + hourMs / 4),
        large,
        0);
  }

  /** On the node live, GPU 0 works, 1 is held and idle, 2 is free, and 3 has stopped answering. */
  private void addPresent() {
    long fromMs = fedMs - Feed.HOUR_MS;
    feed.samples("live", 4, fromMs, fedMs, this::present);
    feed.job(
        new JobFacts(
            Feed.attempt("20", 0, OWNER, "physics", 1), "train", JobState.RUNNING, fromMs, null),
        List.of("live"),
        0);
    feed.job(
        new JobFacts(
            Feed.attempt("21", 0, OWNER, "physics", 1), "notebook", JobState.RUNNING, fromMs, null),
        List.of("live"),
        1);
    var _ =
        node.scheduleWithFixedDelay(
            () -> {
              long toMs = Clocks.SYSTEM.wallMs() / Feed.STEP_MS * Feed.STEP_MS;
              feed.samples("live", 3, fedMs, toMs, this::present);
              feed.survey();
              fedMs = toMs;
            },
            0,
            2,
            TimeUnit.SECONDS);
  }

  private long present(int gpu, long timeMs) {
    return gpu == 0 ? 880 : gpu == 3 && timeMs > fedMs - 600_000 ? -1 : 0;
  }

  @Override
  public void close() {
    node.close();
    shell.close();
  }
}
