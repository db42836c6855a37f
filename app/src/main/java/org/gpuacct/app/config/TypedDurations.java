package org.gpuacct.app.config;

import static java.util.Objects.requireNonNullElse;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Spans of time as people type them: 10s, 90 min, 1h30m, 2 days, 04:00:00, 1-12:00:00. */
public final class TypedDurations {
  private static final Pattern PART = Pattern.compile("\\s*(\\d{1,6}(?:\\.\\d{1,3})?)\\s*([a-z]+)");

  private static final Pattern CLOCK =
      Pattern.compile("(?:(\\d{1,4})-)?(\\d{1,4}):([0-5]\\d):([0-5]\\d)");

  private TypedDurations() {}

  public static Optional<Long> parseMs(String text) {
    if (isAmbiguous(text)) {
      return Optional.empty();
    }
    String span = text.strip().toLowerCase(Locale.ROOT);
    Matcher clock = CLOCK.matcher(span);
    if (clock.matches()) {
      return parseMs(requireNonNullElse(clock.group(1), "0") + clock.replaceFirst("d$2h$3m$4s"));
    }
    Matcher part = PART.matcher(span);
    double totalMs = 0;
    for (int at = 0; at == 0 || at < span.length(); at = part.end()) {
      if (!part.region(at, span.length()).lookingAt() || unitMs(part.group(2)) == 0) {
        return Optional.empty();
      }
      totalMs += Double.parseDouble(part.group(1)) * unitMs(part.group(2));
    }
    return Optional.of(Math.round(totalMs));
  }

  /** A capital M on its own may mean months as well as minutes. */
  static boolean isAmbiguous(String text) {
    return text.strip().matches("[\\d.]+ ?M");
  }

  private static long unitMs(String unit) {
    return switch (unit) {
      case "ms" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1_000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      case "w", "week", "weeks" -> 7 * 86_400_000;
      case "mo", "month", "months" -> 30 * 86_400_000L;
      case "y", "year", "years" -> 365 * 86_400_000L;
      default -> 0;
    };
  }
}
