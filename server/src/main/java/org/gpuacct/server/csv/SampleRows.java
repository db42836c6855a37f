package org.gpuacct.server.csv;

import java.io.Writer;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.report.GpuReport;
import org.gpuacct.core.report.HeldGpu;
import org.gpuacct.core.report.JobReport;
import org.jspecify.annotations.Nullable;

/**
 * A job's raw samples, a row each. A row with no figures stands for time held before or after them.
 */
public final class SampleRows {
  public static final List<String> HEADER =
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
          "share",
          "share_used_pct",
          "power_limit_watts",
          "energy_estimate",
          "throttled",
          "dropped_readings",
          "model",
          "user",
          "account",
          "cluster",
          "record_id");

  private static final DateTimeFormatter MILLISECOND =
      new java.time.format.DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

  private SampleRows() {}

  public static String fileName(JobReport job) {
    return job.job().replaceAll("[^\\w.+\\[\\]-]", "_") + "_gpu_usage.csv";
  }

  /** As {@link #forEach}, below the header. It closes the writer. */
  public static void write(
      JobReport job, IntFunction<List<Sample>> samplesOf, long sinceMs, long untilMs, Writer out) {
    try (Csv csv = new Csv(out)) {
      csv.row(HEADER.stream());
      forEach(job, samplesOf, sinceMs, untilMs, cells -> csv.row(cells.stream()));
    }
  }

  /** Takes what gives the samples of the report's GPU at a position, inside the period. */
  public static void forEach(
      JobReport job,
      IntFunction<List<Sample>> samplesOf,
      long sinceMs,
      long untilMs,
      Consumer<List<@Nullable Object>> reader) {
    long startMs = job.start().toEpochMilli();
    long elapsedMs = Math.round(job.elapsedSeconds() * 1000);
    boolean isWhole = sinceMs <= startMs && untilMs >= startMs + elapsedMs + 1000;
    double unseenSeconds =
        job.countedGpuSeconds() - job.gpus().stream().mapToDouble(GpuReport::gpuSeconds).sum();
    double share =
        Math.min(
            1,
            Math.round(
                    1e9
                        * unseenSeconds
                        / Math.max(1, elapsedMs)
                        / Math.max(1, job.gpuCount() - job.gpus().size()))
                / 1e6);
    GpuReport unseen =
        GpuReport.of(
            new HeldGpu(
                null,
                null,
                null,
                null,
                new HeldGpu.Part(null, job.imported() && share > 0 ? share : 1, false, null),
                elapsedMs,
                Usage.NONE,
                null));
    for (int i = 0;
        i < (isWhole && job.gpuSeconds() != null ? job.gpuCount() : job.gpus().size());
        i++) {
      GpuReport gpu = i < job.gpus().size() ? job.gpus().get(i) : unseen;
      List<Sample> samples = i < job.gpus().size() ? samplesOf.apply(i) : List.of();
      (isWhole ? padded(samples, startMs, gpu) : samples)
          .forEach(sample -> reader.accept(cells(job, gpu, sample)));
    }
  }

  /** A report's start is rounded down to a second, and its time held to a millisecond of a card. */
  private static List<Sample> padded(List<Sample> samples, long startMs, GpuReport gpu) {
    long firstMs = samples.isEmpty() ? startMs : samples.getFirst().startMs();
    long lastMs = samples.isEmpty() ? startMs : samples.getLast().endMs();
    long missingMs = Math.round(gpu.gpuSeconds() * 1000 / gpu.share()) - (lastMs - firstMs);
    if (missingMs * gpu.share() < 1 && !samples.isEmpty()) {
      return samples;
    }
    long leadMs = firstMs - startMs < 1000 ? 0 : Math.min(missingMs, firstMs - startMs);
    List<Sample> all = new ArrayList<>(samples);
    if (leadMs > 0) {
      all.addFirst(Sample.over(firstMs - leadMs, firstMs).build());
    }
    if (leadMs < missingMs || all.isEmpty()) {
      all.add(Sample.over(lastMs, lastMs + missingMs - leadMs).build());
    }
    return all;
  }

  private static List<@Nullable Object> cells(JobReport job, GpuReport gpu, Sample sample) {
    GpuReport row =
        GpuReport.of(new HeldGpu(null, null, null, null, sample.durationMs(), Usage.of(sample)));
    Long usedPermille = sample.get(Metric.SHARE_USED_PERMILLE);
    Long limitMilliwatts = sample.get(Metric.POWER_LIMIT_MILLIWATTS);
    return Arrays.<@Nullable Object>asList(
        job.job(),
        job.attempt(),
        gpu.node(),
        gpu.index(),
        gpu.uuid(),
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
        gpu.share(),
        usedPermille == null ? null : usedPermille / 10.0,
        limitMilliwatts == null ? null : limitMilliwatts / 1e3,
        sample.get(Metric.ENERGY_ESTIMATED),
        sample.get(Metric.THROTTLED),
        sample.isBlank() ? null : sample.getOrZero(Metric.DROPPED_READINGS),
        gpu.model(),
        job.user(),
        job.account(),
        job.cluster(),
        job.recordId());
  }

  private static String time(long ms) {
    return MILLISECOND.format(Instant.ofEpochMilli(ms));
  }
}
