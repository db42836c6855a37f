package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.report.Figures;
import org.gpuacct.core.report.JobSeries;
import org.gpuacct.core.report.Trend;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Coarse;
import org.gpuacct.server.store.Database;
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
      throw new Refusal(
          Refusal.BAD_REQUEST,
          "a trend covers "
              + MAX_TREND_DAYS
              + " days at most; move since_ms and until_ms closer together");
    }
    long firstMs = sinceMs - Math.floorMod(sinceMs, Coarse.STEP_MS);
    long stepMs = Steps.lengthMs(untilMs - firstMs, TREND_STEPS, Coarse.STEP_MS);
    Steps steps = new Steps(firstMs, stepMs, (int) Math.ceilDiv(untilMs - firstMs, stepMs));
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
    Steps steps =
        Steps.over(
            fromMs,
            toMs,
            mostSteps,
            (isExpired || gpuMs / intervalMs > MAX_RAW_SAMPLES) ? Coarse.STEP_MS : intervalMs);
    if (gpuMs / DAY_MS > MAX_GPU_DAYS || (long) rows.size() * steps.count() > MAX_POINTS) {
      throw new Refusal(
          Refusal.BAD_REQUEST,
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
  private static Usage[] sums(Tables tables, AllocationRow row, Steps steps) {
    Usage[] sums = steps.blanks();
    if (steps.count() == 0) {
      return sums;
    }
    Consumer<List<Sample>> reader = samples -> steps.addTo(sums, samples, 1);
    long lastMs = steps.startMs(steps.count());
    if (steps.stepMs() >= Coarse.STEP_MS) {
      tables.held().readCoarsely(row, steps.sinceMs(), lastMs, reader);
    } else {
      tables.held().readPlainly(row, steps.sinceMs(), lastMs, reader);
    }
    return sums;
  }

  private static JobSeries.Curves curves(AllocationRow row, Usage[] sums) {
    List<@Nullable Double> utilization = new ArrayList<>(sums.length);
    List<@Nullable Long> memory = new ArrayList<>(sums.length);
    List<@Nullable Double> power = new ArrayList<>(sums.length);
    for (Usage sum : sums) {
      utilization.add(Figures.tenths(sum.utilizationPct()));
      memory.add(sum.memoryPeakBytes());
      power.add(Figures.tenths(sum.powerMeanWatts()));
    }
    return new JobSeries.Curves(
        row.node(), row.gpuIndex(), row.slice(), row.uuid(), utilization, memory, power);
  }

  private static <T> List<T> spread(List<T> all, int most) {
    return all.size() <= most
        ? all
        : IntStream.range(0, most).mapToObj(i -> all.get(i * all.size() / most)).toList();
  }
}
