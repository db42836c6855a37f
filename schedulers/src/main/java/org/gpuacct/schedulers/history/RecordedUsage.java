package org.gpuacct.schedulers.history;

import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.jspecify.annotations.Nullable;

/**
 * What a job's record says of its GPUs. What it does not say, or cannot be, is null.
 *
 * @param measuredGpuSeconds behind the mean; null stands for all the time held
 */
public record RecordedUsage(
    @Nullable Double utilizationPct,
    @Nullable Double measuredGpuSeconds,
    @Nullable Double memoryPeakMib,
    @Nullable Double energyJoules) {
  public static final RecordedUsage NONE = new RecordedUsage(null, null, null, null);

  /** Clocks and roundings let a busy job's mean come out a little higher. */
  private static final double MOST_PCT = 102;

  private static final Pattern NUMBER =
      Pattern.compile("\\d{1,15}(\\.\\d{0,30})?([eE][-+]?\\d\\d?)?");

  /** By the names under which gpuacct writes figures into every scheduler's records. */
  public static RecordedUsage ofOwn(UnaryOperator<String> field) {
    Double busySeconds = number(field.apply("gpu_busy_seconds"));
    Double measuredSeconds = number(field.apply("gpu_measured_seconds"));
    return new RecordedUsage(
        busySeconds == null || measuredSeconds == null
            ? number(field.apply("gpu_pct"))
            : Double.valueOf(100 * busySeconds / measuredSeconds),
        measuredSeconds,
        number(field.apply("gpu_memory_peak_mib")),
        number(field.apply("gpu_energy_joules")));
  }

  /** Null for an expression, a negative number, and all else. */
  public static @Nullable Double number(String text) {
    return NUMBER.matcher(text).matches() ? Double.valueOf(text) : null;
  }

  public RecordedUsage orMemoryPeak(@Nullable Double mib) {
    return memoryPeakMib != null
        ? this
        : new RecordedUsage(utilizationPct, measuredGpuSeconds, mib, energyJoules);
  }

  Sample over(long startMs, long endMs, double gpuCount) {
    long unmeasuredMs =
        measuredGpuSeconds == null
            ? 0
            : endMs - startMs - Math.round(measuredGpuSeconds * 1000 / gpuCount);
    Long permille =
        utilizationPct != null && utilizationPct >= 0 && utilizationPct <= MOST_PCT
            ? Math.min(1000, Math.round(10 * utilizationPct))
            : null;
    return Sample.over(startMs, endMs)
        .set(Metric.UTILIZATION_PERMILLE, permille)
        .set(Metric.UNMEASURED_MS, permille != null && unmeasuredMs > 0 ? unmeasuredMs : null)
        .set(
            Metric.MEMORY_USED_BYTES,
            memoryPeakMib == null || memoryPeakMib > 1e7
                ? null
                : Math.round(memoryPeakMib * (1 << 20)))
        .set(
            Metric.ENERGY_MILLIJOULES,
            energyJoules == null || energyJoules > 1e15 ? null : Math.round(energyJoules * 1000))
        .build();
  }
}
