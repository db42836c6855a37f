package org.gpuacct.importer.series;

import java.util.Arrays;
import org.gpuacct.model.Metric;

/** One GPU at one moment. A log has millions, so one row is filled again and again. */
@SuppressWarnings("EnumOrdinal") // The positions are never stored beyond one command.
public final class Row {
  public static final long UNKNOWN = -1;

  public static final int AT_MS = 0;
  public static final int LINE = 1;

  /** Unknown for a row that stands for the time since the one before. */
  public static final int SPAN_MS = 2;

  public static final int MEASURED_MS = 3;
  public static final int POWER_MILLIWATTS = 4;

  /** How many rows it stands for; unknown for one. */
  static final int BUNDLED = 5;

  private static final int METRICS = 6;
  public static final int WIDTH = METRICS + Metric.ALL.size();

  final long[] values = new long[WIDTH];

  public Row() {
    clear();
  }

  public static int slot(Metric metric) {
    return METRICS + metric.ordinal();
  }

  public void clear() {
    Arrays.fill(values, UNKNOWN);
  }

  public long get(int slot) {
    return values[slot];
  }

  public long atMs() {
    return values[AT_MS];
  }

  public void set(int slot, long value) {
    values[slot] = value;
  }

  /** Counts a reading that cannot be true. */
  public void drop() {
    int slot = slot(Metric.DROPPED_READINGS);
    values[slot] = Math.max(0, values[slot]) + 1;
  }

  public Row copy() {
    Row copy = new Row();
    copy.copyFrom(this);
    return copy;
  }

  public boolean readsAs(Row other) {
    return Arrays.equals(values, SPAN_MS, WIDTH, other.values, SPAN_MS, WIDTH);
  }

  public boolean hasReading() {
    for (int slot = SPAN_MS; slot < WIDTH; slot++) {
      if (values[slot] != UNKNOWN) {
        return true;
      }
    }
    return false;
  }

  public int hashOfReadings() {
    return Arrays.hashCode(Arrays.copyOfRange(values, SPAN_MS, WIDTH));
  }

  long weight() {
    return Math.max(1, values[BUNDLED]);
  }

  void copyFrom(Row other) {
    System.arraycopy(other.values, 0, values, 0, WIDTH);
  }
}
