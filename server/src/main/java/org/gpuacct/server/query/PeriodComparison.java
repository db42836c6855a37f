package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.PriorityQueue;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** A period's sums, and those of the period of the same length before it. */
record PeriodComparison(PeriodSums present, PeriodSums before) {
  static PeriodComparison of(
      Tables tables, AttemptFilter filter, PeriodSums.Division division, long nowMs) {
    return new PeriodComparison(
        PeriodSums.of(tables, filter, division, nowMs),
        PeriodSums.of(tables, earlier(filter), division, nowMs));
  }

  /**
   * For a division by job. It leaves out most of the jobs that are not among the so many idlest.
   */
  static PeriodComparison ofIdlest(
      Tables tables, AttemptFilter filter, PeriodSums.Division division, int count, long nowMs) {
    PeriodSums present = new PeriodSums(AttemptInPeriod.of(tables, filter, nowMs), division);
    PeriodSums before =
        new PeriodSums(AttemptInPeriod.of(tables, earlier(filter), nowMs), division);
    PriorityQueue<Double> highestSeconds = new PriorityQueue<>();
    tables
        .search()
        .walkByIdleTime(
            filter,
            (id, mostSeconds) -> {
              if (highestSeconds.size() == count && highestSeconds.element() > mostSeconds) {
                return false;
              }
              AttemptRow attempt = tables.attempts().get(id).orElseThrow();
              List<AllocationRow> rows = tables.allocations().of(id);
              before.add(attempt, rows);
              for (GroupSum sum : present.add(attempt, rows)) {
                highestSeconds.add(requireNonNullElse(sum.usage().wastedSeconds(), -1.0));
                if (highestSeconds.size() > count) {
                  highestSeconds.remove();
                }
              }
              return true;
            });
    return new PeriodComparison(present, before);
  }

  /**
   * Whole hours are read far faster, and from a week on the rest changes a trend by 0.3 % at most.
   */
  static AttemptFilter earlier(AttemptFilter filter) {
    long sinceMs = requireNonNull(filter.sinceMs());
    long exactMs = requireNonNull(filter.untilMs()) - sinceMs;
    long lengthMs =
        exactMs < Reports.WEEK_MS ? exactMs : HourlySums.startOf(exactMs + HourlySums.HOUR_MS / 2);
    return filter.during(sinceMs - lengthMs, sinceMs);
  }
}
