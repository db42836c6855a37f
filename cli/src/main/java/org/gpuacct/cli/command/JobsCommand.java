package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.JobState;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.server.query.Jobs;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "jobs",
    description = "List my GPU jobs, newest first. Root sees everyone's.",
    sortOptions = false,
    footer = "%nExample: gpuacct jobs --since 7d --state completed,failed")
final class JobsCommand implements Callable<Integer> {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Moment.class,
      description =
          "Only jobs that ran after TIME: 2026-03-01, \"2026-03-01 14:30\", yesterday, or a span back from now such as 7d.")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = Moment.class,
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
      names = "--user",
      paramLabel = "NAME",
      description = "Of the jobs that I may see, only this user's.")
  @Nullable String user;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "At most N jobs (default: 100; up to " + Jobs.MAX_LISTED + ").")
  int limit = 100;

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {
    if (limit < 1 || limit > Jobs.MAX_LISTED) {
      throw new WrongCall("--limit must be 1 to " + Jobs.MAX_LISTED);
    }
    if (since != null && until != null && !since.isBefore(until)) {
      throw new WrongCall("--since must lie before --until");
    }
    List<JobReport> jobs =
        new ServerApi(Config.load().socket())
            .list(new ServerApi.Filter(since, until, states, user), limit);
    if (!jobs.isEmpty() || output.format != Format.TABLE) {
      Terminal.OUT.print(JobList.render(jobs, output.format));
    }
    if (jobs.isEmpty()) {
      Log.say("no GPU jobs were found");
    } else if (jobs.size() == limit) {
      Log.say("these are the newest " + limit + "; --limit or --until shows more");
    }
    return 0;
  }

  static final class StateName implements ITypeConverter<JobState>, Iterable<String> {
    @Override
    public JobState convert(String word) {
      return JobState.of(word.strip())
          .orElseThrow(
              () ->
                  new TypeConversionException(
                      "'" + word + "' is none of " + String.join(", ", this)));
    }

    @Override
    public Iterator<String> iterator() {
      return Stream.of(JobState.values()).map(JobState::word).iterator();
    }
  }
}
