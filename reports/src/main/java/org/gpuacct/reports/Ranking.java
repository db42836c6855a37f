package org.gpuacct.reports;

import java.time.Instant;
import java.util.List;
import org.gpuacct.model.Rounding;
import org.jspecify.annotations.Nullable;

/**
 * Groups over a period.
 *
 * @param coverage null except for staff, and where no steward has told of the jobs
 * @param recordsBegin when the oldest job of the youngest cluster started, if that is too late for
 *     a whole trend
 * @param total of all groups, also of those that the limit cut off
 */
public record Ranking(
    Instant since,
    Instant until,
    List<String> by,
    @Nullable String currency,
    boolean simulated,
    @Nullable Coverage coverage,
    @Nullable Instant recordsBegin,
    int groupCount,
    List<PeriodRow> rows,
    PeriodRow total,
    int jobsWithUnknownShare) {
  /** How much of the GPU time in the scheduler's own records has a utilization reading. */
  public record Coverage(
      double schedulerGpuSeconds, double measuredGpuSeconds, double measuredPct) {
    public static Coverage of(long schedulerMs, long measuredMs) {
      return new Coverage(
          schedulerMs / 1e3, measuredMs / 1e3, Rounding.percent(measuredMs, schedulerMs));
    }
  }
}
