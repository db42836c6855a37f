package org.gpuacct.model;

import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A day, a week from Monday, a month, a quarter or a year. */
public record CalendarPeriod(Length length, LocalDate first) {
  public static final String EXAMPLES = "2026-Q3, 2026-09, 2026 or \"last quarter\"";

  private static final Pattern RELATIVE =
      Pattern.compile("(this|last)[ -](week|month|quarter|year)");
  private static final Pattern NUMBERED =
      Pattern.compile("(2\\d{3})(?:[ /-]?([qw])(\\d\\d?)|[/-](\\d\\d?)(?:[/-](\\d\\d?))?)?");

  /** Its kind. */
  public enum Length {
    DAY,
    WEEK,
    MONTH,
    QUARTER,
    YEAR
  }

  public static CalendarPeriod around(Length length, LocalDate day) {
    return new CalendarPeriod(
        length,
        switch (length) {
          case DAY -> day;
          case WEEK -> day.with(DayOfWeek.MONDAY);
          case MONTH -> day.withDayOfMonth(1);
          case QUARTER -> day.with(IsoFields.DAY_OF_QUARTER, 1);
          case YEAR -> day.withDayOfYear(1);
        });
  }

  public static CalendarPeriod around(Length length, long timeMs, ZoneId zone) {
    return around(length, LocalDate.ofInstant(Instant.ofEpochMilli(timeMs), zone));
  }

  /** Reads a {@link #label}, or words such as "last month". */
  public static Optional<CalendarPeriod> parse(String typed, long nowMs, ZoneId zone) {
    String text =
        typed
            .strip()
            .toLowerCase(Locale.ROOT)
            .replaceAll("\\s+", " ")
            .replaceFirst("^(q\\d)[ /-](\\d{4})$", "$2-$1");
    if (text.matches("today|yesterday")) {
      CalendarPeriod today = around(Length.DAY, nowMs, zone);
      return Optional.of(text.equals("today") ? today : today.previous());
    }
    Matcher relative = RELATIVE.matcher(text);
    if (relative.matches()) {
      CalendarPeriod present =
          around(Length.valueOf(relative.group(2).toUpperCase(Locale.ROOT)), nowMs, zone);
      return Optional.of(relative.group(1).equals("this") ? present : present.previous());
    }
    Matcher numbered = NUMBERED.matcher(text);
    try {
      return numbered.matches() ? Optional.of(numbered(numbered)) : Optional.empty();
    } catch (DateTimeException noSuchDate) {
      return Optional.empty();
    }
  }

  private static CalendarPeriod numbered(Matcher parts) {
    LocalDate year = LocalDate.of(Integer.parseInt(parts.group(1)), 1, 1);
    if (parts.group(2) != null) {
      int number = Integer.parseInt(parts.group(3));
      LocalDate inFirstWeek = year.withDayOfMonth(4);
      return parts.group(2).equals("q")
          ? around(Length.QUARTER, year.withMonth(3 * number))
          : around(
              Length.WEEK,
              inFirstWeek.plusWeeks(
                  inFirstWeek
                          .range(IsoFields.WEEK_OF_WEEK_BASED_YEAR)
                          .checkValidValue(number, IsoFields.WEEK_OF_WEEK_BASED_YEAR)
                      - 1));
    }
    if (parts.group(4) == null) {
      return around(Length.YEAR, year);
    }
    LocalDate month = year.withMonth(Integer.parseInt(parts.group(4)));
    return parts.group(5) == null
        ? around(Length.MONTH, month)
        : around(Length.DAY, month.withDayOfMonth(Integer.parseInt(parts.group(5))));
  }

  public CalendarPeriod previous() {
    return around(length, first.minusDays(1));
  }

  public CalendarPeriod next() {
    return new CalendarPeriod(
        length,
        switch (length) {
          case DAY -> first.plusDays(1);
          case WEEK -> first.plusWeeks(1);
          case MONTH -> first.plusMonths(1);
          case QUARTER -> first.plusMonths(3);
          case YEAR -> first.plusYears(1);
        });
  }

  public TimeRange in(ZoneId zone) {
    return new TimeRange(startMs(first, zone), startMs(next().first, zone));
  }

  public static long startMs(LocalDate day, ZoneId zone) {
    return day.atStartOfDay(zone).toInstant().toEpochMilli();
  }

  /** Those of one length sort by time. */
  public String label() {
    return switch (length) {
      case DAY -> first.toString();
      case WEEK ->
          String.format(
              Locale.ROOT,
              "%d-W%02d",
              first.get(IsoFields.WEEK_BASED_YEAR),
              first.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
      case MONTH -> YearMonth.from(first).toString();
      case QUARTER -> first.getYear() + "-Q" + first.get(IsoFields.QUARTER_OF_YEAR);
      case YEAR -> String.valueOf(first.getYear());
    };
  }
}
