package org.gpuacct.cli.command;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpuacct.app.config.TypedDurations;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.schedulers.registry.Schedulers;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "snooze",
    description =
        "Keep the rules off one of my jobs for a while, up to the site's cap. It goes on record.",
    customSynopsis = "gpuacct policy snooze [JOB] SPAN --reason TEXT [--cluster NAME]",
    sortOptions = false,
    footer = "%nExample: gpuacct policy snooze 1234 2h --reason \"loading data\"")
final class SnoozeCommand extends BaseCommand {
  /** A job's first line may run before the server has heard of the job. */
  private static final int TRIES_IN_A_JOB = 30;

  @Parameters(
      paramLabel = "[JOB] SPAN",
      arity = "1..2",
      hideParamSyntax = true,
      description = "The job, which inside a job is that one by default, and how long from now.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      required = true,
      description = "Why it needs the time.")
  String reason = "";

  @Mixin ClusterOption cluster = new ClusterOption();

  @Override
  int call() throws InterruptedException {
    long spanMs =
        TypedDurations.parseMs(words.getLast())
            .filter(ms -> ms >= 1000 && ms <= Duration.ofDays(365).toMillis())
            .orElseThrow(
                () -> new UsageError("'" + words.getLast() + "' is no span such as 90m or 2h"));
    Optional<String> own = Schedulers.currentJob(context().environment());
    String job =
        words.size() == 2
            ? words.getFirst().strip()
            : own.orElseThrow(
                () ->
                    new UsageError("outside a job, a JOB is needed, and `gpuacct top` lists them"));
    ServerApi server = server();
    for (int tries = own.equals(Optional.of(job)) ? TRIES_IN_A_JOB : 1; ; tries--) {
      try {
        server.tell(
            Route.post("policy/snooze"),
            cluster.parameters().with("id", job).with("span_ms", spanMs).with("reason", reason));
        return 0;
      } catch (HttpRefusal e) {
        if (tries == 1 || e.status() != HttpRefusal.NOT_FOUND) {
          throw e;
        }
        Thread.sleep(1000);
      }
    }
  }
}
