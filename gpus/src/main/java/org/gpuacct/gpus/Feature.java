package org.gpuacct.gpus;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Display;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Unit;

/** What can be read from a GPU, and the most that each can truly be. */
public final class Feature {
  private static final List<Feature> MADE = new ArrayList<>();

  public static final Feature UTILIZATION = of(Metric.UTILIZATION_PERMILLE);
  public static final Feature MEMORY_BANDWIDTH = of(Metric.BANDWIDTH_PERMILLE);
  public static final Feature SM_ACTIVITY = of(Metric.SM_PERMILLE);
  public static final Feature TENSOR_ACTIVITY = of(Metric.TENSOR_PERMILLE);

  /** That of the busiest engine that encodes or decodes pictures. */
  public static final Feature VIDEO_ACTIVITY = new Feature("video_activity", Unit.PERCENT.most());

  public static final Feature MEMORY_USED_BYTES = of(Metric.MEMORY_USED_BYTES);
  public static final Feature MEMORY_TOTAL_BYTES = of(Metric.MEMORY_TOTAL_BYTES);
  public static final Feature POWER_MILLIWATTS = new Feature("power", Unit.WATTS.most());

  /** A counter, which restarts with the driver. */
  public static final Feature ENERGY_MILLIJOULES = of(Metric.ENERGY_MILLIJOULES);

  public static final Feature POWER_LIMIT_MILLIWATTS =
      new Feature("power_limit", Unit.WATTS.most());
  public static final Feature TEMPERATURE_CELSIUS = of(Metric.TEMPERATURE_CELSIUS);

  /** 1 if heat or the power supply slows the clocks. */
  public static final Feature THROTTLING = new Feature("throttling", 1);

  /** A counter of those that could not be corrected. */
  public static final Feature ECC_ERRORS = new Feature("ecc_errors", 1L << 31);

  /** This and the next two have no figure: 1 says that the driver tells of them. */
  public static final Feature XID_EVENTS = new Feature("xid_events", 1);

  public static final Feature PROCESSES = new Feature("processes", 1);
  public static final Feature PROCESS_UTILIZATION = new Feature("process_utilization", 1);

  /** The means and peaks of the table of metrics, which samples take as they were read. */
  public static final Map<Metric, Feature> MEANS = readAs(Metric.Sum.MEAN);

  public static final Map<Metric, Feature> PEAKS = readAs(Metric.Sum.PEAK);
  public static final List<Feature> ALL = List.copyOf(MADE);

  private final String word;
  private final long most;
  private final int position = MADE.size();

  private Feature(String word, long most) {
    this.word = word;
    this.most = most;
    MADE.add(this);
  }

  private static Feature of(Metric metric) {
    Display display = metric.figure().display();
    return MADE.stream()
        .filter(made -> made.word.equals(display.name()))
        .findFirst()
        .orElseGet(() -> new Feature(display.name(), display.unit().most()));
  }

  private static Map<Metric, Feature> readAs(Metric.Sum sum) {
    Map<Metric, Feature> features = new EnumMap<>(Metric.class);
    Metric.summedAs(sum).stream()
        .filter(metric -> !metric.figures().isEmpty())
        .forEach(metric -> features.put(metric, of(metric)));
    return features;
  }

  /** Takes a mean or a peak of the table of metrics. */
  public static Feature reading(Metric metric) {
    return requireNonNull((metric.sum() == Metric.Sum.PEAK ? PEAKS : MEANS).get(metric));
  }

  /** Its place in {@link #ALL}. */
  int position() {
    return position;
  }

  /** Its unit is then thousandths. */
  public boolean isShareOfTime() {
    return most == Unit.PERCENT.most();
  }

  boolean canBe(long value) {
    return value >= 0 && value <= most;
  }

  /** Without the unit. */
  public String word() {
    return word;
  }
}
