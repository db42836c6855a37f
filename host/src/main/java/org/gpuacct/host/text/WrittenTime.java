package org.gpuacct.host.text;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A date and a time of day, in the spellings of programs, spreadsheets and people.
 *
 * @param offset null where none was written, or a name that several zones share
 */
public record WrittenTime(LocalDateTime local, @Nullable ZoneOffset offset) {
  private static final int MAX_LENGTH = 64;
  private static final Pattern EPOCH =
      Pattern.compile("(\\d{10})(?:[.,](\\d{1,9})|(\\d{3}|\\d{6}|\\d{9})(?:[.,]0*)?)?");
  private static final Pattern COMPACT =
      Pattern.compile("^(\\d{4})-?(\\d\\d)-?(\\d\\d)[t_ -]?(\\d\\d)[-.:]?(\\d\\d)[-.:]?(\\d\\d)");
  private static final Pattern WEEKDAY =
      Pattern.compile("^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* *");
  private static final Pattern WHOLE =
      Pattern.compile(
          "(?<date>.*?)(?:(?:(?<=\\d)t|[_ ,-]+)(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<part>\\d{1,9}))?)?"
              + " ?(?:(?<half>[ap])\\.?m\\.?)? ?(?<zone>[a-z]{1,4})? ?(?<offset>[+-]\\d\\d(?::?\\d\\d)?)?(?<year> \\d{4})?)?");
  private static final Pattern DATE =
      Pattern.compile(
          "(\\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/., ]+)(\\d\\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\\d{1,4})\\.?");
  private static final Map<String, Integer> ZONE_HOURS =
      Map.ofEntries(
          Map.entry("z", 0),
          Map.entry("utc", 0),
          Map.entry("gmt", 0),
          Map.entry("cet", 1),
          Map.entry("cest", 2),
          Map.entry("eet", 2),
          Map.entry("eest", 3),
          Map.entry("jst", 9),
          Map.entry("est", -5),
          Map.entry("edt", -4),
          Map.entry("mst", -7),
          Map.entry("mdt", -6),
          Map.entry("pst", -8),
          Map.entry("pdt", -7));

  /** Writes out a spreadsheet's days, which have the time as their fraction, to a whole unit. */
  public static String ofSerialDays(double days, long unitMs) {
    return LocalDateTime.of(1899, 12, 30, 0, 0)
        .plus(Duration.ofMillis(unitMs * Math.round(days * 86_400_000 / unitMs)))
        .toString();
  }

  /** For what someone types: a date such as 03/04/2026 is none. */
  public static Optional<Instant> typed(String text, ZoneId zone) {
    return parse(text, _ -> Optional.empty())
        .map(time -> time.local.atZone(requireNonNullElse(time.offset, zone)).toInstant());
  }

  /** Takes what tells of a date that ends in its year whether its day comes first. */
  static Optional<WrittenTime> parse(String cell, Function<String, Optional<Boolean>> isDayFirst) {
    if (cell.length() > MAX_LENGTH) {
      return Optional.empty();
    }
    String text =
        cell.replace('\u202F', ' ').replace('\u00A0', ' ').strip().toLowerCase(Locale.ROOT);
    Matcher epoch = EPOCH.matcher(text);
    if (epoch.matches()) {
      return Optional.of(
          new WrittenTime(
              LocalDateTime.ofEpochSecond(
                  Long.parseLong(epoch.group(1)),
                  nanos(epoch.group(2) != null ? epoch.group(2) : epoch.group(3)),
                  ZoneOffset.UTC),
              ZoneOffset.UTC));
    }
    Matcher whole =
        WHOLE.matcher(
            COMPACT
                .matcher(WEEKDAY.matcher(text).replaceFirst(""))
                .replaceFirst("$1-$2-$3 $4:$5:$6"));
    try {
      return !whole.matches()
          ? Optional.empty()
          : date(whole.group("date") + requireNonNullElse(whole.group("year"), ""), isDayFirst)
              .map(date -> new WrittenTime(date.atTime(timeOfDay(whole)), offset(whole)));
    } catch (DateTimeException noSuchTime) {
      return Optional.empty();
    }
  }

  private static Optional<LocalDate> date(
      String text, Function<String, Optional<Boolean>> isDayFirst) {
    Matcher date = DATE.matcher(text);
    if (!date.matches()) {
      return Optional.empty();
    }
    int first = number(date.group(1));
    int second = number(date.group(3));
    int last = number(date.group(4));
    if (date.group(1).matches("\\d{4}")) {
      return Optional.of(LocalDate.of(first, second, last));
    }
    int year =
        switch (date.group(4).length()) {
          case 2 -> 2000 + last;
          case 4 -> last;
          default -> throw new DateTimeException("no year");
        };
    boolean startsWithName = Character.isLetter(date.group(1).charAt(0));
    return (startsWithName || Character.isLetter(date.group(3).charAt(0))
            ? Optional.of(!startsWithName)
            : isDayFirst.apply(text))
        .map(dayFirst -> LocalDate.of(year, dayFirst ? second : first, dayFirst ? first : second));
  }

  /** A month's name stands for its number. */
  private static int number(String word) {
    return Character.isDigit(word.charAt(0))
        ? Integer.parseInt(word)
        : Stream.of(Month.values())
            .filter(month -> month.name().toLowerCase(Locale.ROOT).startsWith(word))
            .mapToInt(Month::getValue)
            .findFirst()
            .orElse(0);
  }

  private static LocalTime timeOfDay(Matcher whole) {
    Function<String, Integer> part =
        name -> Integer.valueOf(requireNonNullElse(whole.group(name), "0"));
    String half = whole.group("half");
    return LocalTime.of(
        half == null ? part.apply("hour") : part.apply("hour") % 12 + (half.equals("p") ? 12 : 0),
        part.apply("minute"),
        part.apply("second"),
        nanos(whole.group("part")));
  }

  private static @Nullable ZoneOffset offset(Matcher whole) {
    Integer hours = ZONE_HOURS.get(requireNonNullElse(whole.group("zone"), ""));
    return whole.group("offset") != null
        ? ZoneOffset.of(whole.group("offset"))
        : hours == null ? null : ZoneOffset.ofHours(hours);
  }

  private static int nanos(@Nullable String decimals) {
    return Integer.parseInt((requireNonNullElse(decimals, "") + "000000000").substring(0, 9));
  }
}
