package org.gpuacct.server.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/**
 * Collects gauges in Prometheus's text format. What is unknown has no series, so that nobody takes
 * it for 0.
 *
 * <p>Prometheus's own library checks and sorts each series' labels for each gauge, which takes
 * twice as long as finding the figures.
 */
final class Gauges {
  static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private final Map<String, String> textByName = new TreeMap<>();

  /** Adds gauges that have a series for each item. */
  final class Family<T> {
    private final Map<String, T> byLabels = new TreeMap<>();

    Family<T> gauge(String name, String help, Function<T, @Nullable Number> value) {
      String fullName = "gpuacct_" + name;
      StringBuilder series = new StringBuilder();
      byLabels.forEach(
          (labels, item) -> {
            Number known = value.apply(item);
            if (known != null) {
              series
                  .append(fullName)
                  .append(labels)
                  .append(' ')
                  .append(known.doubleValue())
                  .append('\n');
            }
          });
      if (!series.isEmpty()) {
        textByName.put(
            fullName,
            "# HELP " + fullName + " " + help + "\n# TYPE " + fullName + " gauge\n" + series);
      }
      return this;
    }
  }

  /**
   * Of items with the same labels the first counts, since a repeat would spoil the whole scrape.
   */
  <T> Family<T> of(Collection<T> items, Function<T, String> labels) {
    Family<T> family = new Family<>();
    items.forEach(item -> family.byLabels.putIfAbsent(labels.apply(item), item));
    return family;
  }

  /** Takes names and values in turn. */
  static String labels(@Nullable Object... pairs) {
    List<String> labels = new ArrayList<>();
    for (int i = 0; i < pairs.length; i += 2) {
      String value = pairs[i + 1] == null ? "" : Units.text(pairs[i + 1]);
      labels.add(
          pairs[i]
              + "=\""
              + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
              + '"');
    }
    labels.sort(null);
    return labels.isEmpty() ? "" : "{" + String.join(",", labels) + "}";
  }

  byte[] toText() {
    return String.join("", textByName.values()).getBytes(UTF_8);
  }
}
