package org.gpuacct.importer.log;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.Timestamps;
import org.gpuacct.host.text.WrittenTime;
import org.jspecify.annotations.Nullable;

/** Reads a column of times, row after row, since the one before tells what a time leaves open. */
final class TimeColumn {
  private static final long DAY_MS = 86_400_000;
  private static final Pattern BEFORE_SECONDS =
      Pattern.compile("\\d:[0-5]\\d:(?=[0-5]\\d)|^(\\d{8})(?=\\d\\d([.,]\\d*)?$)");
  private static final Pattern CLOCK =
      Pattern.compile("\\d\\d?:\\d\\d:\\d\\d([.,]\\d+)?( ?[AaPp][Mm])?");
  private static final Pattern COUNT = Pattern.compile("\\d{1,9}([.,]\\d{1,20})?");

  /** How the times are written. */
  enum Kind {
    DATED,
    /** A spreadsheet's days, with the time as their fraction. */
    SERIAL,
    TIME_OF_DAY,
    ELAPSED;

    static Kind of(List<String> values) {
      String typical = values.isEmpty() ? "" : values.get(values.size() / 2);
      if (!COUNT.matcher(typical).matches()) {
        return CLOCK.matcher(typical).matches() ? TIME_OF_DAY : DATED;
      }
      DoubleSummaryStatistics all =
          values.stream()
              .filter(COUNT.asMatchPredicate())
              .mapToDouble(value -> Double.parseDouble(value.replace(',', '.')))
              .summaryStatistics();
      return all.getMin() > 40_000
              && all.getMax() < 60_000
              && all.getMax() - all.getMin() < 0.005 * all.getCount()
          ? SERIAL
          : ELAPSED;
    }

    boolean hasDate() {
      return this == DATED || this == SERIAL;
    }
  }

  private final Timestamps timestamps;
  private final Kind kind;
  private final double elapsedFactor;
  private final RepeatedHour hour;

  /**
   * The text around what changes in the latest time, and the instant at which that was zero. It is
   * the minutes and seconds; only the seconds near a change of the clocks, and the last two digits
   * of an epoch time.
   */
  private @Nullable String prefix;

  private String suffix = "";
  private char highestTens;
  private boolean mayHaveComma;
  private boolean hasMinutes;
  private long baseMs;

  /** What {@link #readClock} has read. */
  private long clockMs;

  private @Nullable Long previousOfDayMs;

  TimeColumn(Timestamps timestamps, Kind kind, double elapsedFactor, long secondHourLine) {
    hour = new RepeatedHour(secondHourLine);
    this.timestamps = timestamps;
    this.kind = kind;
    this.elapsedFactor = elapsedFactor;
  }

  RepeatedHour hour() {
    return hour;
  }

  /** Only the first row of each hour is parsed whole. */
  long read(String text, long line) {
    if (prefix != null && text.startsWith(prefix)) {
      int end = readClock(text, prefix.length());
      if (end + suffix.length() == text.length() && text.endsWith(suffix)) {
        return hour.follow(baseMs + clockMs);
      }
    }
    if (!kind.hasDate()) {
      return undatedMs(text);
    }
    List<Long> meaningsMs =
        timestamps.meaningsMs(
            kind == Kind.SERIAL ? WrittenTime.ofSerialDays(count(text), 1) : text);
    if (meaningsMs.isEmpty()) {
      throw new BadLine("its time is not a date and a time of day");
    }
    long atMs = hour.choose(meaningsMs, text, line);
    Matcher before = BEFORE_SECONDS.matcher(text);
    prefix = null;
    if (before.find()) {
      highestTens = before.group(1) == null ? '5' : '9';
      mayHaveComma = text.startsWith(",", before.end() + 2);
      ZoneOffsetTransition change =
          timestamps.zone().getRules().nextTransition(Instant.ofEpochMilli(atMs - DAY_MS));
      hasMinutes =
          before.group(1) == null
              && (change == null || change.getInstant().toEpochMilli() > atMs + DAY_MS);
      int from = before.end() - (hasMinutes ? 3 : 0);
      suffix = text.substring(readClock(text, from));
      prefix = text.substring(0, from);
      baseMs = atMs - clockMs;
    }
    return hour.follow(atMs);
  }

  /** A time of day lies on the day that brings it nearest to the one before. */
  private long undatedMs(String text) {
    if (kind == Kind.ELAPSED) {
      return Math.round(count(text) * elapsedFactor);
    }
    long ms =
        WrittenTime.typed("1970-01-01 " + text, ZoneOffset.UTC)
            .orElseThrow(() -> new BadLine("its time is not a time of day"))
            .toEpochMilli();
    previousOfDayMs =
        previousOfDayMs == null
            ? ms
            : ms + DAY_MS * Math.floorDiv(previousOfDayMs - ms + DAY_MS / 2, DAY_MS);
    return previousOfDayMs;
  }

  private static double count(String text) {
    if (!COUNT.matcher(text).matches()) {
      throw new BadLine("its time is no number");
    }
    return new BigDecimal(text.replace(',', '.')).doubleValue();
  }

  /** Returns where the seconds end, or a negative number. */
  private int readClock(String text, int from) {
    int minutes = hasMinutes ? twoDigits(text, from) : 0;
    int at = from + (hasMinutes ? 3 : 0);
    int seconds = twoDigits(text, at);
    if (minutes < 0 || seconds < 0 || (hasMinutes && text.charAt(from + 2) != ':')) {
      return Integer.MIN_VALUE;
    }
    clockMs = 60_000L * minutes + 1_000L * seconds;
    at += 2;
    if (isDigit(text, at + 1, '9')
        && (text.charAt(at) == '.' || (text.charAt(at) == ',' && mayHaveComma))) {
      at++;
      for (int worthMs = 100; isDigit(text, at, '9'); worthMs /= 10) {
        clockMs += (long) worthMs * (text.charAt(at++) - '0');
      }
    }
    return at;
  }

  private int twoDigits(String text, int at) {
    return isDigit(text, at, highestTens) && isDigit(text, at + 1, '9')
        ? 10 * (text.charAt(at) - '0') + text.charAt(at + 1) - '0'
        : -1;
  }

  private static boolean isDigit(String text, int at, char highest) {
    return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= highest;
  }
}
