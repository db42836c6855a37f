package org.gpuacct.cli.command;

import java.time.Duration;
import org.gpuacct.cli.config.Spans;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a length of time. */
final class Span implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String typed) {
    return Spans.parseMs(typed.equals("0") ? "0s" : typed)
        .map(Duration::ofMillis)
        .orElseThrow(
            () -> new TypeConversionException("'" + typed + "' is no span such as 90m, 2h or 7d"));
  }
}
