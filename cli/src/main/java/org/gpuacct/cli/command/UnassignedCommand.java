package org.gpuacct.cli.command;

import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.cli.view.UnassignedList;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.UnassignedReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "unassigned",
    description =
        "For staff: list the processes that ran on a GPU which their job or user did not hold.",
    sortOptions = false,
    footer = "%nExample: sudo gpuacct unassigned --since 1d")
final class UnassignedCommand implements Callable<Integer> {
  @Mixin RecentOptions recent = new RecentOptions();
  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {
    List<UnassignedReport> uses =
        ServerApi.connect().list(Route.UNASSIGNED, recent.parameters(), UnassignedReport[].class);
    if (uses.isEmpty() && output.format == Format.TABLE) {
      Log.say("no unassigned use is on record for that time");
    } else {
      Terminal.OUT.print(UnassignedList.render(uses, output.format));
    }
    LimitCheck.sayIfFull(uses);
    return 0;
  }
}
