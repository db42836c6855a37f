package org.gpuacct.schedulers.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Usage;
import org.gpuacct.schedulers.registry.Schedulers;
import org.junit.jupiter.api.io.TempDir;

/** Reads a scheduler's file as `import` does, in Paris. */
abstract class HistoryReading {
  @TempDir Path folder;
  FileHints hints = new FileHints(ZoneId.of("Europe/Paris"), null, List.of());
  Boolean isPerSlot = true;
  String user = "alice";
  String resource = "gpu";
  Integer year;
  Map<String, Integer> sharesPerGpu = Map.of();
  OpenRuns openRuns = new OpenRuns();

  static String text(String name) throws IOException {
    try (InputStream in = HistoryTest.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  HistoryFile read(String kind, String text) throws IOException {
    return read(kind, text.getBytes(UTF_8));
  }

  HistoryFile read(String kind, byte[] bytes) throws IOException {
    try (TextInput input = TextInput.withStrayBytes(Files.write(folder.resolve("past"), bytes))) {
      HistoryFile file =
          new HistoryFile(
              input,
              new HistoryFile.Options(
                  hints,
                  named -> named.isEmpty() ? "given" : named,
                  kind.equals("pbs") ? null : resource,
                  isPerSlot,
                  user,
                  year,
                  sharesPerGpu),
              openRuns);
      Schedulers.historyNamed(kind).orElseThrow().accept(file);
      return file;
    }
  }

  /** Its id, state, GPUs, seconds and utilization. */
  static List<String> lines(HistoryFile file) {
    return file.jobs().stream()
        .map(
            job ->
                "%s %s %d %d %s"
                    .formatted(
                        job.facts().attempt().label(),
                        job.facts().state().word(),
                        job.facts().attempt().gpuCount(),
                        job.recorded().durationMs() / 1000,
                        Usage.of(job.recorded()).utilizationPct()))
        .toList();
  }
}
