package org.gpuacct.protocol.format;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Usage} on the wire and in the store, without its stalled and suspended time. Some parts
 * have a field and a column of their own. Any other metric goes by its name, so a new one changes
 * no format.
 */
public final class StoredUsage {
  /** A part with a place of its own. */
  public record Column(String name, int part) {
    /** Null for a peak that is unknown. */
    public @Nullable Long of(Usage usage) {
      return isPeak() && usage.part(part) < 0 ? null : usage.part(part);
    }

    boolean isPeak() {
      return Usage.NONE.part(part) < 0;
    }
  }

  private record Other(String metric, long sum, long knownMs) {}

  public static final List<Column> COLUMNS =
      List.of(
          new Column("measured_ms", Usage.timeOf(Metric.UTILIZATION_PERMILLE)),
          new Column("busy_us", Usage.sumOf(Metric.UTILIZATION_PERMILLE)),
          new Column("bandwidth_measured_ms", Usage.timeOf(Metric.BANDWIDTH_PERMILLE)),
          new Column("bandwidth_busy_us", Usage.sumOf(Metric.BANDWIDTH_PERMILLE)),
          new Column("sm_measured_ms", Usage.timeOf(Metric.SM_PERMILLE)),
          new Column("sm_busy_us", Usage.sumOf(Metric.SM_PERMILLE)),
          new Column("tensor_measured_ms", Usage.timeOf(Metric.TENSOR_PERMILLE)),
          new Column("tensor_busy_us", Usage.sumOf(Metric.TENSOR_PERMILLE)),
          new Column("used_us", Usage.USED_US),
          new Column("idle_us", Usage.IDLE_US),
          new Column("undivided_ms", Usage.timeOf(Metric.UNDIVIDED)),
          new Column("energy_measured_ms", Usage.timeOf(Metric.ENERGY_MILLIJOULES)),
          new Column("energy_estimated_ms", Usage.timeOf(Metric.ENERGY_ESTIMATED)),
          new Column("energy_millijoules", Usage.sumOf(Metric.ENERGY_MILLIJOULES)),
          new Column("dropped_readings", Usage.sumOf(Metric.DROPPED_READINGS)),
          new Column("throttled_ms", Usage.timeOf(Metric.THROTTLED)),
          new Column("memory_peak_bytes", Usage.sumOf(Metric.MEMORY_USED_BYTES)),
          new Column("memory_total_bytes", Usage.sumOf(Metric.MEMORY_TOTAL_BYTES)),
          new Column("temperature_peak_celsius", Usage.sumOf(Metric.TEMPERATURE_CELSIUS)));

  public static final Codec<Usage> CODEC =
      new Codec<>(COLUMNS.size(), StoredUsage::write, StoredUsage::read);

  private static final List<Metric> OTHER_METRICS =
      Metric.ALL.stream()
          .filter(
              metric ->
                  COLUMNS.stream()
                      .noneMatch(
                          column ->
                              column.part == Usage.sumOf(metric)
                                  || column.part == Usage.timeOf(metric)))
          .toList();

  private static final Codec<Other> OTHER =
      new Codec<>(
          0,
          (out, one) -> out.text(1, one.metric()).number(2, one.sum()).number(3, one.knownMs()),
          in -> new Other(in.text(1), in.number(2), in.number(3)));

  private static final Codec<List<Other>> OTHERS =
      new Codec<>(0, (out, one) -> out.list(1, OTHER, one), in -> in.list(1, OTHER));

  private StoredUsage() {}

  /** The sums of the metrics that have no column; null if no sample had any. */
  public static byte @Nullable [] others(Usage usage) {
    List<Other> others =
        OTHER_METRICS.stream()
            .filter(
                metric -> usage.knownMs(metric) > 0 || usage.sum(metric) != Usage.NONE.sum(metric))
            .map(metric -> new Other(metric.storedName(), usage.sum(metric), usage.knownMs(metric)))
            .toList();
    return others.isEmpty() ? null : OTHERS.encode(others);
  }

  /** Takes the values of the columns, in their order, and what {@link #others} gave. */
  public static Usage of(List<@Nullable Long> columns, byte @Nullable [] others) {
    long[] parts = Usage.blank();
    for (int i = 0; i < columns.size(); i++) {
      parts[COLUMNS.get(i).part] = requireNonNullElse(columns.get(i), -1L);
    }
    for (Other other :
        others == null || others.length == 0 ? List.<Other>of() : OTHERS.decode("sum", others)) {
      Metric.stored(other.metric)
          .ifPresent(
              metric -> {
                parts[Usage.sumOf(metric)] = other.sum;
                parts[Usage.timeOf(metric)] = other.knownMs;
              });
    }
    return new Usage(parts);
  }

  private static void write(FieldWriter out, Usage usage) {
    int tag = 1;
    for (Column column : COLUMNS) {
      if (column.isPeak()) {
        out.optionalNumber(tag++, column.of(usage));
      } else {
        out.number(tag++, usage.part(column.part));
      }
    }
    out.bytes(tag, requireNonNullElse(others(usage), new byte[0]));
  }

  private static Usage read(FieldReader in) {
    List<@Nullable Long> values = new ArrayList<>();
    for (Column column : COLUMNS) {
      int tag = values.size() + 1;
      values.add(column.isPeak() ? in.optionalNumber(tag) : Long.valueOf(in.number(tag)));
    }
    return of(values, in.bytes(values.size() + 1));
  }
}
