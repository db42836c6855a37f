package org.gpuacct.cli.view;

import java.io.StringWriter;
import java.util.Arrays;
import java.util.stream.Stream;
import org.gpuacct.server.csv.Csv;
import org.jspecify.annotations.Nullable;

/** A whole table as CSV. */
final class CsvText {
  private CsvText() {}

  static String of(Stream<String> header, Stream<Stream<? extends @Nullable Object>> rows) {
    StringWriter text = new StringWriter();
    try (Csv csv = new Csv(text)) {
      csv.row(header);
      rows.forEachOrdered(csv::row);
    }
    return text.toString();
  }

  /** The names of an object's plain fields, after some others. */
  static Stream<String> header(Object blank, String... leading) {
    return Stream.concat(Stream.of(leading), Json.scalars(blank).keySet().stream());
  }

  /** An object's plain fields, after some other cells. */
  static Stream<? extends @Nullable Object> row(Object record, @Nullable Object... leading) {
    return Stream.<@Nullable Object>concat(
        Arrays.<@Nullable Object>stream(leading), Json.scalars(record).values().stream());
  }
}
