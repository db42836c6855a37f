package org.gpuacct.cli.command;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Locale;
import org.gpuacct.cli.config.Spans;
import org.gpuacct.cli.log.Timestamps;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a point in time: a date, a date and time, or a span back from now. */
final class Moment implements ITypeConverter<Instant> {
  @Override
  public Instant convert(String typed) {
    String text = typed.strip().toLowerCase(Locale.ROOT);
    ZonedDateTime now = ZonedDateTime.now(ZoneId.systemDefault());
    return switch (text) {
      case "now" -> now.toInstant();
      case "today" -> now.toLocalDate().atStartOfDay(now.getZone()).toInstant();
      case "yesterday" -> now.toLocalDate().minusDays(1).atStartOfDay(now.getZone()).toInstant();
      default ->
          Spans.parseMs(text.replaceFirst("^(now)?-| ago$", ""))
              .map(now.toInstant()::minusMillis)
              .or(() -> new Timestamps(now.getZone()).parseMs(typed).map(Instant::ofEpochMilli))
              .orElseThrow(
                  () ->
                      new TypeConversionException(
                          "'"
                              + typed
                              + "' is no time such as 2026-03-01, \"2026-03-01 14:30\", yesterday or 7d"));
    };
  }
}
