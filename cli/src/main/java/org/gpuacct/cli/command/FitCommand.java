package org.gpuacct.cli.command;

import org.gpuacct.cli.view.SweepView;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.FitReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "fit",
    description = "Say what to ask for next time, by a job's past runs.",
    sortOptions = false,
    footer = "%nExample: gpuacct fit --name train --mine")
final class FitCommand extends BaseCommand {
  @Mixin SweepOptions jobs = new SweepOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    QueryString chosen = jobs.parameters();
    FitReport fit = server().object(Route.get("fit"), chosen, FitReport.class);
    print(
        output.format.render(
            fit, FitReport.Type.class, fit.types(), () -> SweepView.fit(fit, width())));
    return 0;
  }
}
