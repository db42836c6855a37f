package org.gpuacct.cli.command;

import java.util.List;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.UnassignedReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "unassigned",
    description =
        "For staff: list the processes that ran on a GPU which their job or user did not hold.",
    sortOptions = false,
    footer = "%nExample: sudo gpuacct unassigned --since 1d")
final class UnassignedCommand extends BaseCommand {
  @Mixin RecentOptions recent = new RecentOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    List<UnassignedReport> uses =
        server().list(Route.get("unassigned"), recent.parameters(), UnassignedReport[].class);
    printList(
        output.format,
        UnassignedReport.class,
        uses,
        UnassignedReport.table(),
        "no unassigned use is on record for that time");
    LimitCheck.sayIfFull(uses);
    return 0;
  }
}
