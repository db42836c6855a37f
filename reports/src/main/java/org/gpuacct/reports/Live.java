package org.gpuacct.reports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.output.FiguresOf;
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
    @JsonAnyGetter @JsonAnySetter @FiguresOf(Display.Place.LIVE)
        Map<String, @Nullable Object> figures,
    @Nullable Double idleSeconds,
    List<@Nullable Double> recentUtilizationPct) {
  public Live {
    figures = FigureValues.known(Display.Place.LIVE, figures);
  }

  public static final Live UNKNOWN = stale(null, List.of());

  public static Live stale(@Nullable Double ageSeconds, List<@Nullable Double> recent) {
    return new Live(true, ageSeconds, Map.of(), null, recent);
  }

  public static Live of(
      Usage latest, double ageSeconds, long idleMs, List<@Nullable Double> recent) {
    return new Live(
        false,
        ageSeconds,
        FigureValues.of(Display.Place.LIVE, latest),
        latest.measuredMs() == 0 ? null : idleMs / 1e3,
        recent);
  }

  public boolean idles() {
    return requireNonNullElse(utilizationPct(), 100.0) < RunningSum.IDLE_BELOW_PCT;
  }

  public String staleness() {
    return ageSeconds == null ? "never read" : "stale " + Units.span(ageSeconds);
  }

  public @Nullable Number get(Figure figure) {
    return (Number) figures.get(figure.field(Display.Place.LIVE));
  }

  public @Nullable Double utilizationPct() {
    return FigureValues.real(get(Metric.UTILIZATION_PERMILLE.figure()));
  }

  public @Nullable Long memoryUsedBytes() {
    return FigureValues.whole(get(Metric.MEMORY_USED_BYTES.figure()));
  }

  public @Nullable Double powerWatts() {
    return FigureValues.real(get(Figure.power()));
  }
}
