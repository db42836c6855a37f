package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.JobSeries;
import org.gpuacct.reports.Trend;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.QuarterHours;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** What the charts draw: one job's GPUs, and the GPU time of many jobs. */
public record Charts(Database database, Clocks clocks) {
  public static final int MAX_STEPS = 2_000;
  public static final long MAX_TREND_DAYS = 731;

  private static final long MAX_POINTS = 1_000_000;
  private static final long MAX_GPU_DAYS = 100_000;

  private static final long DAY_MS = 86_400_000;
  private static final int TREND_STEPS = 60;
  private static final long USUAL_INTERVAL_MS = 10_000;

  /** More samples than this take a second, so their quarter hours are read instead. */
  private static final long MAX_RAW_SAMPLES = 750_000;

  /**
   * Empty for a job that the caller may not see.
   *
   * @param mostGpus of a job that has more, so many are taken, evenly spread
   */
  public Optional<JobSeries> series(
      Scope scope, long recordId, long sinceMs, long untilMs, int mostSteps, int mostGpus) {
    return database
        .read(tables -> tables.search().get(recordId, scope))
        .map(
            attempt ->
                series(
                    spread(
                        database.read(tables -> tables.allocations().of(recordId)).stream()
                            .filter(row -> !row.isRecorded())
                            .toList(),
                        mostGpus),
                    Math.max(sinceMs, attempt.startMs()),
                    Math.min(untilMs, requireNonNullElse(attempt.endMs(), clocks.wallMs())),
                    mostSteps));
  }

  /**
   * Takes a filter with both ends. Its steps start at the period's start, as a reader's days do.
   */
  public Trend trend(AttemptFilter filter) {
    long sinceMs = requireNonNull(filter.sinceMs());
    long untilMs = requireNonNull(filter.untilMs());
    if (untilMs - sinceMs > MAX_TREND_DAYS * DAY_MS) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "a trend covers "
              + MAX_TREND_DAYS
              + " days at most; move since_ms and until_ms closer together");
    }
    long firstMs = sinceMs - Math.floorMod(sinceMs, QuarterHours.STEP_MS);
    long stepMs = TimeSteps.lengthMs(untilMs - firstMs, TREND_STEPS, QuarterHours.STEP_MS);
    TimeSteps steps = new TimeSteps(firstMs, stepMs, (int) Math.ceilDiv(untilMs - firstMs, stepMs));
    return database.read(tables -> new TrendSums(tables, filter, steps, clocks.wallMs()).trend());
  }

  private JobSeries series(List<AllocationRow> rows, long fromMs, long endMs, int mostSteps) {
    long toMs = Math.max(fromMs, endMs);
    long intervalMs =
        rows.stream()
            .mapToLong(AllocationRow::intervalMs)
            .filter(ms -> ms > 0)
            .min()
            .orElse(USUAL_INTERVAL_MS);
    long gpuMs = rows.size() * (toMs - fromMs);
    boolean isExpired = fromMs < database.read(tables -> tables.chunks().expiredMs());
    TimeSteps steps =
        TimeSteps.over(
            fromMs,
            toMs,
            mostSteps,
            (isExpired || gpuMs / intervalMs > MAX_RAW_SAMPLES)
                ? QuarterHours.STEP_MS
                : intervalMs);
    if (gpuMs / DAY_MS > MAX_GPU_DAYS || (long) rows.size() * steps.count() > MAX_POINTS) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "a series has at most %d points over %d GPU-days; lower steps, or move since_ms and until_ms closer together"
              .formatted(MAX_POINTS, MAX_GPU_DAYS));
    }
    return new JobSeries(
        steps.sinceMs(),
        steps.stepMs(),
        steps.count(),
        steps.stepMs() == intervalMs,
        rows.parallelStream()
            .map(row -> curves(row, database.read(tables -> sums(tables, row, steps))))
            .toList());
  }

  /** The first and the last step are whole, as far as the job goes. */
  private static Usage[] sums(Tables tables, AllocationRow row, TimeSteps steps) {
    Usage[] sums = steps.blanks();
    if (steps.count() == 0) {
      return sums;
    }
    Consumer<List<Sample>> reader = samples -> steps.addTo(sums, samples, 1);
    long lastMs = steps.startMs(steps.count());
    if (steps.stepMs() >= QuarterHours.STEP_MS) {
      tables.held().readQuarterHours(row, steps.sinceMs(), lastMs, reader);
    } else {
      tables.held().readMainMetrics(row, steps.sinceMs(), lastMs, reader);
    }
    return sums;
  }

  private static JobSeries.Curves curves(AllocationRow row, Usage[] sums) {
    Map<String, List<@Nullable Number>> curves = new LinkedHashMap<>();
    for (Figure figure : Figure.in(Display.Place.LIVE)) {
      List<@Nullable Number> points = new ArrayList<>(sums.length);
      for (Usage sum : sums) {
        Number value = figure.of(sum);
        points.add(value instanceof Double real ? Rounding.tenths(real) : value);
      }
      curves.put(figure.field(Display.Place.LIVE), points);
    }
    return new JobSeries.Curves(row.node(), row.gpuIndex(), row.slice(), row.uuid(), curves);
  }

  static <T> List<T> spread(List<T> all, int most) {
    return all.size() <= most
        ? all
        : IntStream.range(0, most).mapToObj(i -> all.get(i * all.size() / most)).toList();
  }
}
