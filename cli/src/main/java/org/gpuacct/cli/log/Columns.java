package org.gpuacct.cli.log;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.cli.config.Timestamps;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.jspecify.annotations.Nullable;

/** A log's header, which says how to read its lines. */
final class Columns {
  private static final List<String> POWER =
      List.of("power.draw", "power.draw.average", "power.draw.instant");
  private static final List<String> FIGURES =
      Stream.concat(
              Stream.of("utilization.gpu", "utilization.memory", "memory.used", "temperature.gpu"),
              POWER.stream())
          .toList();
  private static final List<String> IDENTITIES =
      List.of("uuid", "index", "pci.bus.id", "bus.id", "serial");
  private static final long SLOWDOWN_BITS = 0x8 | 0x20 | 0x40 | 0x80;
  private static final Pattern HEADING = Pattern.compile("#?\\s*(.*?)\\s*(?:[\\[(](.*)[\\])])?");
  private static final Pattern QUANTITY =
      Pattern.compile("([-+]?\\d[\\d.,' ]*?(?:[eE][-+]?\\d+)?)\\s*(%|W|°?C|[KMG]?i?B)?");
  private static final Pattern GROUPED = Pattern.compile("[1-9]\\d{0,2}([.,' ]\\d{3})+");
  private static final Pattern NO_VALUE =
      Pattern.compile("(?i)|-|\\[.*\\]|#?N/?A|NaN|null|none|ERR!|Not Supported|Unknown Error");

  /** A line that is not a row of this log. */
  static final class BadLine extends Exception {
    private static final long serialVersionUID = 1;

    BadLine(String reason) {
      super(reason, null, false, false);
    }
  }

  private final List<String> names = new ArrayList<>();
  private final List<String> units = new ArrayList<>();
  private final List<Integer> slowdowns;

  Columns(List<String> headings) {
    for (String cell : headings) {
      Matcher heading = HEADING.matcher(cell);
      boolean plain = heading.matches();
      // nvidia-smi also knows gpu_uuid and gpu_name, and spreadsheets put blanks for dots.
      names.add(
          plain
              ? heading
                  .group(1)
                  .toLowerCase(Locale.ROOT)
                  .replaceAll("[ _]+", ".")
                  .replaceFirst("^gpu\\.", "")
              : "");
      units.add(plain ? requireNonNullElse(heading.group(2), "") : "");
    }
    while (!names.isEmpty() && names.getLast().isEmpty()) {
      names.removeLast();
    }
    slowdowns =
        IntStream.range(0, names.size())
            .filter(
                i ->
                    names
                        .get(i)
                        .matches("clocks\\.(event|throttle)\\.reasons\\.(active|.*slowdown)"))
            .boxed()
            .toList();
  }

  boolean hasTime() {
    return names.contains("timestamp");
  }

  boolean hasFigures() {
    return FIGURES.stream().anyMatch(names::contains);
  }

  Row read(int line, List<String> cells, Timestamps timestamps) throws BadLine {
    if (cells.size() < names.size()
        || cells.stream().skip(names.size()).anyMatch(cell -> !cell.isEmpty())) {
      throw new BadLine("it has " + cells.size() + " cells, not " + names.size());
    }
    String time = cell(cells, "timestamp");
    long atMs =
        timestamps
            .parseMs(time)
            .orElseThrow(() -> new BadLine("its time is not written like 2026/03/01 14:30:00.000"));
    Double utilization = number(cells, "utilization.gpu");
    Sample values =
        Sample.over(atMs, atMs)
            .set(Metric.UTILIZATION_PERMILLE, scaled(utilization, 100, 10))
            .set(
                Metric.DROPPED_READINGS,
                utilization != null && scaled(utilization, 100, 10) == null ? 1L : null)
            .set(Metric.BANDWIDTH_PERMILLE, scaled(number(cells, "utilization.memory"), 100, 10))
            .set(Metric.MEMORY_USED_BYTES, bytes(cells, "memory.used"))
            .set(Metric.MEMORY_TOTAL_BYTES, bytes(cells, "memory.total"))
            .set(
                Metric.POWER_LIMIT_MILLIWATTS,
                scaled(
                    number(
                        cells,
                        names.contains("enforced.power.limit")
                            ? "enforced.power.limit"
                            : "power.limit"),
                    10_000,
                    1000))
            .set(Metric.THROTTLED, isThrottled(cells) ? 1L : null)
            .set(Metric.TEMPERATURE_CELSIUS, scaled(number(cells, "temperature.gpu"), 200, 1))
            .build();
    Double watts = null;
    for (String name : POWER) {
      watts = watts != null ? watts : number(cells, name);
    }
    Long index = scaled(number(cells, "index"), 9999, 1);
    String identity =
        IDENTITIES.stream()
            .filter(name -> !NO_VALUE.matcher(cell(cells, name)).matches())
            .findFirst()
            .map(name -> name.equals("index") ? String.valueOf(index) : cell(cells, name))
            .orElse("");
    if (identity.isEmpty() && (names.contains("index") || names.contains("uuid"))) {
      throw new BadLine("it names no GPU");
    }
    return new Row(
        line,
        identity,
        index == null ? null : index.intValue(),
        text(cells, "uuid"),
        text(cells, "name"),
        values,
        scaled(watts, 10_000, 1) == null ? null : watts);
  }

  /** A mask of all reasons, or a column for each. Newer drivers call them events. */
  private boolean isThrottled(List<String> cells) {
    return slowdowns.stream()
        .map(cells::get)
        .anyMatch(
            cell ->
                cell.equalsIgnoreCase("Active")
                    || (cell.matches("0x\\p{XDigit}{1,16}")
                        && (Long.parseUnsignedLong(cell.substring(2), 16) & SLOWDOWN_BITS) != 0));
  }

  private String cell(List<String> cells, String name) {
    return names.contains(name) ? cells.get(names.indexOf(name)) : "";
  }

  private @Nullable String text(List<String> cells, String name) {
    return NO_VALUE.matcher(cell(cells, name)).matches() ? null : cell(cells, name).intern();
  }

  private @Nullable Long bytes(List<String> cells, String name) throws BadLine {
    Double amount = number(cells, name);
    if (amount == null) {
      return null;
    }
    String unit =
        cell(cells, name).endsWith("B") ? cell(cells, name) : units.get(names.indexOf(name));
    return scaled(amount, 1e7, unit.endsWith("GiB") || unit.endsWith("GB") ? 1L << 30 : 1L << 20);
  }

  private @Nullable Double number(List<String> cells, String name) throws BadLine {
    String cell = cell(cells, name);
    if (cell.isEmpty() || NO_VALUE.matcher(cell).matches()) {
      return null;
    }
    Matcher quantity = QUANTITY.matcher(cell);
    try {
      String digits = quantity.matches() ? quantity.group(1) : "";
      // Memory comes in whole MiB, so a mark before three digits groups thousands.
      boolean grouped =
          name.startsWith("memory")
              && !(cell + units.get(names.indexOf(name))).contains("G")
              && GROUPED.matcher(digits).matches();
      return Double.valueOf(grouped ? digits.replaceAll("\\D", "") : digits.replace(',', '.'));
    } catch (NumberFormatException e) {
      throw new BadLine("its " + name + " is no number");
    }
  }

  /** Unknown where the value is impossible. */
  private static @Nullable Long scaled(@Nullable Double value, double most, long factor) {
    return value == null || value < 0 || value > most ? null : Math.round(value * factor);
  }
}
