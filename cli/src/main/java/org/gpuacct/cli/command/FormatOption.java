package org.gpuacct.cli.command;

import java.util.stream.Stream;
import org.gpuacct.reports.output.Format;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flag of every command that reports. */
final class FormatOption {
  @Option(
      names = "--format",
      paramLabel = "table|json|csv",
      converter = Parser.class,
      description = "How to write the result (default: table).")
  Format format = Format.TABLE;

  static final class Parser implements ITypeConverter<Format> {
    @Override
    public Format convert(String word) {
      return Stream.of(Format.values())
          .filter(format -> format.name().equalsIgnoreCase(word))
          .findFirst()
          .orElseThrow(
              () -> new TypeConversionException("'" + word + "' is none of table, json and csv"));
    }
  }
}
