package org.gpuacct.server.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.JobSeries;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.query.JobsInPeriod;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/**
 * A job in a list, with its sparkline.
 *
 * @param line an SVG path, 100 wide and 20 high, that is open where nothing was measured
 */
public record JobRow(JobReport job, Totals figures, @Nullable Finding finding, String line) {
  public static final int LINE_GPUS = 16;

  private static final int LINE_STEPS = 50;

  /** Of the whole job, or of its part inside the list's period. */
  public record Totals(
      @Nullable Double heldSeconds,
      @Nullable Double utilizationPct,
      @Nullable Double idleSeconds,
      @Nullable Double stalledSeconds,
      @Nullable Long memoryPeakBytes) {
    static Totals of(JobReport job) {
      return new Totals(
          job.gpuSeconds(),
          job.utilizationPct(),
          job.idleGpuSeconds(),
          job.stalledGpuSeconds(),
          job.memoryPeakBytes());
    }

    static Totals of(JobsInPeriod.Row row) {
      PeriodRow part = row.inside();
      return new Totals(
          row.job().gpuSeconds() == null ? null : Double.valueOf(part.gpuSeconds()),
          part.utilizationPct(),
          part.idleGpuSeconds(),
          part.stalledGpuSeconds(),
          part.memoryPeakBytes());
    }
  }

  static List<JobRow> of(Queries queries, AttemptFilter filter, Listing page) {
    return filter.sinceMs() == null && filter.untilMs() == null
        ? of(queries, filter.scope(), queries.jobs().list(filter, page))
        : queries.jobs().listInPeriod(filter, page).stream()
            .map(row -> of(queries, filter, row.job(), Totals.of(row)))
            .toList();
  }

  static List<JobRow> of(Queries queries, Scope scope, List<JobReport> jobs) {
    return jobs.stream()
        .map(job -> of(queries, AttemptFilter.all(scope), job, Totals.of(job)))
        .toList();
  }

  private static JobRow of(Queries queries, AttemptFilter filter, JobReport job, Totals figures) {
    return new JobRow(
        job,
        figures,
        requireNonNull(queries.jobs().reviewed(job).findings()).stream().findFirst().orElse(null),
        queries
            .charts()
            .series(
                filter.scope(),
                requireNonNull(job.recordId()),
                requireNonNullElse(filter.sinceMs(), 0L),
                requireNonNullElse(filter.untilMs(), Long.MAX_VALUE),
                LINE_STEPS,
                LINE_GPUS)
            .map(JobRow::line)
            .orElse(""));
  }

  /** For a running job: its utilization, or for how long it has been idle or unheard. */
  public String now() {
    List<Live> lives = job.lives().toList();
    if (!lives.isEmpty() && lives.stream().allMatch(Live::idles)) {
      return "idle "
          + Units.span(
              lives.stream()
                  .mapToDouble(live -> requireNonNullElse(live.idleSeconds(), 0.0))
                  .min()
                  .orElseThrow());
    }
    return !lives.isEmpty() && lives.stream().allMatch(Live::stale)
        ? "no reading"
        : Units.percent(job.utilizationNow());
  }

  private static String line(JobSeries series) {
    StringBuilder path = new StringBuilder();
    boolean isOpen = true;
    for (int step = 0; step < series.steps(); step++) {
      DoubleSummaryStatistics known = new DoubleSummaryStatistics();
      for (JobSeries.Curves gpu : series.gpus()) {
        Optional.ofNullable(gpu.of(Metric.UTILIZATION_PERMILLE.figure()).get(step))
            .ifPresent(pct -> known.accept(pct.doubleValue()));
      }
      if (known.getCount() > 0) {
        double y = 20 - known.getAverage() / 5;
        path.append(
            isOpen
                ? String.format(Locale.ROOT, "M%.1f %.1f", 100.0 * step / series.steps(), y)
                : String.format(Locale.ROOT, "V%.1f", y));
        path.append(String.format(Locale.ROOT, "H%.1f", 100.0 * (step + 1) / series.steps()));
      }
      isOpen = known.getCount() == 0;
    }
    return path.toString();
  }
}
