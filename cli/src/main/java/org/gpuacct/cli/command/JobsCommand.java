package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.host.Log;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.output.Format;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "jobs",
    description = "List the GPU jobs that I may see, newest first.",
    sortOptions = false,
    footer = "%nExample: gpuacct jobs --since 7d --state completed,failed")
final class JobsCommand extends BaseCommand {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description =
          "Only jobs that ran after TIME: 2026-03-01, \"2026-03-01 14:30\", yesterday, or a span back from now such as 7d.")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "Only jobs that started before TIME.")
  @Nullable Instant until;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      split = ",",
      converter = StateName.class,
      completionCandidates = StateName.class,
      description = "Only jobs in one of these states: ${COMPLETION-CANDIDATES}.")
  List<JobState> states = new ArrayList<>();

  @Mixin JobFilterOptions filter = new JobFilterOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "At most N jobs (default: 100; up to " + Limits.MAX_LISTED + ").")
  int limit = 100;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    if (since != null && until != null && !since.isBefore(until)) {
      throw new UsageError("--since must lie before --until");
    }
    List<JobReport> jobs =
        server()
            .jobs(
                Route.get("jobs"),
                filter
                    .parameters()
                    .with("since_ms", since)
                    .with("until_ms", until)
                    .with("state", states)
                    .with("limit", LimitCheck.of(limit)));
    if (!jobs.isEmpty() || output.format != Format.TABLE) {
      print(JobList.render(jobs, output.format, width()));
    }
    if (jobs.isEmpty()) {
      Log.say("no GPU jobs were found");
    } else if (jobs.size() == limit) {
      Log.say("these are the newest " + limit + "; --limit or --until shows more");
    }
    return 0;
  }

  static final class StateName extends EnumConverter<JobState> {
    StateName() {
      super(JobState.class);
    }
  }
}
