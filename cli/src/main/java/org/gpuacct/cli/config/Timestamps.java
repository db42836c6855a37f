package org.gpuacct.cli.config;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads times that start with the year, and times since the epoch. Day-first dates are ambiguous.
 */
public final class Timestamps {
  private static final Pattern DATE_TIME =
      Pattern.compile(
          "(\\d{4})[-/.](\\d\\d?)[-/.](\\d\\d?)(?:[Tt ]+(\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:[.,](\\d{1,9}))?)?)? ?([Zz]|UTC|[+-]\\d\\d(?::?\\d\\d)?)?");
  private static final Pattern EPOCH_SECONDS = Pattern.compile("\\d{10}(\\.\\d{1,9})?");
  private static final Pattern EPOCH_MS = Pattern.compile("\\d{13}");
  private static final long DISORDER_MS = 10 * 60_000;

  private final ZoneId zone;
  private long previousMs = Long.MIN_VALUE / 2;

  /** A time with no offset is taken to be in the given zone. */
  public Timestamps(ZoneId zone) {
    this.zone = zone;
  }

  public Optional<Long> parseMs(String cell) {
    String text = cell.strip();
    Matcher time = DATE_TIME.matcher(text);
    if (!time.matches()) {
      return EPOCH_SECONDS.matcher(text).matches()
          ? Optional.of(new BigDecimal(text).movePointRight(3).longValue())
          : EPOCH_MS.matcher(text).matches() ? Optional.of(Long.valueOf(text)) : Optional.empty();
    }
    IntFunction<Integer> part =
        group -> Integer.valueOf(requireNonNullElse(time.group(group), "0"));
    try {
      int nanos =
          Integer.parseInt((requireNonNullElse(time.group(7), "") + "000000000").substring(0, 9));
      LocalDateTime local =
          LocalDateTime.of(
              part.apply(1),
              part.apply(2),
              part.apply(3),
              part.apply(4),
              part.apply(5),
              part.apply(6),
              nanos);
      ZonedDateTime zoned =
          local.atZone(
              time.group(8) == null ? zone : ZoneId.of(time.group(8).toUpperCase(Locale.ROOT)));
      // Where summer time ends, an hour comes twice. The line before tells which this is.
      boolean wentBack = zoned.toInstant().toEpochMilli() < previousMs - DISORDER_MS;
      previousMs = (wentBack ? zoned.withLaterOffsetAtOverlap() : zoned).toInstant().toEpochMilli();
      return Optional.of(previousMs);
    } catch (DateTimeException noSuchDate) {
      return Optional.empty();
    }
  }
}
