package org.gpuacct.cli.log;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.Timestamps;
import org.gpuacct.core.text.WrittenTime;
import org.jspecify.annotations.Nullable;

/** Reads a column of times, row after row, since the one before tells what a time leaves open. */
final class TimeColumn {
  private static final long DAY_MS = 86_400_000;
  private static final Pattern BEFORE_SECONDS = Pattern.compile("\\d:\\d\\d:(?=\\d\\d)");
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

  /** The text around the seconds of the latest time, and when that minute began. */
  private String prefix = "\0";

  private String suffix = "";
  private long minuteMs;
  private int secondsEnd;
  private @Nullable Long previousOfDayMs;

  TimeColumn(Timestamps timestamps, Kind kind, double elapsedFactor) {
    this.timestamps = timestamps;
    this.kind = kind;
    this.elapsedFactor = elapsedFactor;
  }

  RepeatedHour hour() {
    return hour;
  }

  /** Only the first row of each minute is parsed whole. */
  long read(String line, int from, int to) {
    if (line.startsWith(prefix, from)) {
      long ms = secondsMs(line, from + prefix.length(), to);
      if (ms >= 0 && to - secondsEnd == suffix.length() && line.startsWith(suffix, secondsEnd)) {
        return hour.follow(minuteMs + ms);
      }
    }
    String text = line.substring(from, to);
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
    long ms = before.find() ? secondsMs(text, before.end(), text.length()) : -1;
    prefix = ms < 0 ? "\0" : text.substring(0, before.end());
    suffix = ms < 0 ? "" : text.substring(secondsEnd);
    minuteMs = atMs - ms;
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

  /** Negative if there are no seconds. It notes where they end. */
  private long secondsMs(String line, int from, int to) {
    if (to - from < 2 || !isDigit(line.charAt(from), '5') || !isDigit(line.charAt(from + 1), '9')) {
      return -1;
    }
    long ms = 10_000L * (line.charAt(from) - '0') + 1_000L * (line.charAt(from + 1) - '0');
    int at = from + 2;
    if (at + 1 < to && (line.charAt(at) == '.' || line.charAt(at) == ',')) {
      at++;
      for (long worthMs = 100; at < to && isDigit(line.charAt(at), '9'); worthMs /= 10) {
        ms += worthMs * (line.charAt(at++) - '0');
      }
    }
    secondsEnd = at;
    return ms;
  }

  private static boolean isDigit(char c, char highest) {
    return c >= '0' && c <= highest;
  }
}
