package org.gpuacct.cli.log;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.cli.series.Row;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.Timestamps;
import org.gpuacct.core.text.WrittenTime;
import org.jspecify.annotations.Nullable;

/** Reads a column of times, row after row, since the one before tells what a time leaves open. */
final class TimeColumn {
  private static final long DAY_MS = 86_400_000;
  private static final Pattern BEFORE_SECONDS =
      Pattern.compile("\\d:[0-5]\\d:(?=[0-5]\\d)|^(\\d{8})(?=\\d\\d([.,]\\d*)?$)");
  private static final Pattern CLOCK =
      Pattern.compile("\\d\\d?:\\d\\d:\\d\\d([.,]\\d+)?( ?[AaPp][Mm])?");
  private static final Pattern COUNT = Pattern.compile("\\d{1,9}([.,]\\d{1,20})?");
  private static final LocalDateTime SPREADSHEETS_FIRST_DAY = LocalDateTime.of(1899, 12, 30, 0, 0);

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
  private final RepeatedHour hour = new RepeatedHour();

  /**
   * The text around what changes in the latest time, and the instant at which that was zero. It is
   * the minutes and seconds; only the seconds near a change of the clocks, and the last two digits
   * of an epoch time.
   */
  private char @Nullable [] prefix;

  private char[] suffix = Stencil.ended("");
  private char highestTens;
  private boolean mayHaveComma;
  private boolean hasMinutes;
  private long baseMs;
  private final Row scratch = new Row();
  private @Nullable Long previousOfDayMs;

  TimeColumn(Timestamps timestamps, Kind kind, double elapsedFactor) {
    this.timestamps = timestamps;
    this.kind = kind;
    this.elapsedFactor = elapsedFactor;
  }

  boolean hasShortcut() {
    return prefix != null;
  }

  RepeatedHour hour() {
    return hour;
  }

  /** Only the first row of each hour is parsed whole. */
  long read(String text) {
    char[] chars = Stencil.ended(text);
    if (readNearLatest(chars, 0, scratch) == text.length()) {
      return scratch.atMs();
    }
    if (!kind.hasDate()) {
      return undatedMs(text);
    }
    List<Long> meaningsMs =
        timestamps.meaningsMs(
            kind == Kind.SERIAL
                ? SPREADSHEETS_FIRST_DAY
                    .plus(Duration.ofMillis(Math.round(count(text) * DAY_MS)))
                    .toString()
                : text);
    if (meaningsMs.isEmpty()) {
      throw new BadLine("its time is not a date and a time of day");
    }
    long atMs = hour.choose(meaningsMs, text);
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
      baseMs = 0;
      suffix = Stencil.ended(text.substring(readClock(chars, from, scratch)));
      prefix = text.substring(0, from).toCharArray();
      baseMs = atMs - scratch.atMs();
    }
    return hour.follow(atMs);
  }

  /** Returns where the time ends, or a negative number for one that has to be parsed whole. */
  int readNearLatest(char[] chars, int from, Row row) {
    if (prefix == null
        || from + prefix.length >= chars.length
        || !Arrays.equals(chars, from, from + prefix.length, prefix, 0, prefix.length)) {
      return -1;
    }
    int at = readClock(chars, from + prefix.length, row);
    at = at < 0 ? at : Stencil.after(suffix, chars, at);
    if (at >= 0) {
      row.set(Row.AT_MS, hour.follow(row.atMs()));
    }
    return at;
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
  private int readClock(char[] chars, int from, Row row) {
    int minutes = hasMinutes ? twoDigits(chars, from) : 0;
    if (minutes < 0 || (hasMinutes && chars[from + 2] != ':')) {
      return -1;
    }
    int at = from + (hasMinutes ? 3 : 0);
    int seconds = twoDigits(chars, at);
    if (seconds < 0) {
      return -1;
    }
    long ms = 60_000L * minutes + 1_000L * seconds;
    at += 2;
    if ((chars[at] == '.' || (chars[at] == ',' && mayHaveComma)) && isDigit(chars[at + 1], '9')) {
      at++;
      for (int worthMs = 100; isDigit(chars[at], '9'); worthMs /= 10) {
        ms += (long) worthMs * (chars[at++] - '0');
      }
    }
    row.set(Row.AT_MS, baseMs + ms);
    return at;
  }

  private int twoDigits(char[] chars, int at) {
    return isDigit(chars[at], highestTens) && isDigit(chars[at + 1], '9')
        ? 10 * (chars[at] - '0') + chars[at + 1] - '0'
        : -1;
  }

  private static boolean isDigit(char c, char highest) {
    return c >= '0' && c <= highest;
  }
}
