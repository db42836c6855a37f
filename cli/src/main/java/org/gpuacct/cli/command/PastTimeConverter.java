package org.gpuacct.cli.command;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.gpuacct.app.config.TypedTimes;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a point in time. */
final class PastTimeConverter implements ITypeConverter<Instant> {
  @Override
  public Instant convert(String typed) {
    return TypedTimes.parse(typed, ZonedDateTime.now(ZoneId.systemDefault()))
        .orElseThrow(
            () ->
                new TypeConversionException(
                    "'"
                        + typed
                        + "' is no time such as 2026-03-01, \"1 March 14:30\", yesterday or 7d"));
  }
}
