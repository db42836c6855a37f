package org.gpuacct.importer.log;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.importer.series.Row;

/** Reads a figure into the whole number that a row has. */
enum ValueParser {
  PERCENT("%", 1e3),
  PERCENT_OF_SHARE("%", 1e9),
  BYTES("MiB", 1e13),
  WATTS("W", 1e7),
  CELSIUS("C", 200),
  SECONDS("s", 1e12),
  JOULES("J", 1e15),
  COUNT("", 1e9);

  static final long IMPOSSIBLE = -2;

  private static final Pattern NO_VALUE =
      Pattern.compile(
          "(?i)|-+|\\[.*\\]|#?N/?A( \\(.*\\))?|NaN|null|none|ERR!|Not Supported|Unknown Error");
  private static final Pattern NUMBER =
      Pattern.compile("([-+]?[\\d.,][\\d.,' ]*+(?:[eE][-+]?\\d{1,3})?)[\\s°]*([%a-zA-Z]*)");
  private static final Pattern GROUPED = Pattern.compile("[1-9]\\d{0,2}([.,]\\d{3})+");
  private static final int MOST_DIGITS = 15;
  private static final int MAX_LENGTH = 100;

  private final String usualUnit;
  private final double usualFactor;
  private final double most;

  ValueParser(String usualUnit, double most) {
    this.usualUnit = " " + usualUnit;
    this.usualFactor =
        switch (usualUnit) {
          case "%" -> 10;
          case "MiB" -> 0x1p20;
          case "W", "s", "J" -> 1e3;
          default -> 1;
        };
    this.most = most;
  }

  static boolean isNoValue(String cell) {
    return NO_VALUE.matcher(cell).matches();
  }

  /** What one of a unit comes to; 0 if it is a unit of something else. Tools write MB for MiB. */
  double factor(String unit) {
    String word = unit.toLowerCase(Locale.ROOT).replaceAll("[°\\s]", "");
    return word.isEmpty()
        ? usualFactor
        : switch (this) {
          case PERCENT, PERCENT_OF_SHARE ->
              word.matches("%|pct|perc(ent)?") ? 10 : word.equals("ratio") ? 1e3 : 0;
          case BYTES ->
              word.matches("b|bytes")
                  ? 1
                  : word.matches("[kmg]i?b") ? Math.pow(1024, " kmg".indexOf(word.charAt(0))) : 0;
          case WATTS -> word.matches("w|watts?") ? 1e3 : word.equals("mw") ? 1 : 0;
          case CELSIUS -> word.matches("(deg)?c|celsius") ? 1 : 0;
          case SECONDS -> word.matches("s|secs?|seconds") ? 1e3 : word.equals("ms") ? 1 : 0;
          case JOULES -> word.matches("j|joules") ? 1e3 : 0;
          case COUNT -> 0;
        };
  }

  /** A cell as nvidia-smi writes it needs no pattern, which is ten times as fast. */
  long read(String cell, ColumnHeading heading) {
    long digits = 0;
    long divisor = 0;
    int at = 0;
    int to = cell.length();
    for (int last = Math.min(to, MOST_DIGITS); at < last; at++) {
      char c = cell.charAt(at);
      if (c >= '0' && c <= '9') {
        digits = 10 * digits + c - '0';
        divisor *= 10;
      } else if (c == '.' && divisor == 0 && at > 0 && this != BYTES) {
        divisor = 1;
      } else {
        break;
      }
    }
    if (at == 0 || (at < to && (to - at != usualUnit.length() || !cell.endsWith(usualUnit)))) {
      return cell.equals("[N/A]") ? Row.UNKNOWN : readAnySpelling(cell, heading);
    }
    double value = digits * (at < to ? usualFactor : heading.factor());
    return checked(divisor > 1 ? value / divisor : value);
  }

  private long readAnySpelling(String text, ColumnHeading heading) {
    String cell = text.replace('\u00A0', ' ').replace('\u202F', ' ').strip();
    if (isNoValue(cell)) {
      return Row.UNKNOWN;
    }
    Matcher number = NUMBER.matcher(cell.length() > MAX_LENGTH ? "" : cell);
    try {
      double factor =
          !number.matches()
              ? 0
              : number.group(2).isEmpty() ? heading.factor() : factor(number.group(2));
      if (factor > 0) {
        return checked(factor * Double.parseDouble(plain(number.group(1), factor)));
      }
    } catch (NumberFormatException e) {
      // The same is said of it.
    }
    throw new BadLine(
        "its " + heading.field().word + " is no number" + (this == COUNT ? "" : " of" + usualUnit));
  }

  /**
   * Memory comes in whole MiB and no GPU draws 1.2 W, so a mark before three digits groups them
   * there.
   */
  private String plain(String written, double factor) {
    String digits = written.replaceAll("[' ]", "");
    if ((this == BYTES && factor <= 0x1p20 && GROUPED.matcher(digits).matches())
        || (this == WATTS && digits.matches("[12],\\d{3}"))) {
      return digits.replaceAll("\\D", "");
    }
    boolean hasBoth = digits.contains(".") && digits.contains(",");
    return (!hasBoth
            ? digits
            : digits.replace(digits.lastIndexOf('.') > digits.lastIndexOf(',') ? "," : ".", ""))
        .replace(',', '.');
  }

  private long checked(double value) {
    return value < 0 || value > most ? IMPOSSIBLE : Math.round(value);
  }
}
