package org.gpuacct.reports.output;

import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A whole table as CSV. A report's columns are its JSON fields, without objects and most lists. */
public final class CsvText {
  private static final Map<Class<?>, List<String>> COLUMNS = new ConcurrentHashMap<>();

  private CsvText() {}

  public static <T> String of(Class<T> type, List<T> records) {
    return of(header(type), records.stream().map(CsvText::row));
  }

  public static String of(Stream<String> header, Stream<Stream<? extends @Nullable Object>> rows) {
    StringWriter text = new StringWriter();
    try (Csv csv = new Csv(text)) {
      csv.row(header);
      rows.forEachOrdered(csv::row);
    }
    return text.toString();
  }

  /** A report's columns, after some others. */
  public static Stream<String> header(Class<?> type, String... leading) {
    return Stream.concat(
        Stream.of(leading),
        COLUMNS
            .computeIfAbsent(
                type,
                _ ->
                    JsonField.of(type).stream()
                        .filter(JsonField::isInCsv)
                        .map(JsonField::name)
                        .toList())
            .stream());
  }

  /** Its cells, after some others. */
  public static Stream<? extends @Nullable Object> row(Object record, @Nullable Object... leading) {
    return Stream.<@Nullable Object>concat(
        Arrays.<@Nullable Object>stream(leading),
        header(record.getClass()).map(Json.tree(record)::get));
  }
}
