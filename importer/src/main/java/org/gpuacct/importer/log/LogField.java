package org.gpuacct.importer.log;

import java.util.EnumSet;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.importer.series.Row;
import org.gpuacct.model.Metric;

/**
 * What a column can hold. Each has nvidia-smi's name, or gpuacct's own, and those that people make
 * up.
 */
enum LogField {
  TIME(
      "timestamp",
      "(timestamp|time|datetime|ts)(utc|iso|local|unix|epoch)?|(utc|iso|local|unix|epoch|wall|elapsed|run)(time|timestamp)?|t|seconds|uptime"),
  DATE("date", "day"),
  START("start", ""),
  END("end", ""),
  JOB("job", ""),
  ATTEMPT("attempt", ""),
  USER("user", ""),
  ACCOUNT("account", ""),
  CLUSTER("cluster", ""),
  RECORD("record_id", ""),
  SLICE("slice", ""),
  SHARE("share", ""),
  NODE("node", "(node|host|server|machine|computer)(name)?"),
  /** A further column that tells GPUs of one index apart. */
  GROUP("group_of_gpus", ""),
  TILE("tile", ""),
  PID("pid", ""),
  UUID("uuid", "gpuuuid"),
  INDEX("index", "idx|(gpu|device)(index|idx|id|number|num|no)"),
  BUS("pci.bus_id", "(gpu)?busid"),
  SERIAL("serial", "gpuserial"),
  NAME("name", "gpuname|(gpu)?model(name)?"),

  /** Its values have to tell what it is. */
  GPU("gpu", "device"),

  UTILIZATION(
      "utilization.gpu",
      "(gpu)?(util|utili[sz]ation)(gpu)?|gpu(usage|load|busy)",
      ValueParser.PERCENT,
      Metric.UTILIZATION_PERMILLE),
  BANDWIDTH(
      "utilization.memory",
      "(util|utilisation)mem(ory)?|(gpu)?mem(ory)?(util|utili[sz]ation|bandwidth)",
      ValueParser.PERCENT,
      Metric.BANDWIDTH_PERMILLE),
  MEMORY_USED(
      "memory.used",
      "(gpu|fb)?(mem|memory|vram)(used|usage)?|used(gpu)?(mem|memory)",
      ValueParser.BYTES,
      Metric.MEMORY_USED_BYTES),
  /** One process's part, where each has a row. */
  PROCESS_MEMORY("process_memory", "", ValueParser.BYTES, Metric.MEMORY_USED_BYTES),
  /** How long a process has run, where a row holds its means. */
  PROCESS_TIME("process_time", "", ValueParser.SECONDS, Row.SPAN_MS),
  MEMORY_TOTAL(
      "memory.total",
      "(gpu|fb)?(mem|memory|vram)total|total(gpu)?(mem|memory)",
      ValueParser.BYTES,
      Metric.MEMORY_TOTAL_BYTES),
  TEMPERATURE(
      "temperature.gpu",
      "(gpu)?(temp|temperature)(gpu)?",
      ValueParser.CELSIUS,
      Metric.TEMPERATURE_CELSIUS),

  // Of those with one slot, the first that has a value counts.
  POWER(
      "power.draw",
      "(gpu)?(power|pwr)(draw|usage|mean)?|watts",
      ValueParser.WATTS,
      Row.POWER_MILLIWATTS),
  POWER_AVERAGE("power.draw.average", "", ValueParser.WATTS, Row.POWER_MILLIWATTS),
  POWER_INSTANT("power.draw.instant", "", ValueParser.WATTS, Row.POWER_MILLIWATTS),
  ENFORCED_LIMIT("enforced.power.limit", "", ValueParser.WATTS, Metric.POWER_LIMIT_MILLIWATTS),
  LIMIT("power.limit", "powercap", ValueParser.WATTS, Metric.POWER_LIMIT_MILLIWATTS),

  SM("sm_activity", "", ValueParser.PERCENT, Metric.SM_PERMILLE),
  TENSOR("tensor_activity", "", ValueParser.PERCENT, Metric.TENSOR_PERMILLE),
  SHARE_USED("share_used", "", ValueParser.PERCENT_OF_SHARE, Metric.SHARE_USED_PERMILLE),
  MEASURED("measured", "", ValueParser.SECONDS, Row.MEASURED_MS),
  ENERGY("energy", "", ValueParser.JOULES, Metric.ENERGY_MILLIJOULES),
  ESTIMATED("energy_estimate", "", ValueParser.COUNT, Metric.ENERGY_ESTIMATED),
  THROTTLED("throttled", "", ValueParser.COUNT, Metric.THROTTLED),
  PEAK_FLOPS("peak_flops_estimate", "", ValueParser.PERCENT, Metric.PEAK_FLOPS_PERMILLE),
  SM_CLOCK("sm_clock_mhz", "", ValueParser.COUNT, Metric.SM_CLOCK_MEGAHERTZ),
  OCCUPANCY("sm_occupancy", "", ValueParser.PERCENT, Metric.OCCUPANCY_PERMILLE),
  DRAM("dram_activity", "", ValueParser.PERCENT, Metric.DRAM_PERMILLE),
  FP64("fp64_activity", "", ValueParser.PERCENT, Metric.FP64_PERMILLE),
  FP32("fp32_activity", "", ValueParser.PERCENT, Metric.FP32_PERMILLE),
  FP16("fp16_activity", "", ValueParser.PERCENT, Metric.FP16_PERMILLE),
  PCIE_IN("pcie_in_mibps", "", ValueParser.COUNT, Metric.PCIE_IN_MIBPS),
  PCIE_OUT("pcie_out_mibps", "", ValueParser.COUNT, Metric.PCIE_OUT_MIBPS),
  LINK_IN("link_in_mibps", "", ValueParser.COUNT, Metric.LINK_IN_MIBPS),
  LINK_OUT("link_out_mibps", "", ValueParser.COUNT, Metric.LINK_OUT_MIBPS),
  DROPPED("dropped_readings", "", ValueParser.COUNT, Metric.DROPPED_READINGS),

  /** A mask of all reasons, or a column for each. Newer drivers call them events. */
  SLOWDOWN(
      "clocks_event_reasons.active",
      "clocks(event|throttle)reasons(active|[hs]w(thermal|powerbrake)?slowdown)"),

  OTHER("-", "");

  final String word;
  final ValueParser quantity;

  /** Its place in a row; negative for what is no figure. */
  final int slot;

  private final Pattern names;

  LogField(String word, String others) {
    this(word, others, ValueParser.COUNT, -1);
  }

  LogField(String word, String others, ValueParser quantity, Metric metric) {
    this(word, others, quantity, Row.slot(metric));
  }

  LogField(String word, String others, ValueParser quantity, int slot) {
    this.word = word;
    this.quantity = quantity;
    this.slot = slot;
    this.names = Pattern.compile(letters(word) + (others.isEmpty() ? "" : "|" + others));
  }

  static LogField named(String name) {
    return Stream.of(values())
        .filter(field -> field.names.matcher(letters(name)).matches())
        .findFirst()
        .orElse(OTHER);
  }

  /** In other logs, these words may mean anything. An energy there is a counter. */
  boolean isOnlyInSaved() {
    return EnumSet.range(START, SHARE).contains(this)
        || EnumSet.range(SHARE_USED, DROPPED).contains(this);
  }

  static String letters(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\d]", "");
  }
}
