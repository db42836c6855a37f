package org.gpuacct.core;

import java.util.List;
import java.util.Optional;

/**
 * What a sample can hold. Each value is a whole number, never negative, in the unit of its name.
 */
public enum Metric {
  /** The mean over the measured part of the span. */
  UTILIZATION_PERMILLE("util"),
  /** The part of the span that the utilization does not cover; absent when there is none. */
  UNMEASURED_MS("gap"),
  /** The highest reading, without the driver's reserve. */
  MEMORY_USED_BYTES("mem"),
  MEMORY_TOTAL_BYTES("memtot"),
  /** The share of time in which memory was read or written. */
  BANDWIDTH_PERMILLE("membw"),
  ENERGY_MILLIJOULES("energy"),
  /** 1 where the energy is power times time, for want of a counter. */
  ENERGY_ESTIMATED("est"),
  TEMPERATURE_CELSIUS("temp"),
  POWER_LIMIT_MILLIWATTS("plimit"),
  /** 1 where heat or the power supply slowed the clocks. The ordinary power cap does not count. */
  THROTTLED("slow"),
  /** How many impossible readings were left out. */
  DROPPED_READINGS("drop");

  public static final List<Metric> ALL = List.of(values());

  private final String storedName;

  Metric(String storedName) {
    this.storedName = storedName;
  }

  /** The name in chunks, which never changes. */
  public String storedName() {
    return storedName;
  }

  public static Optional<Metric> stored(String name) {
    for (Metric metric : ALL) {
      if (metric.storedName.equals(name)) {
        return Optional.of(metric);
      }
    }
    return Optional.empty();
  }
}
