package org.gpuacct.model;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A number that reports give of a metric. */
public record Figure(Metric metric, Display display) {

  private static final Map<Display.Place, List<Figure>> BY_PLACE = new ConcurrentHashMap<>();

  /** In the order of the table of metrics. */
  public static List<Figure> in(Display.Place place) {
    return BY_PLACE.computeIfAbsent(
        place,
        _ ->
            Metric.ALL.stream()
                .flatMap(metric -> metric.figures().stream())
                .filter(figure -> figure.display.places().contains(place))
                .toList());
  }

  /** The energy over its time. */
  public static Figure power() {
    return Metric.ENERGY_MILLIJOULES.figures().getFirst();
  }

  /** Its name in JSON and CSV. */
  public String field(Display.Place place) {
    return (place == Display.Place.LIVE ? display.name() : display.totalName())
        + "_"
        + display.unit().suffix();
  }

  public boolean isWhole() {
    return metric.sum() == Metric.Sum.PEAK && display.unit().storedPerUnit() == 1;
  }

  /** A flag that is never set has lasted no time, and all else may be unknown. */
  public boolean isAlwaysKnown() {
    return metric.sum() == Metric.Sum.FLAG || metric.sum() == Metric.Sum.COUNT;
  }

  /** A {@link Long} if it is whole, and else a {@link Double}. */
  public @Nullable Number of(Usage usage) {
    if (isWhole()) {
      return usage.peak(metric);
    }
    double per = display.unit().storedPerUnit();
    long ms = usage.knownMs(metric);
    Long peak = usage.peak(metric);
    return switch (metric.sum()) {
      case MEAN -> ms == 0 ? null : usage.sum(metric) / per / ms;
      case PEAK -> peak == null ? null : peak / per;
      case AMOUNT -> ms == 0 ? null : usage.sum(metric) / (display.unit() == Unit.WATTS ? ms : per);
      case COUNT -> Double.valueOf(usage.sum(metric) / per);
      case FLAG -> Double.valueOf(ms / per);
    };
  }

  public boolean isDetail() {
    return display.places().contains(Display.Place.DETAIL);
  }
}
