package org.gpuacct.cli.command;

import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.FaultList;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.FaultReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "faults",
    description =
        "For staff: list the GPUs' Xid and ECC errors, throttling and outages, with the jobs that they hit.",
    sortOptions = false,
    footer = "%nExample: sudo gpuacct faults --since 1d")
final class FaultsCommand implements Callable<Integer> {
  @Mixin RecentOptions recent = new RecentOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {
    List<FaultReport.Hit> hits =
        ServerApi.connect().list(Route.FAULTS, recent.parameters(), FaultReport.Hit[].class);
    if (hits.isEmpty() && output.format == Format.TABLE) {
      Log.say("no fault is on record for that time");
    } else {
      Terminal.OUT.print(FaultList.render(hits, output.format));
    }
    LimitCheck.sayIfFull(hits);
    return 0;
  }
}
