package org.gpuacct.cli.command;

import java.nio.file.Path;
import java.time.ZoneId;
import java.util.concurrent.Callable;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.log.SmiLog;
import org.gpuacct.cli.view.SampledJob;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.host.Log;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = "Report on a CSV log that nvidia-smi recorded.",
    sortOptions = false,
    footer = {
      "%nExample:",
      "  nvidia-smi --format=csv --loop=1 --filename=gpu.csv \\",
      "    --query-gpu=" + SmiLog.USEFUL_FIELDS,
      "  gpuacct report gpu.csv --plot"
    })
final class ReportCommand implements Callable<Integer> {
  @Parameters(paramLabel = "LOG", description = "The log, with its header and a timestamp column.")
  Path log = Path.of("");

  @Mixin ViewOptions view = new ViewOptions();

  @Override
  public Integer call() {
    SampledJob job = SmiLog.read(log, ZoneId.systemDefault(), Log::say);
    view.show(job.reviewed(Config.load().advice(), Phrasebook.NONE), Terminal.OUT);
    return 0;
  }
}
