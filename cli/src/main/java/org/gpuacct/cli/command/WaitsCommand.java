package org.gpuacct.cli.command;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.CentreView;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.WaitsReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "waits",
    description = "Show how long jobs waited, and what the GPUs did meanwhile.",
    sortOptions = false,
    footer = "%nExample: gpuacct waits --period 2026-Q3 --by partition,size")
final class WaitsCommand extends BaseCommand {
  @Option(
      names = "--by",
      paramLabel = "WHAT",
      split = ",",
      converter = By.class,
      completionCandidates = By.class,
      description =
          "What a row stands for: one or several of ${COMPLETION-CANDIDATES} (default: partition).")
  List<Group.By> by = new ArrayList<>();

  @Mixin GroupedReportOptions chosen = new GroupedReportOptions();

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    QueryString parameters = chosen.parameters(by);
    WaitsReport waits = server().object(Route.get("waits"), parameters, WaitsReport.class);
    print(
        output.format.render(
            waits,
            WaitsReport.Row.class,
            waits.rows(),
            () -> new CentreView(width()).waits(waits)));
    return 0;
  }

  static final class By extends EnumConverter<Group.By> {
    By() {
      super(Group.By.OF_WAITS);
    }
  }
}
