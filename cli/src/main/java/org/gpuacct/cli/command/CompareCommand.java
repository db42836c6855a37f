package org.gpuacct.cli.command;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.plot.RunPlots;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.Comparison;
import org.gpuacct.reports.ElapsedSeries;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.Format;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "compare",
    description = "Set some jobs side by side, with their charts on one axis of elapsed time.",
    sortOptions = false,
    footer = "%nExample: gpuacct compare 1234 1240")
final class CompareCommand extends BaseCommand {
  @Parameters(
      paramLabel = "ID",
      arity = "1..*",
      description = "Up to " + ElapsedSeries.MAX_RUNS + " jobs' ids.")
  List<String> ids = new ArrayList<>();

  @Option(
      names = "--plot",
      description = "Draw the charts beside JSON or CSV too, on standard error.")
  boolean plot;

  @Mixin FormatOption output = new FormatOption();
  @Mixin ClusterOption cluster = new ClusterOption();

  @Override
  int call() {
    if (ids.size() > ElapsedSeries.MAX_RUNS) {
      throw new UsageError(
          "at most "
              + ElapsedSeries.MAX_RUNS
              + " jobs can be compared, and `gpuacct sweep` takes more");
    }
    Comparison found =
        server()
            .object(Route.get("compare"), cluster.parameters().with("id", ids), Comparison.class);
    print(
        output.format.render(
            found,
            JobReport.class,
            found.runs(),
            () ->
                found.table().render(found.rows())
                    + RunPlots.draw(found.series(), out())
                    + (found.runs().stream().anyMatch(JobReport::simulated)
                        ? Caveats.SIMULATED + "\n"
                        : "")));
    if (plot && output.format != Format.TABLE) {
      context().err().print(RunPlots.draw(found.series(), context().err()));
    }
    return 0;
  }
}
