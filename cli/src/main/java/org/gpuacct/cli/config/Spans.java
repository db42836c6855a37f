package org.gpuacct.cli.config;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Spans of time as people type them: 10s, 90 min, 1h30m, 2 days. */
public final class Spans {
  private static final Pattern PART = Pattern.compile("\\s*(\\d{1,6}(?:\\.\\d{1,3})?)\\s*([a-z]+)");

  private Spans() {}

  public static Optional<Long> parseMs(String text) {
    String span = text.strip().toLowerCase(Locale.ROOT);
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

  private static long unitMs(String unit) {
    return switch (unit) {
      case "ms" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1_000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      case "w", "week", "weeks" -> 7 * 86_400_000;
      default -> 0;
    };
  }
}
