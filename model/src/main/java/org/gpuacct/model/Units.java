package org.gpuacct.model;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures as people read them. What is unknown is a dash. */
public final class Units {
  public static final String UNKNOWN = "-";

  private static final int MOST_NAMED = 8;
  private static final DateTimeFormatter MINUTE =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm", Locale.ROOT);
  private static final DateTimeFormatter SECOND =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss xxx", Locale.ROOT);

  private Units() {}

  /** Only a true 0 or 100 is shown as such: the difference tells an idle job from a slow one. */
  public static String percent(@Nullable Double value) {
    if (value == null) {
      return UNKNOWN;
    }
    return value > 0 && value < 0.05
        ? "<0.1%"
        : decimals(value < 100 ? Math.min(value, 99.9) : value, 1) + "%";
  }

  public static String bytes(@Nullable Long value) {
    if (value == null) {
      return UNKNOWN;
    }
    return value < 1L << 30
        ? decimals(value / 0x1p20, 0) + " MiB"
        : decimals(value / 0x1p30, 1) + " GiB";
  }

  public static String watts(@Nullable Double value) {
    return value == null ? UNKNOWN : decimals(value, 0) + " W";
  }

  public static String energy(@Nullable Double joules) {
    if (joules == null) {
      return UNKNOWN;
    }
    return joules < 3.6e6
        ? decimals(joules / 3600, joules < 36_000 ? 2 : 1) + " Wh"
        : decimals(joules / 3.6e6, 2) + " kWh";
  }

  public static String celsius(@Nullable Long value) {
    return value == null ? UNKNOWN : value + " C";
  }

  public static String gpuTime(@Nullable Double seconds) {
    if (seconds == null) {
      return "unknown GPU-hours";
    }
    return seconds < 360
        ? decimals(seconds, 1) + " GPU-seconds"
        : decimals(seconds / 3600, 2) + " GPU-hours";
  }

  /** In its two largest units. */
  public static String span(double seconds) {
    long whole = Math.round(seconds);
    if (whole < 60) {
      return whole + "s";
    }
    if (whole < 3600) {
      return pair(whole / 60, "m", whole % 60, "s");
    }
    return whole < 86_400
        ? pair(whole / 3600, "h", whole / 60 % 60, "m")
        : pair(whole / 86_400, "d", whole / 3600 % 24, "h");
  }

  /** Reports give times to the second. */
  public static Instant toSecond(long ms) {
    return Instant.ofEpochSecond(Math.floorDiv(ms, 1000));
  }

  /** A card's number, and after a point the slice's. */
  public static String gpu(@Nullable Integer index, @Nullable Integer slice) {
    return text(index) + (slice == null ? "" : "." + slice);
  }

  public static String minute(@Nullable Instant time) {
    return time == null ? UNKNOWN : MINUTE.format(time.atZone(ZoneId.systemDefault()));
  }

  public static String second(Instant time) {
    return SECOND.format(time.atZone(ZoneId.systemDefault()));
  }

  public static String text(@Nullable Object value) {
    return value == null ? UNKNOWN : printable(value.toString());
  }

  private static String pair(long large, String largeUnit, long small, String smallUnit) {
    return large + largeUnit + (small == 0 ? "" : small + smallUnit);
  }

  /** A figure without its unit, with the decimals that suit the largest of its column. */
  public static String amount(@Nullable Double value, double largest, int leastDecimals) {
    return value == null
        ? UNKNOWN
        : decimals(
            value,
            Math.max(leastDecimals, largest >= 10 ? 1 : largest >= 1 ? 2 : largest >= 0.1 ? 3 : 4));
  }

  public static String hours(@Nullable Double seconds, double largestSeconds) {
    return amount(seconds == null ? null : seconds / 3600, largestSeconds / 3600, 1);
  }

  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** The first few names, and how many more there are. */
  public static String some(List<String> names) {
    return String.join(", ", names.subList(0, Math.min(MOST_NAMED, names.size())))
        + (names.size() > MOST_NAMED ? " and " + (names.size() - MOST_NAMED) + " more" : "");
  }

  public static String shortened(@Nullable String text, int length) {
    String safe = text(text);
    return safe.codePointCount(0, safe.length()) <= length
        ? safe
        : safe.substring(0, safe.offsetByCodePoints(0, length - 1)) + "+";
  }

  /** A paragraph, whose later lines are indented as far as its first. */
  public static String wrapped(String lead, String paragraph, int width) {
    StringBuilder lines = new StringBuilder();
    StringBuilder line = new StringBuilder(lead);
    for (String word : text(paragraph).split(" ", -1)) {
      if (line.length() > lead.length() && line.length() > width - word.length()) {
        lines.append(line.toString().stripTrailing()).append('\n');
        line = new StringBuilder(" ".repeat(lead.length()));
      }
      line.append(word).append(' ');
    }
    return lines + line.toString().stripTrailing() + "\n";
  }

  /** For a command that people will paste into their shell. */
  public static String shellWord(String word) {
    return word.matches("[\\w.+-]+") ? word : "'" + text(word).replace("'", "'\\''") + "'";
  }

  /** With no zeros after the point. */
  public static String number(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }

  private static String decimals(double value, int count) {
    return BigDecimal.valueOf(value).setScale(count, RoundingMode.HALF_UP).toPlainString();
  }

  /** Someone else's text, without the characters that would steer a terminal or start a line. */
  public static String printable(String text) {
    StringBuilder safe = new StringBuilder();
    text.codePoints()
        .forEach(
            c ->
                safe.appendCodePoint(
                    switch (Character.getType(c)) {
                      case Character.CONTROL,
                          Character.FORMAT,
                          Character.LINE_SEPARATOR,
                          Character.PARAGRAPH_SEPARATOR ->
                          '?';
                      default -> c;
                    }));
    return safe.toString();
  }
}
