package org.gpuacct.server.web;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.query.Charts;
import org.gpuacct.server.query.Reports;
import org.jspecify.annotations.Nullable;

/**
 * Reads the period that a reader chose: so many {@code days} back, or {@code from} one date {@code
 * to} another.
 */
final class Period {
  private static final long DAY_MS = 86_400_000;

  private Period() {}

  /**
   * Returns the request with the API's parameters for it. With 0 days, the default has no start.
   */
  static Request of(Request request, int usualDays, long nowMs) {
    Long fromMs = midnightMs(request, "from", 0);
    Long toMs = midnightMs(request, "to", 1);
    long untilMs = Math.min(requireNonNullElse(toMs, nowMs), nowMs);
    long days =
        requireNonNullElse(request.number("days", 1, Charts.MAX_TREND_DAYS), (long) usualDays);
    if (fromMs == null && days == 0) {
      return request.with("since_ms", null).with("until_ms", toMs);
    }
    long sinceMs =
        requireNonNullElse(
            fromMs,
            days == Charts.MAX_TREND_DAYS
                ? untilMs - days * DAY_MS
                : Reports.daysBefore(untilMs, days));
    if (sinceMs >= untilMs) {
      throw new HttpRefusal(
          HttpRefusal.BAD_REQUEST, "the first day must lie in the past, and not after the last");
    }
    if (usualDays > 0 && untilMs - sinceMs > Charts.MAX_TREND_DAYS * DAY_MS) {
      throw new HttpRefusal(
          HttpRefusal.BAD_REQUEST, "a period may have " + Charts.MAX_TREND_DAYS + " days at most");
    }
    return request.with("since_ms", sinceMs).with("until_ms", toMs);
  }

  /** The address of the trend for a request from {@link #of}. */
  static String trend(Request period, Instant until, @Nullable String account) {
    return PageText.api(Route.get("trend"))
        + QueryString.NONE
            .with("since_ms", period.text("since_ms"))
            .with("until_ms", until)
            .with("cluster", period.text("cluster"))
            .with("account", account)
            .text();
  }

  private static @Nullable Long midnightMs(Request request, String name, int daysLater) {
    String text = request.text(name);
    if (text == null) {
      return null;
    }
    ZoneId zone = request.zone(ZoneOffset.UTC);
    try {
      LocalDate date = LocalDate.parse(text);
      if (date.getYear() >= 1970 && date.getYear() < 2999) {
        return date.plusDays(daysLater).atStartOfDay(zone).toInstant().toEpochMilli();
      }
    } catch (DateTimeException _) {
      // It gets the same answer as a date that is far off.
    }
    throw new HttpRefusal(
        HttpRefusal.BAD_REQUEST,
        "the " + (daysLater == 0 ? "first" : "last") + " day must be a date such as 2026-03-01");
  }
}
