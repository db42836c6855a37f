package org.gpuacct.server.query;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.ElapsedSeries;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.QuarterHours;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Lays several runs over one axis, on which each starts at 0. */
record ElapsedCharts(Tables tables, long nowMs) {
  private static final int MOST_STEPS = 200;
  private static final int MOST_GPUS_OF_RUN = 16;
  private static final long SHORTEST_STEP_MS = 1_000;

  ElapsedSeries of(List<Long> recordIds) {
    List<AttemptRow> runs =
        recordIds.stream().map(id -> tables.attempts().get(id).orElseThrow()).toList();
    TimeSteps steps =
        TimeSteps.over(
            0,
            runs.stream().mapToLong(run -> run.untilMs(nowMs) - run.startMs()).max().orElse(0),
            MOST_STEPS,
            SHORTEST_STEP_MS);
    return new ElapsedSeries(
        steps.stepMs(), steps.count(), runs.stream().map(run -> curves(run, steps)).toList());
  }

  private ElapsedSeries.Run curves(AttemptRow run, TimeSteps steps) {
    Usage[] sums = steps.blanks();
    long toMs = run.startMs() + steps.startMs(steps.count());
    for (AllocationRow row :
        Charts.spread(
            tables.allocations().of(run.id()).stream().filter(one -> !one.isRecorded()).toList(),
            MOST_GPUS_OF_RUN)) {
      Consumer<List<Sample>> reader =
          samples ->
              steps.addTo(
                  sums,
                  samples.stream().map(sample -> sample.shifted(-run.startMs())).toList(),
                  row.share());
      if (steps.stepMs() >= QuarterHours.STEP_MS || tables.chunks().mayHaveExpired(run, row)) {
        tables.held().readQuarterHours(row, run.startMs(), toMs, reader);
      } else {
        tables.held().readMainMetrics(row, run.startMs(), toMs, reader);
      }
    }
    return new ElapsedSeries.Run(
        run.label(),
        Stream.of(sums)
            .<@Nullable Double>map(sum -> Rounding.tenths(sum.utilizationPct()))
            .toList(),
        Stream.of(sums).<@Nullable Long>map(Usage::memoryPeakBytes).toList());
  }
}
