package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a column's heading says.
 *
 * @param factor what a value without a unit of its own comes to
 * @param rank its place among its tool's names, from 1; 0 for a name that is no tool's
 */
record ColumnHeading(String text, LogField field, double factor, int rank) {
  private static final int MAX_LENGTH = 100;
  private static final Pattern WITH_UNIT =
      Pattern.compile("(.*?)\\s*[\\[(]([^\\[(]*)[\\])]|(.*?)(?:[ _.-]+([a-zA-Z]+)|[ _.-]*(%))");

  static ColumnHeading of(String text) {
    if (text.length() > MAX_LENGTH || LogField.letters(text).isEmpty()) {
      return new ColumnHeading(text, LogField.OTHER, 0, 0);
    }
    Matcher parts = WITH_UNIT.matcher(text);
    if (!parts.matches()) {
      return of(text, text, "");
    }
    if (parts.group(1) != null) {
      return of(text, parts.group(1), parts.group(2));
    }
    ColumnHeading withUnit = of(text, parts.group(3), requireNonNullElse(parts.group(4), "%"));
    return withUnit.field != LogField.OTHER || parts.group(4) == null
        ? withUnit
        : of(text, text, "");
  }

  private static ColumnHeading of(String text, String name, String unit) {
    LogField field = LogField.named(name);
    if (field == LogField.GPU && !unit.isEmpty()) {
      field = LogField.UTILIZATION;
    }
    double factor =
        field == LogField.TIME
            ? ValueParser.SECONDS.factor(unit.equalsIgnoreCase("utc") ? "" : unit)
            : field.quantity.factor(unit);
    // A bare "mem" is a share as often as an amount.
    boolean isVague =
        field == LogField.MEMORY_USED && unit.isEmpty() && !LogField.letters(name).contains("used");
    return new ColumnHeading(text, factor == 0 || isVague ? LogField.OTHER : field, factor, 0);
  }

  ColumnHeading as(LogField other) {
    return new ColumnHeading(text, other, factor, rank);
  }

  /** Whether it names a figure, in a unit that is not one of that. */
  boolean hasStrangeUnit() {
    LogField named = LogField.named(text.replaceFirst("[\\[(][^\\[(]*$", ""));
    return field == LogField.OTHER
        && rank == 0
        && factor == 0
        && named.slot >= 0
        && !named.isOnlyInSaved()
        && text.matches(".*[\\[(].*");
  }

  /** Whether it has to be said how it was read. */
  boolean isHomeMade() {
    return field != LogField.OTHER
        && rank == 0
        && field != LogField.SLOWDOWN
        && !text.matches("(?i)#?time|gpu_bus_id")
        && !LogField.letters(text)
            .replaceFirst("^gpu(?=uuid|name|serial)", "")
            .startsWith(LogField.letters(field.word));
  }

  /**
   * Whether its values may name a host, or anything else that tells two GPUs of one index apart.
   */
  boolean mayTellApart() {
    return field == LogField.NAME
        || field == LogField.BUS
        || field == LogField.SERIAL
        || (field == LogField.OTHER && rank == 0 && !text.matches("|-|pstate|.*[\\[(].*"));
  }
}
