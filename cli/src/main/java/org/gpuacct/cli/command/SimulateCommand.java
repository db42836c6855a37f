package org.gpuacct.cli.command;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.gpuacct.cli.view.ReplayView;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Replay;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "simulate",
    description =
        "For staff: replay the rules, or one to try out, over stored history. It changes nothing.",
    sortOptions = false,
    footer = "%nExample: gpuacct policy simulate --since 30d --window 2h")
final class SimulateCommand extends BaseCommand {
  @Option(
      names = "--rule",
      paramLabel = "NAME",
      description = "Only this one of the server's rules.")
  @Nullable String rule;

  @Option(
      names = "--window",
      paramLabel = "SPAN",
      converter = DurationConverter.class,
      description = "Instead, try a rule that holds jobs after this long.")
  @Nullable Duration window;

  @Option(
      names = "--below-pct",
      paramLabel = "N",
      description = "The utilization below which a GPU is idle, in percent (default: 1).")
  @Nullable String belowPct;

  @Option(
      names = "--idle-gpus",
      paramLabel = "N",
      description = "How many GPUs must be idle (default: all).")
  @Nullable Integer idleGpus;

  @Option(
      names = "--grace",
      paramLabel = "SPAN",
      converter = DurationConverter.class,
      description = "The time at a job's start that does not count.")
  @Nullable Duration grace;

  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin JobFilterOptions filter = new JobFilterOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    if (window == null ? belowPct != null || idleGpus != null || grace != null : rule != null) {
      throw new UsageError("give either --rule, or --window with the flags of the rule to try");
    }
    QueryString parameters =
        period
            .addTo(filter.parameters())
            .with("rule", rule)
            .with("below_pct", belowPct)
            .with("idle_gpus", idleGpus)
            .with("window_ms", window == null ? null : Long.valueOf(window.toMillis()))
            .with("grace_ms", grace == null ? null : Long.valueOf(grace.toMillis()));
    ServerApi server = server();
    List<Replay> pages = new ArrayList<>();
    for (Long after = 0L; after != null; after = pages.getLast().next()) {
      pages.add(
          server.object(
              Route.get("policy/simulate"), parameters.with("after", after), Replay.class));
    }
    Replay whole =
        new Replay(
            pages.getFirst().rules(),
            pages.stream().mapToInt(Replay::jobs).sum(),
            pages.stream().mapToInt(Replay::jobsWithoutSamples).sum(),
            pages.stream()
                .flatMap(page -> page.hits().stream())
                .sorted(Comparator.comparing(Replay.Hit::time))
                .toList(),
            pages.stream().anyMatch(Replay::simulated),
            null);
    print(new ReplayView(width()).render(whole, output.format));
    return 0;
  }
}
