package org.gpuacct.cli.command;

import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.PeriodView;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.AccountReport;
import org.gpuacct.core.report.Ranking;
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
final class AccountCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "NAME",
      arity = "0..1",
      description = "The account. With none, list those that I manage.")
  @Nullable String name;

  @Option(names = "--records", description = "List the jobs too; in CSV, instead of the members.")
  boolean records;

  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin ClusterOption cluster = new ClusterOption();
  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {
    QueryString parameters = period.addTo(cluster.parameters());
    if (name == null) {
      listAccounts(parameters);
      return 0;
    }
    AccountReport report =
        ServerApi.connect()
            .object(
                Route.ACCOUNT,
                parameters.with("name", name.strip()).with("records", records),
                AccountReport.class);
    Terminal.OUT.print(PeriodView.account(report, records, output.format));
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
      throw new WrongCall("--records needs an account's NAME");
    }
    Ranking accounts = ServerApi.connect().object(Route.ACCOUNTS, parameters, Ranking.class);
    if (accounts.rows().isEmpty() && output.format == Format.TABLE) {
      Log.say("you manage no account; `gpuacct waste` sums up your own jobs");
    } else {
      Terminal.OUT.print(PeriodView.accounts(accounts, output.format));
    }
  }
}
