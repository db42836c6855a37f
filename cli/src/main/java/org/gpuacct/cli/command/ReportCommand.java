package org.gpuacct.cli.command;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.log.LogJobs;
import org.gpuacct.cli.log.LogOptions;
import org.gpuacct.cli.log.LogReader;
import org.gpuacct.cli.series.Logged;
import org.gpuacct.cli.series.Shelf;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.Progress;
import org.gpuacct.cli.view.SampledJob;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Phrasebook;
import org.gpuacct.core.advice.AdviceSettings;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.Units;
import org.gpuacct.core.text.TextInput;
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
final class ReportCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "LOG",
      arity = "1..*",
      description = "A log, gzipped or not; - for standard input. Each gets its own report.")
  List<Path> logs = new ArrayList<>();

  @Option(names = "--join", description = "The logs are those of one job's nodes: give one report.")
  boolean join;

  @Mixin ViewOptions view = new ViewOptions();
  @Mixin LogFlags flags = new LogFlags();

  private int shown;

  /** A log that cannot be read does not cost the others their reports. */
  @Override
  public Integer call() throws IOException {
    LogOptions options = flags.options(/* isForReport= */ true);
    AdviceSettings advice = Config.load().advice();
    List<JobReport> reports = new ArrayList<>();
    int status = 0;
    for (List<Path> group : join ? List.of(logs) : logs.stream().map(List::of).toList()) {
      try {
        List<SampledJob> jobs = read(group, options);
        for (SampledJob job : jobs) {
          SampledJob reviewed = job.reviewed(advice, Phrasebook.NONE);
          if (view.output.format == Format.TABLE
              || (jobs.size() == 1 && group.size() == logs.size())) {
            Terminal.OUT.print(shown++ == 0 ? "" : "\n");
            view.show(reviewed, Terminal.OUT);
          } else {
            reports.add(reviewed.report());
            view.showSamples(reviewed, Terminal.ERR);
          }
        }
      } catch (Failure e) {
        Log.say(Failure.reason(e));
        status = 1;
      }
    }
    Terminal.OUT.print(reports.isEmpty() ? "" : JobList.render(reports, view.output.format));
    return status;
  }

  private static List<SampledJob> read(List<Path> files, LogOptions options) throws IOException {
    List<Logged> gpus = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    List<TextInput> inputs = new ArrayList<>();
    try (Shelf shelf = new Shelf()) {
      for (Path file : files) {
        try (TextInput input = new TextInput(file);
            Progress _ = Progress.ofReading(input, file, "")) {
          inputs.add(input);
          LogReader.read(input, options, shelf, warnings::add, _ -> {})
              .forEach(
                  gpu ->
                      gpus.add(
                          files.size() == 1 || gpu.node() != null
                              ? gpu
                              : gpu.with(input.stem(), gpu.index(), gpu.rows())));
        }
      }
      if (files.size() > 1) {
        refuseTwice(gpus);
      }
      List<SampledJob> jobs =
          LogJobs.of(
              gpus,
              inputs.getFirst().name()
                  + (files.size() == 1 ? "" : " and " + (files.size() - 1) + " more"),
              inputs.getFirst().stem());
      warnings.forEach(Log::say);
      return jobs;
    }
  }

  private static void refuseTwice(List<Logged> gpus) {
    Set<String> uuids = new HashSet<>();
    for (Logged gpu : gpus) {
      if (gpu.job() == null && gpu.uuid() != null && !uuids.add(gpu.uuid())) {
        throw new Failure(
            Units.shortened(gpu.uuid(), 50)
                + " is in two of the logs, and --join takes a log for each node; put one host's together, as in `cat a.csv b.csv | gpuacct report -`");
      }
    }
  }
}
