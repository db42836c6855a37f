package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.PolicyView;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.server.query.Jobs;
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
      SimulateCommand.class,
      ExemptCommand.class,
      PolicyCommand.Unexempt.class,
      PolicyCommand.Pause.class,
      PolicyCommand.Resume.class
    },
    footer = "%nExample: gpuacct policy snooze 1234 2h --reason \"loading data\"")
final class PolicyCommand implements Callable<Integer> {
  private static final int TABLE_ROWS = 20;

  @Mixin WhoseOptions whose = new WhoseOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description =
          "At most N jobs and N lines of the log (default: 20; in CSV and JSON, "
              + Jobs.MAX_LISTED
              + ").")
  @Nullable Integer limit;

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {

    int most =
        LimitCheck.of(
            requireNonNullElse(
                limit, output.format == Format.TABLE ? TABLE_ROWS : Jobs.MAX_LISTED));
    try {
      PolicyReport policy =
          ServerApi.connect()
              .object(Route.POLICY, whose.parameters().with("limit", most), PolicyReport.class);
      Terminal.OUT.print(PolicyView.render(policy, output.format));
      LimitCheck.sayIfCut(policy.log().size(), policy.logCount(), "lines of the log, the newest");
      if (output.format != Format.CSV) {
        LimitCheck.sayIfCut(policy.atRisk().size(), policy.atRiskCount(), "jobs at risk");
        LimitCheck.sayIfCut(
            policy.deliveries().size(), policy.deliveryCount(), "messages that were not delivered");
      }
    } catch (Failure e) {
      Config.load().rules(); // A wrong rule may be why no server runs.
      throw e;
    }
    Config.load().rules(); // The server may not have read the file yet.
    return 0;
  }

  @Command(
      name = "unexempt",
      description = "For admins: end an exemption or a snooze.",
      footer = "%nExample: gpuacct policy unexempt 3")
  static final class Unexempt implements Callable<Integer> {
    @Parameters(paramLabel = "NUMBER", description = "Its number, as `gpuacct policy` lists it.")
    long id;

    @Override
    public Integer call() {
      ServerApi.connect().tell(Route.UNEXEMPT, QueryString.NONE.with("id", id));
      return 0;
    }
  }

  @Command(
      name = "pause",
      description = "For admins: stop all warnings and actions at once.",
      footer = "%nExample: gpuacct policy pause")
  static final class Pause implements Callable<Integer> {
    @Override
    public Integer call() {
      ServerApi.connect().tell(Route.PAUSE, QueryString.NONE);
      return 0;
    }
  }

  @Command(
      name = "resume",
      description = "For admins: let the policy act again after a pause or a tripped cap.",
      footer = "%nExample: gpuacct policy resume")
  static final class Resume implements Callable<Integer> {
    @Override
    public Integer call() {
      ServerApi.connect().tell(Route.RESUME, QueryString.NONE);
      return 0;
    }
  }
}
