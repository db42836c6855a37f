package org.gpuacct.cli.plot;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/** A quantity over a job's time, thinned to a chart's columns. Each keeps its extremes. */
final class Curve {
  private static final long ROLLING_MS = 120_000;

  /** The stretch of time that a chart shows, in so many columns. */
  record Axis(long startMs, long lengthMs, int columns) {
    int columnOf(long timeMs) {
      return Math.clamp((timeMs - startMs) * columns / lengthMs, 0, columns - 1);
    }
  }

  private final Axis axis;
  private final DoubleSummaryStatistics[] columns;

  private Curve(Axis axis) {
    this.axis = axis;
    this.columns =
        Stream.generate(DoubleSummaryStatistics::new)
            .limit(axis.columns())
            .toArray(DoubleSummaryStatistics[]::new);
  }

  /** At each measured sample, the mean of what was measured in the two minutes up to its end. */
  static Curve rollingUtilization(List<Sample> samples, Axis axis) {
    Curve curve = new Curve(axis);
    Deque<Usage> window = new ArrayDeque<>();
    int oldest = 0;
    long measuredMs = 0;
    long busyUs = 0;
    for (Sample sample : samples) {
      window.add(Usage.of(sample));
      measuredMs += window.getLast().measuredMs();
      busyUs += window.getLast().busyUs();
      for (; samples.get(oldest).endMs() <= sample.endMs() - ROLLING_MS; oldest++) {
        measuredMs -= window.getFirst().measuredMs();
        busyUs -= window.removeFirst().busyUs();
      }
      if (sample.measuredMs() > 0) {
        curve.add(sample, busyUs / 10.0 / measuredMs);
      }
    }
    return curve;
  }

  static Curve memory(List<Sample> samples, double bytesPerUnit, Axis axis) {
    Curve curve = new Curve(axis);
    samples.stream()
        .filter(sample -> sample.has(Metric.MEMORY_USED_BYTES))
        .forEach(
            sample -> curve.add(sample, sample.getOrZero(Metric.MEMORY_USED_BYTES) / bytesPerUnit));
    return curve;
  }

  /** Of values that follow each other from 0 on. */
  static Curve ofSteps(
      List<? extends @Nullable Number> values, long stepMs, double divisor, Axis axis) {
    Curve curve = new Curve(axis);
    for (int i = 0; i < values.size(); i++) {
      Number value = values.get(i);
      if (value != null) {
        curve.add(Sample.over(i * stepMs, (i + 1) * stepMs).build(), value.doubleValue() / divisor);
      }
    }
    return curve;
  }

  /** Combines curves column by column: one value is picked from each, and one from those. */
  static Curve across(List<Curve> curves, ToDoubleFunction<DoubleSummaryStatistics> pick) {
    Curve combined = new Curve(curves.getFirst().axis);
    for (int x = 0; x < combined.columns.length; x++) {
      int column = x;
      DoubleSummaryStatistics values =
          curves.stream()
              .flatMap(curve -> curve.at(column).stream())
              .mapToDouble(pick)
              .summaryStatistics();
      if (values.getCount() > 0) {
        combined.columns[x].accept(pick.applyAsDouble(values));
      }
    }
    return combined;
  }

  /** Empty where nothing was measured. */
  Optional<DoubleSummaryStatistics> at(int column) {
    return column >= 0 && columns[column].getCount() > 0
        ? Optional.of(columns[column])
        : Optional.empty();
  }

  boolean isEmpty() {
    return Stream.of(columns).allMatch(column -> column.getCount() == 0);
  }

  private void add(Sample sample, double value) {
    for (int x = axis.columnOf(sample.startMs());
        x <= axis.columnOf(Math.max(sample.startMs(), sample.endMs() - 1));
        x++) {
      columns[x].accept(value);
    }
  }
}
