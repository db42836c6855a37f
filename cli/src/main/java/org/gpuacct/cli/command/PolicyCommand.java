package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import org.gpuacct.cli.view.PolicyView;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.output.Format;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "policy",
    description = "Show the rules for idle jobs, the jobs at risk and the audit log.",
    sortOptions = false,
    subcommands = {
      SnoozeCommand.class,
      PolicyReportCommand.class,
      SimulateCommand.class,
      ExemptCommand.class,
      PolicyCommand.Unexempt.class,
      PolicyCommand.Pause.class,
      PolicyCommand.Resume.class
    },
    footer = "%nExample: gpuacct policy snooze 1234 2h --reason \"loading data\"")
final class PolicyCommand extends BaseCommand {
  private static final int TABLE_ROWS = 20;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "Only the log from this time on.")
  @Nullable Instant since;

  @Option(names = "--job", paramLabel = "ID", description = "Only this job, or this array's tasks.")
  @Nullable String job;

  @Mixin JobFilterOptions filter = new JobFilterOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description =
          "At most N jobs and N lines of the log (default: 20; in CSV and JSON, "
              + Limits.MAX_LISTED
              + ").")
  @Nullable Integer limit;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {

    int most =
        LimitCheck.of(
            requireNonNullElse(
                limit,
                output.format == Format.TABLE && since == null && job == null
                    ? TABLE_ROWS
                    : Limits.MAX_LISTED));
    try {
      PolicyReport policy =
          server()
              .object(
                  Route.get("policy"),
                  filter.parameters().with("since_ms", since).with("job", job).with("limit", most),
                  PolicyReport.class);
      print(new PolicyView(width()).render(policy, output.format));
      LimitCheck.sayIfCut(policy.log().size(), policy.logCount(), "lines of the log, the newest");
      if (output.format != Format.CSV) {
        LimitCheck.sayIfCut(policy.atRisk().size(), policy.atRiskCount(), "jobs at risk");
        LimitCheck.sayIfCut(
            policy.deliveries().size(), policy.deliveryCount(), "messages that were not delivered");
      }
    } catch (Failure e) {
      config().checkRules(); // A wrong rule may be why no server runs.
      throw e;
    }
    config().checkRules(); // The server may not have read the file yet.
    return 0;
  }

  @Command(
      name = "unexempt",
      description = "For admins: end an exemption or a snooze.",
      footer = "%nExample: gpuacct policy unexempt 3")
  static final class Unexempt extends BaseCommand {
    @Parameters(paramLabel = "NUMBER", description = "Its number, as `gpuacct policy` lists it.")
    long id;

    @Override
    int call() {
      server().tell(Route.post("policy/unexempt"), QueryString.NONE.with("id", id));
      return 0;
    }
  }

  @Command(
      name = "pause",
      description = "For admins: stop all warnings and actions at once.",
      footer = "%nExample: gpuacct policy pause")
  static final class Pause extends BaseCommand {
    @Override
    int call() {
      server().tell(Route.post("policy/pause"), QueryString.NONE);
      return 0;
    }
  }

  @Command(
      name = "resume",
      description =
          "For admins: let the policy act again after a pause, or after it reached its hourly limit.",
      footer = "%nExample: gpuacct policy resume")
  static final class Resume extends BaseCommand {
    @Override
    int call() {
      server().tell(Route.post("policy/resume"), QueryString.NONE);
      return 0;
    }
  }
}
