package org.gpuacct.reports;

import java.util.LinkedHashMap;
import java.util.Map;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/** The figures of one place, by the names of their fields. */
final class FigureValues {
  private FigureValues() {}

  static Map<String, @Nullable Object> of(Display.Place place, Usage usage) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Figure figure : Figure.in(place)) {
      Number value = figure.of(usage);
      values.put(
          figure.field(place), value instanceof Double real ? Rounding.rounded(real) : value);
    }
    return values;
  }

  /** JSON's reader hands over a newer server's further fields too. */
  static Map<String, @Nullable Object> known(Display.Place place, Map<String, ?> read) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    Figure.in(place)
        .forEach(figure -> values.put(figure.field(place), read.get(figure.field(place))));
    return values;
  }

  static @Nullable Double real(@Nullable Number value) {
    return value == null ? null : value.doubleValue();
  }

  static @Nullable Long whole(@Nullable Number value) {
    return value == null ? null : value.longValue();
  }
}
