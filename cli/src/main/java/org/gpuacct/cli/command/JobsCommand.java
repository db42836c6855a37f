package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.host.Log;
import org.gpuacct.model.JobState;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.QueryString;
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
  /** Their findings take a while, so they come a part at a time. */
  private static final int JOBS_PER_PAGE = 500;

  enum Sort {
    START,
    NAME,
    USER,
    GPUS,
    UTILIZATION,
    IDLE,
    MEMORY
  }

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

  @Option(
      names = "--name",
      paramLabel = "PATTERN",
      description = "Only jobs with this name, in which * stands for any text. Put it in quotes.")
  @Nullable String name;

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Only jobs that held a GPU on this node.")
  @Nullable String node;

  @Option(
      names = "--sort",
      paramLabel = "KEY",
      converter = SortName.class,
      completionCandidates = SortName.class,
      description =
          "One of ${COMPLETION-CANDIDATES}. The newest, the least busy or the largest comes first. Names sort from A to Z.")
  Sort sort = Sort.START;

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
    List<JobReport> jobs = fetch(LimitCheck.of(limit));
    if (!jobs.isEmpty() || output.format != Format.TABLE) {
      print(JobList.render(jobs, output.format, width()));
    }
    if (jobs.isEmpty()) {
      Log.say("no GPU jobs were found");
    } else if (jobs.size() == limit) {
      Log.say(
          "these are the "
              + (sort == Sort.START ? "newest " : "first ")
              + limit
              + "; --limit or --until shows more");
    }
    return 0;
  }

  private List<JobReport> fetch(int most) {
    QueryString query =
        filter
            .parameters()
            .with("since_ms", since)
            .with("until_ms", until)
            .with("state", states)
            .with("name", name)
            .with("node", node)
            .with("sort", sort)
            .with(
                "order",
                sort == Sort.NAME || sort == Sort.USER || sort == Sort.UTILIZATION ? "asc" : "desc")
            .with("findings", output.format != Format.TABLE);
    ServerApi server = server();
    List<JobReport> jobs = new ArrayList<>();
    for (boolean isFull = true; isFull && jobs.size() < most; ) {
      int wanted = Math.min(JOBS_PER_PAGE, most - jobs.size());
      List<JobReport> page =
          server.jobs(
              Route.get("jobs"),
              query
                  .with("limit", wanted)
                  .with("after", jobs.isEmpty() ? null : jobs.getLast().recordId()));
      jobs.addAll(page);
      isFull = page.size() == wanted;
    }
    return jobs;
  }

  static final class SortName extends EnumConverter<Sort> {
    SortName() {
      super(Sort.class);
    }
  }

  static final class StateName extends EnumConverter<JobState> {
    StateName() {
      super(JobState.class);
    }
  }
}
