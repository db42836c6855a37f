package org.gpuacct.app.config;

import static java.util.Objects.requireNonNullElse;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZonedDateTime;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAdjusters;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpuacct.host.text.WrittenTime;

/** Points in time as people type them. A day or a month stands for its start. */
public final class TypedTimes {
  private static final long LONGEST_SPAN_MS = 100 * 365 * 86_400_000L;
  private static final Pattern TIME_OF_DAY =
      Pattern.compile("(?:(\\D+|.*[a-z].*) )?([01]?\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d))?");
  private static final Pattern WITH_MONTH =
      Pattern.compile("(?:(\\d\\d?)[ -]?)?([a-z]{3,9})(?: (\\d\\d?))?(?:[ -](\\d{4}))?");

  private TypedTimes() {}

  /** One that is to come: a span counts forward, and a day without its date is the next such. */
  public static Optional<Instant> ahead(String typed, ZonedDateTime now) {
    String text = typed.strip().toLowerCase(Locale.ROOT);
    Optional<Instant> span =
        TypedDurations.parseMs(typed.replaceFirst("(?i)^(in |\\+)", ""))
            .filter(ms -> ms <= LONGEST_SPAN_MS)
            .map(now.toInstant()::plusMillis);
    if (span.isPresent() || text.startsWith("tomorrow")) {
      return span.or(() -> parse(text.replace("tomorrow", "today"), now.plusDays(1)));
    }
    // Read from ever later days, a name of a weekday or a date comes to mean its next turn.
    return IntStream.rangeClosed(
            0, text.matches(".*\\b(today|yesterday|this|last|past|now|ago)\\b.*|-.*") ? 0 : 366)
        .mapToObj(days -> parse(typed, now.plusDays(days)))
        .flatMap(Optional::stream)
        .filter(now.toInstant()::isBefore)
        .findFirst();
  }

  /** One that has been. */
  public static Optional<Instant> parse(String typed, ZonedDateTime now) {
    if (TypedDurations.isAmbiguous(typed)) {
      return Optional.empty();
    }
    String text =
        typed
            .strip()
            .toLowerCase(Locale.ROOT)
            .replaceAll("[\\s,]+", " ")
            .replaceFirst("(at )?\\bnoon$", "12:00");
    if (text.equals("now")) {
      return Optional.of(now.toInstant());
    }
    Matcher time = TIME_OF_DAY.matcher(text);
    Optional<ZonedDateTime> named =
        time.matches()
            ? day(requireNonNullElse(time.group(1), "today"), now.toLocalDate())
                .map(
                    day ->
                        day.atTime(
                                Integer.parseInt(time.group(2)),
                                Integer.parseInt(time.group(3)),
                                Integer.parseInt(requireNonNullElse(time.group(4), "0")))
                            .atZone(now.getZone()))
            : day(text, now.toLocalDate()).map(day -> day.atStartOfDay(now.getZone()));
    return named
        .map(ZonedDateTime::toInstant)
        .or(
            () ->
                TypedDurations.parseMs(
                        text.replaceFirst("^(now ?)?- ?", "")
                            .replaceFirst(" ago$", "")
                            .replaceFirst("^(last|past|an?) (?=\\D)", "1")
                            .replaceFirst("^(last|past) ", ""))
                    .filter(ms -> ms <= LONGEST_SPAN_MS)
                    .map(now.toInstant()::minusMillis))
        .or(
            () ->
                WrittenTime.typed(
                    text.matches("\\d{4}-\\d\\d") ? text + "-01" : typed, now.getZone()));
  }

  private static Optional<LocalDate> day(String text, LocalDate today) {
    return switch (text) {
      case "today" -> Optional.of(today);
      case "yesterday" -> Optional.of(today.minusDays(1));
      case "this week" -> Optional.of(today.with(DayOfWeek.MONDAY));
      case "this month" -> Optional.of(today.withDayOfMonth(1));
      case "last month" -> Optional.of(today.minusMonths(1).withDayOfMonth(1));
      case "this quarter" -> Optional.of(today.with(IsoFields.DAY_OF_QUARTER, 1));
      case "last quarter" -> Optional.of(today.with(IsoFields.DAY_OF_QUARTER, 1).minusMonths(3));
      case "this year" -> Optional.of(today.withDayOfYear(1));
      default ->
          named(DayOfWeek.class, text.replaceFirst("^last ", ""))
              .map(
                  day ->
                      today.with(
                          text.startsWith("last ")
                              ? TemporalAdjusters.previous(day)
                              : TemporalAdjusters.previousOrSame(day)))
              .or(
                  () ->
                      withMonthsName(
                          text.replaceAll("(?<=\\d)(st|nd|rd|th)\\b|\\.(?= |$)", ""), today));
    };
  }

  /** With no year, it is the latest such day that has come. */
  private static Optional<LocalDate> withMonthsName(String text, LocalDate today) {
    Matcher date = WITH_MONTH.matcher(text);
    if (!date.matches() || (date.group(1) != null && date.group(3) != null)) {
      return Optional.empty();
    }
    int day =
        Integer.parseInt(requireNonNullElse(date.group(1), requireNonNullElse(date.group(3), "1")));
    List<Integer> years =
        date.group(4) == null
            ? List.of(today.getYear(), today.getYear() - 1)
            : List.of(Integer.valueOf(date.group(4)));
    return named(java.time.Month.class, date.group(2))
        .flatMap(
            month ->
                years.stream()
                    .map(year -> YearMonth.of(year, month))
                    .filter(one -> one.isValidDay(day))
                    .map(one -> one.atDay(day))
                    .filter(one -> date.group(4) != null || !one.isAfter(today))
                    .findFirst());
  }

  private static <T extends Enum<T>> Optional<T> named(Class<T> type, String word) {
    return EnumSet.allOf(type).stream()
        .filter(one -> word.length() >= 3 && one.name().toLowerCase(Locale.ROOT).startsWith(word))
        .findFirst();
  }
}
