package org.gpuacct.cli.command;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.host.Log;
import org.gpuacct.importer.log.LogFiles;
import org.gpuacct.importer.log.LogOptions;
import org.gpuacct.importer.log.LogReader;
import org.gpuacct.model.Failure;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.samples.SampledJob;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description =
        "Report on a log of nvidia-smi, dcgmi, amd-smi, rocm-smi or xpu-smi, or on saved samples.",
    sortOptions = false,
    footer = {
      "%nExample:",
      "  nvidia-smi --format=csv --loop=1 --filename=gpu.csv \\",
      "    --query-gpu=" + LogReader.USEFUL_FIELDS,
      "  gpuacct report gpu.csv --plot"
    })
final class ReportCommand extends BaseCommand {
  @Parameters(
      paramLabel = "LOG",
      arity = "1..*",
      description = "A log, gzipped or not; - for standard input. Each gets its own report.")
  List<Path> logs = new ArrayList<>();

  @Option(names = "--join", description = "The logs are those of one job's nodes: give one report.")
  boolean join;

  @Mixin ViewOptions view = new ViewOptions();
  @Mixin LogFileOptions flags = new LogFileOptions();

  private int shown;

  /** A log that cannot be read does not cost the others their reports. */
  @Override
  int call() throws IOException {
    LogOptions options = flags.options(/* isForReport= */ true);
    AdviceSettings advice = config().advice();
    List<JobReport> reports = new ArrayList<>();
    int status = 0;
    for (List<Path> group : join ? List.of(logs) : logs.stream().map(List::of).toList()) {
      try {
        List<SampledJob> jobs = LogFiles.read(group, options);
        for (SampledJob job : jobs) {
          SampledJob reviewed = job.reviewed(advice, SchedulerSyntax.NONE);
          if (view.output.format == Format.TABLE
              || (jobs.size() == 1 && group.size() == logs.size())) {
            print(shown++ == 0 ? "" : "\n");
            view.show(reviewed, out(), context().err());
          } else {
            reports.add(reviewed.report());
            view.showSamples(reviewed, context().err());
          }
        }
      } catch (Failure e) {
        Log.say(Failure.reason(e));
        status = 1;
      }
    }
    print(reports.isEmpty() ? "" : JobList.render(reports, view.output.format, width()));
    return status;
  }
}
