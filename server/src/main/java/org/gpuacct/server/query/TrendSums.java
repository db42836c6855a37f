package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.IntStream;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Trend;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** The GPU time held and used in each step of a period. */
final class TrendSums {
  private final Tables tables;
  private final TimeSteps steps;
  private final long sinceMs;
  private final long untilMs;
  private final long nowMs;
  private final long[] heldMs;
  private final Usage[] usage;

  TrendSums(Tables tables, AttemptFilter filter, TimeSteps steps, long nowMs) {
    this.tables = tables;
    this.steps = steps;
    this.sinceMs = requireNonNull(filter.sinceMs());
    this.untilMs = requireNonNull(filter.untilMs());
    this.nowMs = nowMs;
    heldMs = new long[steps.count()];
    usage = steps.blanks();
    tables.search().forEach(filter, this::add);
  }

  Trend trend() {
    return new Trend(
        steps.sinceMs(),
        steps.stepMs(),
        IntStream.range(0, steps.count())
            .mapToObj(i -> Trend.Step.of(heldMs[i], usage[i]))
            .toList());
  }

  private void add(AttemptRow attempt, List<AllocationRow> rows) {
    for (AllocationRow row : rows) {
      row.amendments()
          .held(row.startMs(), row.heldUntilMs(nowMs))
          .forEach(part -> addHeld(part.startMs(), part.endMs(), row.share()));
      addUsage(row);
    }
    addHeld(attempt.startMs(), attempt.untilMs(nowMs), attempt.meanUnseenGpus(rows));
  }

  private void addHeld(long startMs, long endMs, double cards) {
    long lastMs = Math.min(endMs, untilMs);
    for (long fromMs = Math.max(startMs, sinceMs); fromMs < lastMs; ) {
      int step = steps.indexOf(fromMs);
      long toMs = Math.min(lastMs, steps.startMs(step + 1));
      heldMs[step] += Usage.weighted(toMs - fromMs, cards);
      fromMs = toMs;
    }
  }

  /** Only an allocation that crosses the edge of a step needs its samples read. */
  private void addUsage(AllocationRow row) {
    if (row.summed().measuredMs() == 0) {
      return;
    }
    if (row.startMs() >= sinceMs
        && row.summedUntilMs()
            <= Math.min(untilMs, steps.startMs(steps.indexOf(row.startMs()) + 1))) {
      int step = steps.indexOf(row.startMs());
      usage[step] = usage[step].plus(row.usage(nowMs).weighted(row.share()));
      return;
    }
    Usage[] own = row.suspendedMs() == 0 ? usage : steps.blanks();
    double share = row.suspendedMs() == 0 ? row.share() : 1;
    if (row.isRecorded()) {
      steps.addTo(own, row.evenly(sinceMs, untilMs), share);
    }
    tables
        .held()
        .readQuarterHours(row, sinceMs, untilMs, samples -> steps.addTo(own, samples, share));
    for (int i = 0; row.suspendedMs() > 0 && i < own.length; i++) {
      usage[i] =
          usage[i].plus(
              row.withSuspended(
                      own[i],
                      Math.max(sinceMs, steps.startMs(i)),
                      Math.min(untilMs, steps.startMs(i + 1)),
                      nowMs)
                  .weighted(row.share()));
    }
  }
}
