package org.gpuacct.cli.command;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.gpuacct.app.config.TypedTimes;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a point in time that is still to come. */
final class FutureTimeConverter implements ITypeConverter<Instant> {
  @Override
  public Instant convert(String typed) {
    return TypedTimes.ahead(typed, ZonedDateTime.now(ZoneId.systemDefault()))
        .orElseThrow(
            () ->
                new TypeConversionException(
                    "'"
                        + typed
                        + "' is no time in the future, such as \"friday noon\", 2030-03-01 or 3d"));
  }
}
