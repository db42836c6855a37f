package org.gpuacct.core.report;

import java.util.List;
import org.gpuacct.core.RunningSum;
import org.gpuacct.core.Usage;
import org.jspecify.annotations.Nullable;

/**
 * What a GPU is doing now. Where its latest sample is too old, that is unknown.
 *
 * @param ageSeconds of its latest sample; null if it has none
 * @param idleSeconds how long it has been measured below 1 %; 0 while it works
 * @param recentUtilizationPct the last five minutes in steps of 10 s, oldest first
 */
public record Live(
    boolean stale,
    @Nullable Double ageSeconds,
    @Nullable Double utilizationPct,
    @Nullable Long memoryUsedBytes,
    @Nullable Double powerWatts,
    @Nullable Double idleSeconds,
    List<@Nullable Double> recentUtilizationPct) {
  public static final Live UNKNOWN = stale(null, List.of());

  public static Live stale(@Nullable Double ageSeconds, List<@Nullable Double> recent) {
    return new Live(true, ageSeconds, null, null, null, null, recent);
  }

  public static Live of(
      Usage latest, double ageSeconds, long idleMs, List<@Nullable Double> recent) {
    return new Live(
        false,
        ageSeconds,
        Figures.rounded(latest.utilizationPct()),
        latest.memoryPeakBytes(),
        Figures.rounded(latest.powerMeanWatts()),
        latest.measuredMs() == 0 ? null : idleMs / 1e3,
        recent);
  }

  public boolean idles() {
    return utilizationPct != null && utilizationPct < RunningSum.IDLE_BELOW_PCT;
  }

  public String staleness() {
    return ageSeconds == null ? "never read" : "stale " + Units.span(ageSeconds);
  }
}
