package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Tables;

/** A period's sums, and those of the period before it. */
record PeriodComparison(PeriodSums present, PeriodSums before) {
  static PeriodComparison of(Tables tables, AttemptFilter filter, Division division, long nowMs) {
    return new PeriodComparison(
        PeriodSums.of(tables, filter, division, nowMs),
        PeriodSums.of(tables, division.earlier(filter), division, nowMs));
  }

  /** For a division by job: the so many idlest. */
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
    Set<Long> ids = new IdlestJobs(tables, filter, count, present).find();
    present
        .groups
        .keySet()
        .removeIf(group -> !ids.contains(requireNonNull(group.job()).recordId()));
    for (long id : ids) {
      before.add(tables.attempts().get(id).orElseThrow(), tables.allocations().of(id));
    }
    return new PeriodComparison(present, before);
  }
}
