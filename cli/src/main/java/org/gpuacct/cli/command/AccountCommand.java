package org.gpuacct.cli.command;

import java.util.List;
import org.gpuacct.cli.view.PeriodView;
import org.gpuacct.host.Log;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.AccountReport;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.Ranking;
import org.gpuacct.reports.output.Format;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "account",
    description = "Show what each member of an account that I manage did with its GPUs.",
    sortOptions = false,
    footer = "%nExample: gpuacct account physics --since \"this month\" --records")
final class AccountCommand extends BaseCommand {
  @Parameters(
      paramLabel = "NAME",
      arity = "0..1",
      description = "The account. With none, list those that I manage.")
  @Nullable String name;

  @Option(names = "--records", description = "List the jobs too; in CSV, instead of the members.")
  boolean records;

  @Option(
      names = "--by",
      paramLabel = "TIME",
      converter = By.class,
      completionCandidates = By.class,
      description = "A row for each ${COMPLETION-CANDIDATES}.")
  Group.@Nullable By by;

  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin ClusterOption cluster = new ClusterOption();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    QueryString parameters =
        period.addTo(cluster.parameters(), by == null ? List.of() : List.of(by));
    if (name == null) {
      listAccounts(parameters);
      return 0;
    }
    AccountReport report =
        server()
            .object(
                Route.get("account"),
                parameters.with("name", name.strip()).with("records", records),
                AccountReport.class);
    print(new PeriodView(output.format, width()).account(report, records));
    if (records && report.records().size() < report.total().jobs()) {
      Log.say(
          "these are the newest "
              + report.records().size()
              + " jobs, and the totals count all; --until shows earlier ones");
    }
    return 0;
  }

  private void listAccounts(QueryString parameters) {
    if (records) {
      throw new UsageError("--records needs an account's NAME");
    }
    Ranking accounts = server().object(Route.get("accounts"), parameters, Ranking.class);
    if (accounts.rows().isEmpty() && output.format == Format.TABLE) {
      Log.say("you manage no account; `gpuacct waste` sums up your own jobs");
    } else {
      print(new PeriodView(output.format, width()).accounts(accounts));
    }
  }

  static final class By extends EnumConverter<Group.By> {
    By() {
      super(Group.By.TIMES);
    }
  }
}
