package org.gpuacct.cli.command;

import java.time.Duration;
import org.gpuacct.app.config.TypedDurations;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a length of time. */
final class DurationConverter implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String typed) {
    return TypedDurations.parseMs(typed.equals("0") ? "0s" : typed)
        .map(Duration::ofMillis)
        .orElseThrow(
            () -> new TypeConversionException("'" + typed + "' is no span such as 90m, 2h or 7d"));
  }
}
