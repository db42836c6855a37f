package org.gpuacct.importer.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.series.SpillBuffer;
import org.gpuacct.reports.JobReport;
import org.junit.jupiter.api.io.TempDir;

/** Reads a log as `report` does, in Paris. */
abstract class LogReading {
  @TempDir Path folder;
  final List<String> warnings = new ArrayList<>();

  FileHints hints = FileHints.NONE;
  Long intervalMs;
  Integer gpuCount;

  JobReport read(String text) throws IOException {
    return read(text.getBytes(UTF_8));
  }

  JobReport read(byte[] bytes) throws IOException {
    FileHints inParis =
        new FileHints(
            requireNonNullElse(hints.zone(), ZoneId.of("Europe/Paris")),
            hints.isDayFirst(),
            hints.columns());
    try (TextInput input = new TextInput(Files.write(folder.resolve("log.csv"), bytes));
        SpillBuffer spill = new SpillBuffer()) {
      return LogJobs.of(
              LogReader.read(
                  input,
                  new LogOptions(inParis, intervalMs, gpuCount, null, true),
                  spill,
                  warnings::add,
                  _ -> {}),
              input.name(),
              input.stem())
          .getFirst()
          .report();
    }
  }
}
