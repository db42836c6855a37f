package org.gpuacct.schedulers;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.jspecify.annotations.Nullable;

/** Named figures for a scheduler's records. One that is unknown is left out, never written as 0. */
public final class KeyValues {
  private final List<String> pairs = new ArrayList<>();

  public KeyValues add(String name, @Nullable Number value, int decimals) {
    if (value != null) {
      pairs.add(
          name
              + "="
              + BigDecimal.valueOf(
                      Math.round(value.doubleValue() * Math.pow(10, decimals)), decimals)
                  .stripTrailingZeros()
                  .toPlainString());
    }
    return this;
  }

  public List<String> toList() {
    return List.copyOf(pairs);
  }

  /**
   * A job's totals in one line. It is in lower case, which is all that sacctmgr stores before Slurm
   * 23.02.
   */
  public static String ofSummary(Summary summary) {
    Usage usage = summary.usage();
    return String.join(
        " ",
        new KeyValues()
            .add("gpu_pct", usage.utilizationPct(), 1)
            .add("gpu_measured_pct", summary.measuredPct(), 1)
            .add("gpu_seconds", summary.heldMs() / 1e3, 1)
            .add("gpu_busy_seconds", usage.busySeconds(), 1)
            .add("gpu_memory_peak_mib", summary.memoryPeakMib(), 0)
            .add("gpu_energy_joules", usage.energyJoules(), 0)
            .toList());
  }

  /** Reads lines of {@code name=value}. A name's first line counts. */
  public static Map<String, String> parse(String text) {
    Map<String, String> fields = new HashMap<>();
    text.lines()
        .map(line -> line.split("=", 2))
        .filter(pair -> pair.length == 2)
        .forEach(pair -> fields.putIfAbsent(pair[0], pair[1]));
    return fields;
  }

  /** The number that a scheduler printed, or null for anything else. */
  public static @Nullable Long number(@Nullable String text) {
    return text != null && text.matches("-?\\d{1,15}") ? Long.valueOf(text) : null;
  }

  /** A small count that a scheduler printed, or 0 for anything else. */
  public static int count(@Nullable String text) {
    return Math.clamp(requireNonNullElse(number(text), 0L), 0, 1_000_000);
  }

  /**
   * Null for what no program can have returned. PBS adds 256 to a signal's number, where shells add
   * 128.
   */
  public static @Nullable Integer exitCode(String text) {
    if (!text.matches("\\d{1,3}")) {
      return null;
    }
    int code = Integer.parseInt(text);
    return code > 256 ? code - 128 : code;
  }
}
