package org.gpuacct.cli.view;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.host.Secrets;
import org.gpuacct.core.report.GpuReport;
import org.gpuacct.core.report.HeldGpu;
import org.gpuacct.core.report.JobReport;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** A job's raw samples, as a CSV file in the current folder. */
public final class SampleFile {
  private static final List<String> HEADER =
      List.of(
          "job",
          "attempt",
          "node",
          "index",
          "uuid",
          "start",
          "end",
          "utilization_pct",
          "measured_seconds",
          "memory_used_bytes",
          "memory_total_bytes",
          "memory_bandwidth_pct",
          "power_mean_watts",
          "energy_joules",
          "temperature_celsius",
          "sm_activity_pct",
          "tensor_activity_pct",
          "slice",
          "share");
  private static final DateTimeFormatter MILLISECOND =
      new java.time.format.DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

  private SampleFile() {}

  /** An earlier file is replaced only once the new one is whole. */
  public static Path save(SampledJob job) {
    Path file = Path.of(job.report().job().replaceAll("[^\\w.+\\[\\]-]", "_") + "_gpu_usage.csv");
    Path draft = Path.of("." + file + "." + Secrets.hex(4));
    try {
      try (Writer out = Files.newBufferedWriter(draft, StandardOpenOption.CREATE_NEW);
          Csv csv = new Csv(out)) {
        write(job, csv);
      }
      return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException | JacksonException e) {
      throw new Failure(
          file
              + " cannot be written ("
              + Failure.reason(e).lines().findFirst().orElse("")
              + "); change to a folder that you can write to",
          e);
    } finally {
      boolean _ = draft.toFile().delete();
    }
  }

  private static void write(SampledJob job, Csv csv) {
    csv.row(HEADER.stream());
    JobReport report = job.report();
    for (int i = 0; i < report.gpus().size(); i++) {
      GpuReport gpu = report.gpus().get(i);
      for (Sample sample : job.samplesOf().apply(i)) {
        GpuReport row =
            GpuReport.of(
                new HeldGpu(
                    gpu.node(),
                    gpu.index(),
                    gpu.uuid(),
                    gpu.model(),
                    sample.durationMs(),
                    Usage.of(sample)));
        csv.row(
            Stream.<@Nullable Object>of(
                report.job(),
                report.attempt(),
                row.node(),
                row.index(),
                row.uuid(),
                time(sample.startMs()),
                time(sample.endMs()),
                row.utilizationPct(),
                sample.measuredMs() / 1e3,
                row.memoryPeakBytes(),
                row.memoryTotalBytes(),
                row.memoryBandwidthPct(),
                row.powerMeanWatts(),
                row.energyJoules(),
                row.temperaturePeakCelsius(),
                row.smActivityPct(),
                row.tensorActivityPct(),
                gpu.slice(),
                gpu.share()));
      }
    }
  }

  private static String time(long ms) {
    return MILLISECOND.format(Instant.ofEpochMilli(ms));
  }
}
