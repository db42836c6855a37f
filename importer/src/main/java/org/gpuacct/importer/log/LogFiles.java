package org.gpuacct.importer.log;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.gpuacct.host.Log;
import org.gpuacct.host.text.Progress;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.SpillBuffer;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.reports.samples.SampledJob;

/** Reads the logs of one job's nodes, or one log, into jobs. */
public final class LogFiles {
  private LogFiles() {}

  public static List<SampledJob> read(List<Path> files, LogOptions options) throws IOException {
    List<LoggedGpu> gpus = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    List<TextInput> inputs = new ArrayList<>();
    try (SpillBuffer spill = new SpillBuffer()) {
      for (Path file : files) {
        try (TextInput input = new TextInput(file);
            Progress _ = Progress.ofReading(input, file, "")) {
          inputs.add(input);
          LogReader.read(input, options, spill, warnings::add, _ -> {})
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

  private static void refuseTwice(List<LoggedGpu> gpus) {
    Set<String> uuids = new HashSet<>();
    for (LoggedGpu gpu : gpus) {
      if (gpu.job() == null && gpu.uuid() != null && !uuids.add(gpu.uuid())) {
        throw new Failure(
            Units.shortened(gpu.uuid(), 50)
                + " is in two of the logs, and --join takes a log for each node; put one host's together, as in `cat a.csv b.csv | gpuacct report -`");
      }
    }
  }
}
