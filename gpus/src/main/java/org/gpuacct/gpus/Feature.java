package org.gpuacct.gpus;

import java.util.List;
import java.util.Locale;

/** What can be read from a GPU, and the most that each can truly be. */
public enum Feature {
  UTILIZATION(1000),
  /** The share of time in which memory was read or written. */
  MEMORY_BANDWIDTH(1000),
  SM_ACTIVITY(1000),
  TENSOR_ACTIVITY(1000),
  /** That of the busiest engine that encodes or decodes pictures. */
  VIDEO_ACTIVITY(1000),
  MEMORY_USED_BYTES(1L << 44),
  MEMORY_TOTAL_BYTES(1L << 44),
  POWER_MILLIWATTS(10_000_000),
  /** A counter, which restarts with the driver. */
  ENERGY_MILLIJOULES(1L << 56),
  POWER_LIMIT_MILLIWATTS(10_000_000),
  TEMPERATURE_CELSIUS(200),
  /** 1 if heat or the power supply slows the clocks. */
  THROTTLING(1),
  /** A counter of those that could not be corrected. */
  ECC_ERRORS(1L << 31),
  /** The rest have no figure: 1 says that the driver tells of them. */
  XID_EVENTS(1),
  PROCESSES(1),
  PROCESS_UTILIZATION(1);

  public static final List<Feature> ALL = List.of(values());

  private final long most;

  Feature(long most) {
    this.most = most;
  }

  /** Its unit is then thousandths. */
  public boolean isShareOfTime() {
    return most == 1000;
  }

  boolean canBe(long value) {
    return value >= 0 && value <= most;
  }

  /** Without the unit. */
  public String word() {
    return name().replaceFirst("_(BYTES|MILLI.*|CELSIUS)", "").toLowerCase(Locale.ROOT);
  }
}
