package org.gpuacct.reports.output;

import java.util.List;
import java.util.function.Supplier;

/** How a report is written. */
public enum Format {
  TABLE,
  JSON,
  CSV;

  /** Takes the whole report, and its rows for CSV. */
  public <T> String render(Object report, Class<T> type, List<T> rows, Supplier<String> table) {
    return switch (this) {
      case TABLE -> table.get();
      case JSON -> Json.write(report);
      case CSV -> CsvText.of(type, rows);
    };
  }
}
