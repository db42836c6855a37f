package org.gpuacct.cli.command;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.text.FileHints;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags that settle what a file leaves open. */
final class FileOptions {
  @Option(
      names = "--columns",
      paramLabel = "NAME",
      split = ",",
      description =
          "The columns, for a file with no header or a wrong one; - for one to leave out.")
  List<String> columns = new ArrayList<>();

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      converter = Zone.class,
      description =
          "The zone of times that name none, such as UTC or Europe/Paris (default: yours).")
  @Nullable ZoneId zone;

  @Option(names = "--day-first", description = "03/04/2026 is in April.")
  boolean isDayFirst;

  @Option(names = "--month-first", description = "03/04/2026 is in March.")
  boolean isMonthFirst;

  FileHints hints() {
    if (isDayFirst && isMonthFirst) {
      throw new UsageError("give either --day-first or --month-first");
    }
    return new FileHints(
        zone, (isDayFirst || isMonthFirst) ? Boolean.valueOf(isDayFirst) : null, columns);
  }

  static final class Zone implements ITypeConverter<ZoneId> {
    @Override
    public ZoneId convert(String typed) {
      try {
        return ZoneId.of(
            ZoneId.getAvailableZoneIds().stream()
                .filter(typed::equalsIgnoreCase)
                .findFirst()
                .orElse(typed));
      } catch (DateTimeException e) {
        throw new TypeConversionException(
            "'" + typed + "' is no zone such as UTC, Europe/Paris or +05:30");
      }
    }
  }
}
