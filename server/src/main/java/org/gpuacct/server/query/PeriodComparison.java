package org.gpuacct.server.query;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.PriorityQueue;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** A period's sums, and those of the period before it. */
record PeriodComparison(PeriodSums present, PeriodSums before) {
  static PeriodComparison of(Tables tables, AttemptFilter filter, Division division, long nowMs) {
    return new PeriodComparison(
        PeriodSums.of(tables, filter, division, nowMs),
        PeriodSums.of(tables, division.earlier(filter), division, nowMs));
  }

  /**
   * For a division by job. It leaves out most of the jobs that are not among the so many idlest.
   */
  static PeriodComparison ofIdlest(
      Tables tables, AttemptFilter filter, Division division, int count, long nowMs) {
    PeriodSums present =
        new PeriodSums(
            AttemptInPeriod.of(tables, filter, nowMs), division, PeriodSums.Naming.PLAIN);
    PeriodSums before =
        new PeriodSums(
            AttemptInPeriod.of(tables, division.earlier(filter), nowMs),
            division,
            PeriodSums.Naming.PLAIN);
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
}
