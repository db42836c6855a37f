package org.gpuacct.reports;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/** The figures of one place, by the names of their fields. */
final class FigureValues {

  private static final Map<Display.Place, List<String>> FIELDS =
      Stream.of(Display.Place.values())
          .collect(
              Collectors.toMap(
                  place -> place,
                  place -> Figure.in(place).stream().map(figure -> figure.field(place)).toList()));

  private FigureValues() {}

  static Map<String, @Nullable Object> of(Display.Place place, Usage usage) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    Iterator<String> fields = fields(place).iterator();
    for (Figure figure : Figure.in(place)) {
      Number value = figure.of(usage);
      values.put(fields.next(), value instanceof Double real ? Rounding.rounded(real) : value);
    }
    return values;
  }

  /** JSON's reader hands over a newer server's further fields too. */
  static Map<String, @Nullable Object> known(
      Display.Place place, Map<String, @Nullable Object> read) {
    if (List.copyOf(read.keySet()).equals(fields(place))) {
      return read;
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    fields(place).forEach(field -> values.put(field, read.get(field)));
    return values;
  }

  private static List<String> fields(Display.Place place) {
    return requireNonNull(FIELDS.get(place));
  }

  static @Nullable Double real(@Nullable Number value) {
    return value == null ? null : value.doubleValue();
  }

  static @Nullable Long whole(@Nullable Number value) {
    return value == null ? null : value.longValue();
  }
}
