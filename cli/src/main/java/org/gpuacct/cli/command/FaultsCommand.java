package org.gpuacct.cli.command;

import java.util.List;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.output.Format;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "faults",
    description =
        "For staff: list the GPUs' Xid and ECC errors, throttling and outages, with the jobs that they hit.",
    sortOptions = false,
    footer = "%nExample: sudo gpuacct faults --since 1d")
final class FaultsCommand extends BaseCommand {
  @Mixin RecentOptions recent = new RecentOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    List<FaultReport.Hit> hits =
        server().list(Route.get("faults"), recent.parameters(), FaultReport.Hit[].class);
    if (output.format == Format.CSV) {
      print(FaultReport.csv(hits));
    } else {
      printList(
          output.format,
          FaultReport.Hit.class,
          hits,
          FaultReport.table(),
          "no fault is on record for that time");
    }
    LimitCheck.sayIfFull(hits);
    return 0;
  }
}
