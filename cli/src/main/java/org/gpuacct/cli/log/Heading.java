package org.gpuacct.cli.log;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a column's heading says.
 *
 * @param factor what a value without a unit of its own comes to
 * @param rank its place among its tool's names, from 1; 0 for a name that is no tool's
 */
record Heading(String text, Field field, double factor, int rank) {
  private static final int MAX_LENGTH = 100;
  private static final Pattern WITH_UNIT =
      Pattern.compile("(.*?)\\s*[\\[(]([^\\[(]*)[\\])]|(.*?)(?:[ _.-]+([a-zA-Z]+)|[ _.-]*(%))");

  static Heading of(String text) {
    if (text.length() > MAX_LENGTH || Field.letters(text).isEmpty()) {
      return new Heading(text, Field.OTHER, 0, 0);
    }
    Matcher parts = WITH_UNIT.matcher(text);
    if (!parts.matches()) {
      return of(text, text, "");
    }
    if (parts.group(1) != null) {
      return of(text, parts.group(1), parts.group(2));
    }
    Heading withUnit = of(text, parts.group(3), requireNonNullElse(parts.group(4), "%"));
    return withUnit.field != Field.OTHER || parts.group(4) == null ? withUnit : of(text, text, "");
  }

  private static Heading of(String text, String name, String unit) {
    Field field = Field.named(name);
    if (field == Field.GPU && !unit.isEmpty()) {
      field = Field.UTILIZATION;
    }
    double factor =
        field == Field.TIME
            ? Quantity.SECONDS.factor(unit.equalsIgnoreCase("utc") ? "" : unit)
            : field.quantity.factor(unit);
    // A bare "mem" is a share as often as an amount.
    boolean isVague =
        field == Field.MEMORY_USED && unit.isEmpty() && !Field.letters(name).contains("used");
    return new Heading(text, factor == 0 || isVague ? Field.OTHER : field, factor, 0);
  }

  Heading as(Field other) {
    return new Heading(text, other, factor, rank);
  }

  /** Whether it names a figure, in a unit that is not one of that. */
  boolean hasStrangeUnit() {
    Field named = Field.named(text.replaceFirst("[\\[(][^\\[(]*$", ""));
    return field == Field.OTHER
        && rank == 0
        && factor == 0
        && named.slot >= 0
        && !named.isOnlyInSaved()
        && text.matches(".*[\\[(].*");
  }

  /** Whether it has to be said how it was read. */
  boolean isHomeMade() {
    return field != Field.OTHER
        && rank == 0
        && field != Field.SLOWDOWN
        && !text.matches("(?i)#?time|gpu_bus_id")
        && !Field.letters(text)
            .replaceFirst("^gpu(?=uuid|name|serial)", "")
            .startsWith(Field.letters(field.word));
  }

  /**
   * Whether its values may name a host, or anything else that tells two GPUs of one index apart.
   */
  boolean mayTellApart() {
    return field == Field.NAME
        || field == Field.BUS
        || field == Field.SERIAL
        || (field == Field.OTHER && rank == 0 && !text.matches("|-|pstate|.*[\\[(].*"));
  }
}
