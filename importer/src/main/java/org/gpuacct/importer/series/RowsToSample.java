package org.gpuacct.importer.series;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;

/**
 * Makes one sample of rows that follow each other. Gaps stay where they are, and peaks are kept.
 */
public final class RowsToSample {
  private static final int UTILIZATION = Row.slot(Metric.UTILIZATION_PERMILLE);
  private static final int USED = Row.slot(Metric.SHARE_USED_PERMILLE);
  private static final int ENERGY = Row.slot(Metric.ENERGY_MILLIJOULES);
  private static final int THROTTLED = Row.slot(Metric.THROTTLED);
  private static final int DROPPED = Row.slot(Metric.DROPPED_READINGS);

  private static final List<Metric> MEANS =
      Metric.summedAs(Metric.Sum.MEAN).stream()
          .filter(metric -> Row.slot(metric) != UTILIZATION && Row.slot(metric) != USED)
          .toList();

  private static final List<Metric> PEAKS =
      Stream.concat(Metric.summedAs(Metric.Sum.PEAK).stream(), Stream.of(Metric.ENERGY_ESTIMATED))
          .toList();

  private static final int[] PEAK_SLOTS = PEAKS.stream().mapToInt(Row::slot).toArray();

  /** A sample has these for all its time or for none of it. */
  private static final int[] WHOLE_SLOTS =
      IntStream.concat(
              MEANS.stream().mapToInt(Row::slot), IntStream.of(Row.POWER_MILLIWATTS, ENERGY, USED))
          .toArray();

  /** A sample is complete once it has both so much time and so many rows. */
  public record Grain(long ms, long rows) {}

  private final Grain grain;
  private final Consumer<Sample> reader;
  private final long[] sums = new long[Row.WIDTH];
  private long known;
  private long rows;
  private long startMs;
  private long endMs;
  private long measuredMs;

  RowsToSample(Grain grain, Consumer<Sample> reader) {
    this.grain = grain;
    this.reader = reader;
    begin();
  }

  /** A row with no time of its own adds only its peaks, to the next sample. */
  void add(Row row, long spanMs) {
    long[] values = row.values;
    long nowKnown = 0;
    for (int slot : WHOLE_SLOTS) {
      nowKnown |= values[slot] < 0 ? 0 : 1L << slot;
    }
    if (spanMs > 0 && endMs > startMs && (nowKnown != known || row.atMs() - spanMs != endMs)) {
      finish();
    }
    if (endMs == startMs) {
      startMs = row.atMs() - spanMs;
      endMs = startMs;
      known = nowKnown;
    }
    rows += row.weight();
    for (int slot : PEAK_SLOTS) {
      sums[slot] = Math.max(sums[slot], values[slot]);
    }
    sums[DROPPED] += Math.max(0, values[DROPPED]);
    if (spanMs > 0) {
      addTime(values, spanMs);
      if (endMs - startMs >= grain.ms() && rows >= grain.rows()) {
        finish();
      }
    }
  }

  void finish() {
    if (rows == 0) {
      return;
    }
    long spanMs = endMs - startMs;
    Sample.Builder sample =
        Sample.over(startMs, endMs)
            .set(Metric.THROTTLED, 2 * sums[THROTTLED] > spanMs ? 1L : null)
            .set(Metric.DROPPED_READINGS, sums[DROPPED] > 0 ? sums[DROPPED] : null);
    PEAKS.forEach(metric -> sample.set(metric, sums[Row.slot(metric)]));
    MEANS.forEach(metric -> sample.set(metric, mean(Row.slot(metric), spanMs)));
    if (measuredMs > 0) {
      sample
          .set(Metric.UTILIZATION_PERMILLE, Math.round((double) sums[UTILIZATION] / measuredMs))
          .set(Metric.UNMEASURED_MS, measuredMs < spanMs ? spanMs - measuredMs : null)
          .set(Metric.SHARE_USED_PERMILLE, mean(USED, measuredMs));
    }
    if (isKnown(ENERGY)) {
      sample.set(Metric.ENERGY_MILLIJOULES, sums[ENERGY]);
    } else if (isKnown(Row.POWER_MILLIWATTS)) {
      sample
          .set(Metric.ENERGY_MILLIJOULES, Math.round(sums[Row.POWER_MILLIWATTS] / 1e3))
          .set(Metric.ENERGY_ESTIMATED, Metric.FROM_POWER);
    }
    reader.accept(sample.build());
    begin();
  }

  private void addTime(long[] values, long spanMs) {
    endMs += spanMs;
    long ownMs =
        values[UTILIZATION] < 0
            ? 0
            : values[Row.MEASURED_MS] < 0 ? spanMs : Math.min(spanMs, values[Row.MEASURED_MS]);
    measuredMs += ownMs;
    sums[UTILIZATION] += ownMs * values[UTILIZATION];
    sums[THROTTLED] += values[THROTTLED] > 0 ? spanMs : 0;
    for (int slot : WHOLE_SLOTS) {
      sums[slot] += values[slot] * (slot == ENERGY ? 1 : slot == USED ? ownMs : spanMs);
    }
  }

  private void begin() {
    Arrays.fill(sums, 0);
    for (int slot : PEAK_SLOTS) {
      sums[slot] = Row.UNKNOWN;
    }
    rows = 0;
    measuredMs = 0;
    startMs = endMs;
  }

  private boolean isKnown(int slot) {
    return endMs > startMs && (known & 1L << slot) != 0;
  }

  private long mean(int slot, long overMs) {
    return isKnown(slot) ? Math.round((double) sums[slot] / overMs) : Row.UNKNOWN;
  }
}
