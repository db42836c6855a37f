package org.gpuacct.importer;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.host.Log;
import org.gpuacct.host.text.Progress;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.log.LogJobs;
import org.gpuacct.importer.log.LogOptions;
import org.gpuacct.importer.log.LogReader;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.RowSpans;
import org.gpuacct.importer.series.RowsToSample;
import org.gpuacct.importer.series.SpillBuffer;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.history.HistoryFile;
import org.gpuacct.schedulers.history.OpenRuns;
import org.jspecify.annotations.Nullable;

/**
 * Imports files, one after the other. One that cannot be read sends nothing, and stops no other.
 */
public record FileImport(ImportSender sender, List<Path> files) {
  /** Logs are often named after their node and their day. */
  private static final Pattern DATE_IN_NAME = Pattern.compile("[-_.]20\\d\\d-?\\d\\d.*");

  public void jobs(Consumer<HistoryFile> reader, HistoryFile.Options options) {
    Set<String> noted = new HashSet<>();
    OpenRuns openRuns = new OpenRuns();
    for (Path path : files) {
      read(
              path,
              TextInput::withStrayBytes,
              input -> {
                HistoryFile file = new HistoryFile(input, options, openRuns);
                reader.accept(file);
                return file;
              })
          .ifPresent(
              file -> {
                Stream.concat(
                        file.skipped().inWords().stream(), file.notes().stream().filter(noted::add))
                    .forEach(note -> Log.say(file.input().name() + ": " + note));
                sender.counts().count(file);
                sender.send(
                    file.jobs(), place(path) + "storing the jobs of " + file.input().name());
              });
    }
    sender.counts().count(HistoryFile.LeftOut.NOT_ENDED, openRuns.count());
  }

  public void samples(String cluster, @Nullable String node, LogOptions options)
      throws IOException {
    for (Path path : files) {
      List<String> warnings = new ArrayList<>();
      try (SpillBuffer spill = new SpillBuffer()) {
        List<LoggedGpu> gpus =
            read(
                    path,
                    TextInput::new,
                    input -> {
                      List<LoggedGpu> logged =
                          LogReader.read(
                              input, options, spill, warnings::add, sender.counts()::countSkipped);
                      return logged.stream().map(gpu -> checked(gpu, input, node)).toList();
                    })
                .orElse(List.of());
        warnings.forEach(Log::say);
        AtomicLong sent = new AtomicLong();
        try (Progress _ =
            new Progress(
                place(path) + "storing the samples of " + path,
                () -> (double) sent.get() / gpus.size())) {
          for (LoggedGpu gpu : gpus) {
            sender.send(cluster, gpu);
            sent.incrementAndGet();
          }
        }
      }
    }
  }

  private static LoggedGpu checked(LoggedGpu gpu, TextInput input, @Nullable String node) {
    if (gpu.job() != null) {
      throw input.refusal(
          "holds a job's saved samples, not a node's log; `gpuacct report` reads those");
    }
    if (gpu.part().slice() != null) {
      throw input.refusal(
          "has a row for each tile, and only whole GPUs are imported; `gpuacct report` reads it");
    }
    if (gpu.rows().firstMs() < Duration.ofDays(366).toMillis()) {
      throw input.refusal(
          "has no dates, so no job can be found for it; say when it begins with --start");
    }
    LogJobs.refuseClash(
        RowSpans.run(gpu.rows(), new RowsToSample.Grain(Long.MAX_VALUE, 1), _ -> {}), input.name());
    return gpu.with(
        requireNonNullElse(
            gpu.node(),
            requireNonNullElse(node, DATE_IN_NAME.matcher(input.stem()).replaceFirst(""))),
        gpu.index(),
        gpu.rows());
  }

  private <T> Optional<T> read(
      Path path, Function<Path, TextInput> opener, Function<TextInput, T> reader) {
    try (TextInput input = opener.apply(path);
        Progress _ = Progress.ofReading(input, path, place(path) + "reading ")) {
      return Optional.of(reader.apply(input));
    } catch (Failure e) {
      Log.say(Failure.reason(e));
      sender.counts().countRefusal();
      return Optional.empty();
    }
  }

  private String place(Path path) {
    return files.size() == 1
        ? ""
        : "file " + (files.indexOf(path) + 1) + " of " + files.size() + ", ";
  }
}
