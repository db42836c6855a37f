package org.gpuacct.cli.command;

import java.time.Duration;
import java.time.Instant;
import org.gpuacct.importer.log.LogOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that settle what a log of readings leaves open. */
final class LogFileOptions {
  private static final int MAX_GPUS = 1_024;

  @Mixin FileOptions file = new FileOptions();

  @Option(
      names = "--interval",
      paramLabel = "SPAN",
      converter = DurationConverter.class,
      description = "The time between one GPU's rows, for a log with no usable times.")
  @Nullable Duration interval;

  @Option(
      names = "--start",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description = "When a log with no dates begins.")
  @Nullable Instant start;

  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "How many GPUs take turns, in a log with no index.")
  @Nullable Integer gpus;

  LogOptions options(boolean isForReport) {
    if (gpus != null && (gpus < 1 || gpus > MAX_GPUS)) {
      throw new UsageError("--gpus must be from 1 to " + MAX_GPUS);
    }
    if (interval != null && (interval.isZero() || interval.compareTo(Duration.ofHours(1)) > 0)) {
      throw new UsageError("--interval must be from 1ms to 1h");
    }
    return new LogOptions(
        file.hints(),
        interval == null ? null : interval.toMillis(),
        gpus,
        start == null ? null : start.toEpochMilli(),
        isForReport);
  }
}
