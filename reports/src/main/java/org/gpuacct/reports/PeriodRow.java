package org.gpuacct.reports;

import java.time.Instant;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * A group's usage inside a period. Held time is busy, idle, suspended or unmeasured, and stalled
 * time is a part of the busy.
 *
 * @param previousIdleGpuSeconds in the period of the same length before; null if what was held then
 *     was not measured, the records begin later, or the report has no trend
 */
public record PeriodRow(
    @Nullable String cluster,
    @Nullable String account,
    @Nullable String user,
    @Nullable String job,
    @Nullable Integer attempt,
    @Nullable String name,
    @Nullable String state,
    @Nullable Instant start,
    @Nullable String partition,
    @Nullable String model,
    int jobs,
    double gpuSeconds,
    @Nullable Double busyGpuSeconds,
    @Nullable Double idleGpuSeconds,
    @Nullable Double previousIdleGpuSeconds,
    @Nullable Double utilizationPct,
    double measuredPct,
    @Nullable Long memoryPeakBytes,
    @Nullable Double energyJoules,
    @Nullable Double energyKwh,
    double energyMeasuredPct,
    @Nullable Double cost,
    @Nullable Double co2Kg,
    double importedGpuSeconds,
    @Nullable Long recordId,
    @Nullable Double stalledGpuSeconds,
    double suspendedGpuSeconds,
    @Nullable String period,
    @Nullable String node,
    @Nullable String memory,
    @Nullable String finding) {

  public static PeriodRow of(
      Group group,
      int jobs,
      long heldMs,
      long importedMs,
      Usage usage,
      @Nullable Double previousIdleSeconds,
      EnergyRates rates) {
    Double joules = usage.energyJoules();
    Group.Job job = group.job();
    return new PeriodRow(
        group.cluster(),
        group.account(),
        group.user(),
        job == null ? null : job.id(),
        job == null ? null : Integer.valueOf(job.attempt()),
        job == null ? null : job.name(),
        job == null ? null : job.state(),
        job == null ? null : job.start(),
        group.partition(),
        group.model(),
        jobs,
        heldMs / 1e3,
        Rounding.rounded(usage.busySeconds()),
        Rounding.rounded(usage.idleSeconds()),
        Rounding.rounded(previousIdleSeconds),
        Rounding.rounded(usage.usedPct()),
        Rounding.percent(usage.measuredMs(), heldMs),
        usage.memoryPeakBytes(),
        joules,
        perKwh(joules, 1.0, 1),
        Rounding.percent(usage.energyMeasuredMs(), heldMs),
        perKwh(joules, rates.pricePerKwh(), 1),
        perKwh(joules, rates.co2GramsPerKwh(), 1000),
        importedMs / 1e3,
        job == null ? null : Long.valueOf(job.recordId()),
        Rounding.rounded(usage.stalledSeconds()),
        usage.suspendedMs() / 1e3,
        group.period(),
        group.node(),
        group.memory(),
        group.finding());
  }

  /** To six decimals, since a short job uses a few watt-hours. */
  private static @Nullable Double perKwh(
      @Nullable Double joules, @Nullable Double rate, int divisor) {
    return joules == null || rate == null ? null : Math.round(joules / 3.6 * rate / divisor) / 1e6;
  }
}
