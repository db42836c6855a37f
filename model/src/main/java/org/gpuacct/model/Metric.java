package org.gpuacct.model;

import static org.gpuacct.model.Display.Place.GPU;
import static org.gpuacct.model.Display.Place.JOB;
import static org.gpuacct.model.Display.Place.LIVE;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The table of metrics. Samples, chunks, sums, reports, charts and /metrics all follow from its
 * rows. A value is a whole number, never negative, in the unit of its name.
 */
public enum Metric {
  /** The mean over the measured part of the span. */
  UTILIZATION_PERMILLE(
      "util", Sum.MEAN, Display.of("utilization", Unit.PERCENT, "Utilization").in(LIVE)),
  /** The part of the span that the utilization does not cover; absent when there is none. */
  UNMEASURED_MS("gap", Sum.COUNT),
  /** The highest reading, without the driver's reserve. */
  MEMORY_USED_BYTES(
      "mem",
      Sum.PEAK,
      Display.of("memory_used", Unit.BYTES, "Memory")
          .total("memory_peak")
          .headed("PEAK MEM")
          .in(GPU, LIVE)),
  MEMORY_TOTAL_BYTES("memtot", Sum.PEAK, Display.of("memory_total", Unit.BYTES, "Total memory")),
  /** The share of time in which memory was read or written. */
  BANDWIDTH_PERMILLE(
      "membw",
      Sum.MEAN,
      Display.of("memory_bandwidth", Unit.PERCENT, "Memory bandwidth").headed("MEM BW")),
  ENERGY_MILLIJOULES(
      "energy",
      Sum.AMOUNT,
      Display.of("power", Unit.WATTS, "Power").total("power_mean").headed("POWER").in(GPU, LIVE),
      Display.of("energy", Unit.JOULES, "Energy")),
  TEMPERATURE_CELSIUS(
      "temp",
      Sum.PEAK,
      Display.of("temperature", Unit.CELSIUS, "Temperature")
          .total("temperature_peak")
          .headed("TEMP")),
  /** 1 where heat or the power supply slowed the clocks. The ordinary power cap does not count. */
  THROTTLED("slow", Sum.FLAG, Display.of("throttled", Unit.SECONDS, "Throttled")),
  /** The mean share of the multiprocessors that had work. */
  SM_PERMILLE(
      "sm",
      Sum.MEAN,
      Display.of("sm_activity", Unit.PERCENT, "SM activity").headed("SM").in(GPU, JOB)),
  /** The same for the tensor cores. */
  TENSOR_PERMILLE(
      "tensor",
      Sum.MEAN,
      Display.of("tensor_activity", Unit.PERCENT, "Tensor activity").in(GPU, JOB)),
  /** That of the busiest video engine, where one worked. The utilization is never below it. */
  VIDEO_PERMILLE("video", Sum.MEAN),
  /**
   * {@link #FROM_POWER} or {@link #FROM_CARD}; absent where a counter of its own gave the energy.
   */
  ENERGY_ESTIMATED("est", Sum.FLAG),
  /**
   * On a shared GPU: the utilization over the holder's share. Above 1000 it took more than that.
   */
  SHARE_USED_PERMILLE("used", Sum.MEAN),
  /** 1 where a shared GPU did work whose job could not be told, and each got some by its share. */
  UNDIVIDED("undiv", Sum.FLAG),
  POWER_LIMIT_MILLIWATTS("plimit", Sum.PEAK),
  /** How many impossible readings were left out. */
  DROPPED_READINGS("drop", Sum.COUNT),
  /** The tensor activity times the SM clock over its maximum. */
  PEAK_FLOPS_PERMILLE(
      "ofu",
      Sum.MEAN,
      Display.detail("peak_flops_estimate", Unit.PERCENT, "Share of peak arithmetic, estimated")),
  SM_CLOCK_MEGAHERTZ("clock", Sum.MEAN, Display.detail("sm_clock", Unit.MEGAHERTZ, "SM clock")),
  /** The warps that were resident, of all that fit. */
  OCCUPANCY_PERMILLE("occ", Sum.MEAN, Display.detail("sm_occupancy", Unit.PERCENT, "SM occupancy")),
  /** The share of the memory's highest rate that was used. */
  DRAM_PERMILLE(
      "dram",
      Sum.MEAN,
      Display.detail("dram_activity", Unit.PERCENT, "Share of peak memory bandwidth")),
  FP64_PERMILLE("fp64", Sum.MEAN, Display.detail("fp64_activity", Unit.PERCENT, "FP64 pipes")),
  FP32_PERMILLE("fp32", Sum.MEAN, Display.detail("fp32_activity", Unit.PERCENT, "FP32 pipes")),
  FP16_PERMILLE("fp16", Sum.MEAN, Display.detail("fp16_activity", Unit.PERCENT, "FP16 pipes")),
  PCIE_IN_MIBPS(
      "pcirx", Sum.MEAN, Display.detail("pcie_in", Unit.MIB_PER_SECOND, "PCIe, to the GPU")),
  PCIE_OUT_MIBPS(
      "pcitx", Sum.MEAN, Display.detail("pcie_out", Unit.MIB_PER_SECOND, "PCIe, from the GPU")),
  LINK_IN_MIBPS(
      "linkrx",
      Sum.MEAN,
      Display.detail("link_in", Unit.MIB_PER_SECOND, "NVLink or xGMI, to the GPU")),
  LINK_OUT_MIBPS(
      "linktx",
      Sum.MEAN,
      Display.detail("link_out", Unit.MIB_PER_SECOND, "NVLink or xGMI, from the GPU"));

  /** How samples add up. */
  public enum Sum {
    /** Weighted by time. */
    MEAN,
    PEAK,
    /** Added up, with the time for which it was known. */
    AMOUNT,
    /** Added up, where an absent one is 0. */
    COUNT,
    /** The time for which it was set. */
    FLAG
  }

  public static final List<Metric> ALL = List.of(values());
  public static final Set<Metric> EVERY = Set.copyOf(ALL);

  /** The energy is power times time, for want of a counter. */
  public static final long FROM_POWER = 1;

  /** The energy is a share of the card's, so it tells little of what this GPU did. */
  public static final long FROM_CARD = 2;

  private static final Map<String, Metric> BY_STORED_NAME =
      ALL.stream().collect(Collectors.toMap(Metric::storedName, metric -> metric));

  private final String storedName;
  private final Sum sum;

  @SuppressWarnings("ImmutableEnumChecker") // The list cannot be changed.
  private final List<Figure> figures;

  Metric(String storedName, Sum sum, Display... displays) {
    this.storedName = storedName;
    this.sum = sum;
    figures = Stream.of(displays).map(display -> new Figure(this, display)).toList();
  }

  /** The name in chunks and stored sums, which never changes. */
  public String storedName() {
    return storedName;
  }

  public Sum sum() {
    return sum;
  }

  public List<Figure> figures() {
    return figures;
  }

  /** Its own, for one that is shown. */
  public Figure figure() {
    return figures.getLast();
  }

  public static List<Metric> summedAs(Sum sum) {
    return ALL.stream().filter(metric -> metric.sum == sum).toList();
  }

  public static Optional<Metric> stored(String name) {
    return Optional.ofNullable(BY_STORED_NAME.get(name));
  }
}
