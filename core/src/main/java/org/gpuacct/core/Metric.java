package org.gpuacct.core;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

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
  /** The mean share of the multiprocessors that had work. */
  SM_PERMILLE("sm"),
  /** The same for the tensor cores. */
  TENSOR_PERMILLE("tensor"),
  /** That of the busiest video engine, where one worked. The utilization is never below it. */
  VIDEO_PERMILLE("video"),
  ENERGY_MILLIJOULES("energy"),
  /**
   * {@link #FROM_POWER} or {@link #FROM_CARD}; absent where a counter of its own gave the energy.
   */
  ENERGY_ESTIMATED("est"),
  /**
   * On a shared GPU: the utilization over the holder's share. Above 1000 it took more than that.
   */
  SHARE_USED_PERMILLE("used"),
  /** 1 where a shared GPU did work whose job could not be told, and each got some by its share. */
  UNDIVIDED("undiv"),
  TEMPERATURE_CELSIUS("temp"),
  POWER_LIMIT_MILLIWATTS("plimit"),
  /** 1 where heat or the power supply slowed the clocks. The ordinary power cap does not count. */
  THROTTLED("slow"),
  /** How many impossible readings were left out. */
  DROPPED_READINGS("drop");

  public static final List<Metric> ALL = List.of(values());
  public static final Set<Metric> EVERY = Set.copyOf(ALL);

  /** The energy is power times time, for want of a counter. */
  public static final long FROM_POWER = 1;

  /** The energy is a share of the card's, so it tells little of what this GPU did. */
  public static final long FROM_CARD = 2;

  private static final Map<String, Metric> BY_STORED_NAME =
      ALL.stream().collect(Collectors.toMap(Metric::storedName, metric -> metric));

  private final String storedName;

  Metric(String storedName) {
    this.storedName = storedName;
  }

  /** The name in chunks, which never changes. */
  public String storedName() {
    return storedName;
  }

  public static Optional<Metric> stored(String name) {
    return Optional.ofNullable(BY_STORED_NAME.get(name));
  }
}
