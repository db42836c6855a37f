package org.gpuacct.reports.samples;

import java.io.Writer;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.Csv;
import org.jspecify.annotations.Nullable;

/**
 * A job's raw samples, a row each. A row with no figures stands for time held before or after them.
 */
public final class SampleRows {

  private record Row(JobReport job, GpuReport gpu, Sample sample, GpuReport figures) {}

  private static final Map<String, Function<Row, @Nullable Object>> COLUMNS = columns();
  public static final List<String> HEADER = List.copyOf(COLUMNS.keySet());

  private static final DateTimeFormatter MILLISECOND =
      new java.time.format.DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

  private SampleRows() {}

  public static String fileName(String label) {
    return label.replaceAll("[^\\w.+\\[\\]-]", "_") + "_gpu_usage.csv";
  }

  /** As {@link #forEach}, below the header. It closes the writer. */
  public static void write(Stream<SampledJob> jobs, long sinceMs, long untilMs, Writer out) {
    try (Csv csv = new Csv(out)) {
      csv.row(HEADER.stream());
      jobs.forEach(
          job ->
              forEach(
                  job.report(),
                  job.samplesOf(),
                  sinceMs,
                  untilMs,
                  cells -> csv.row(cells.stream())));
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
    Row row =
        new Row(
            job,
            gpu,
            sample,
            GpuReport.of(
                new HeldGpu(null, null, null, null, sample.durationMs(), Usage.of(sample))));
    return COLUMNS.values().stream().<@Nullable Object>map(cell -> cell.apply(row)).toList();
  }

  private static Map<String, Function<Row, @Nullable Object>> columns() {
    Map<String, Function<Row, @Nullable Object>> all = new LinkedHashMap<>();
    all.put("job", row -> row.job.job());
    all.put("attempt", row -> row.job.attempt());
    all.put("node", row -> row.gpu.node());
    all.put("index", row -> row.gpu.index());
    all.put("uuid", row -> row.gpu.uuid());
    all.put("start", row -> time(row.sample.startMs()));
    all.put("end", row -> time(row.sample.endMs()));
    all.put("utilization_pct", row -> row.figures.utilizationPct());
    all.put("measured_seconds", row -> row.sample.measuredMs() / 1e3);
    for (Figure figure : Figure.in(Display.Place.GPU)) {
      boolean isOneReading = figure.metric().sum() == Metric.Sum.PEAK;
      if (!figure.isAlwaysKnown() && !figure.isDetail()) {
        all.put(
            figure.field(isOneReading ? Display.Place.LIVE : Display.Place.GPU),
            row -> row.figures.get(figure));
      }
    }
    all.put("slice", row -> row.gpu.slice());
    all.put("share", row -> row.gpu.share());
    all.put("share_used_pct", row -> divided(row.sample.get(Metric.SHARE_USED_PERMILLE), 10));
    all.put(
        "power_limit_watts", row -> divided(row.sample.get(Metric.POWER_LIMIT_MILLIWATTS), 1000));
    all.put("energy_estimate", row -> row.sample.get(Metric.ENERGY_ESTIMATED));
    all.put("throttled", row -> row.sample.get(Metric.THROTTLED));
    all.put(
        "dropped_readings",
        row -> row.sample.isBlank() ? null : row.sample.getOrZero(Metric.DROPPED_READINGS));
    all.put("model", row -> row.gpu.model());
    all.put("user", row -> row.job.user());
    all.put("account", row -> row.job.account());
    all.put("cluster", row -> row.job.cluster());
    all.put("record_id", row -> row.job.recordId());
    all.put("array_id", row -> row.job.arrayId());
    all.put("array_task", row -> row.job.arrayTask());
    Figure.in(Display.Place.DETAIL)
        .forEach(
            figure -> all.put(figure.field(Display.Place.GPU), row -> row.figures.get(figure)));
    return all;
  }

  private static @Nullable Double divided(@Nullable Long value, double divisor) {
    return value == null ? null : value / divisor;
  }

  private static String time(long ms) {
    return MILLISECOND.format(Instant.ofEpochMilli(ms));
  }
}
