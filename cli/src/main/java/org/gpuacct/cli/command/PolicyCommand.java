package org.gpuacct.cli.command;

import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.view.PolicyView;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.report.PolicyReport;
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
  @Mixin WhoseOptions whose = new WhoseOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "At most N jobs and N lines of the log (default: 20).")
  int limit = 20;

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {

    QueryString parameters = whose.parameters().with("limit", LimitCheck.of(limit));
    try {
      Terminal.OUT.print(
          PolicyView.render(
              ServerApi.connect().object(Route.POLICY, parameters, PolicyReport.class),
              output.format));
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
