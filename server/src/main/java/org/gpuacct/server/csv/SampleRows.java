package org.gpuacct.server.csv;

import java.io.Writer;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.report.GpuReport;
import org.gpuacct.core.report.HeldGpu;
import org.gpuacct.core.report.JobReport;
import org.jspecify.annotations.Nullable;

/** A job's raw samples, a row each. */
public final class SampleRows {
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

  private SampleRows() {}

  public static String fileName(JobReport job) {
    return job.job().replaceAll("[^\\w.+\\[\\]-]", "_") + "_gpu_usage.csv";
  }

  /** Takes what gives the samples of the report's GPU at a position. It closes the writer. */
  public static void write(JobReport report, IntFunction<List<Sample>> samplesOf, Writer out) {
    try (Csv csv = new Csv(out)) {
      write(report, samplesOf, csv);
    }
  }

  private static void write(JobReport report, IntFunction<List<Sample>> samplesOf, Csv csv) {
    csv.row(HEADER.stream());
    for (int i = 0; i < report.gpus().size(); i++) {
      GpuReport gpu = report.gpus().get(i);
      for (Sample sample : samplesOf.apply(i)) {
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
