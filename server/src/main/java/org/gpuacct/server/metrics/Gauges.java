package org.gpuacct.server.metrics;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/** Collects gauges. What is unknown has no series, so that nobody takes it for 0. */
final class Gauges {
  private final MetricSnapshots.Builder all = MetricSnapshots.builder();

  /** Adds gauges that have a series for each item. */
  final class Family<T> {
    private final Map<Labels, T> items = new LinkedHashMap<>();

    Family<T> gauge(String name, String help, Function<T, @Nullable Number> value) {
      GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name("gpuacct_" + name).help(help);
      items.forEach(
          (labels, item) -> {
            Number known = value.apply(item);
            if (known != null) {
              gauge.dataPoint(
                  GaugeSnapshot.GaugeDataPointSnapshot.builder()
                      .labels(labels)
                      .value(known.doubleValue())
                      .build());
            }
          });
      all.metricSnapshot(gauge.build());
      return this;
    }
  }

  /**
   * Of items with the same labels the first counts, since a repeat would spoil the whole scrape.
   */
  <T> Family<T> of(Collection<T> items, Function<T, Labels> labels) {
    Family<T> family = new Family<>();
    items.forEach(item -> family.items.putIfAbsent(labels.apply(item), item));
    return family;
  }

  /** Takes names and values in turn. */
  static Labels labels(@Nullable Object... pairs) {
    return Labels.of(
        Stream.of(pairs).map(word -> word == null ? "" : Units.text(word)).toArray(String[]::new));
  }

  byte[] toText() {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try {
      PrometheusTextFormatWriter.create().write(text, all.build());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toByteArray();
  }
}
