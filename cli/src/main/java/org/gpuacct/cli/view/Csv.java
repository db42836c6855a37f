package org.gpuacct.cli.view;

import java.io.StringWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.core.host.Log;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SequenceWriter;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvWriteFeature;

/** Writes CSV in which an unknown value is an empty cell, and text is never a formula. */
public final class Csv implements AutoCloseable {
  private final SequenceWriter rows;

  Csv(Writer out) {
    rows =
        CsvMapper.builder()
            .enable(CsvWriteFeature.STRICT_CHECK_FOR_QUOTING)
            .disable(tools.jackson.databind.SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
            .build()
            .writer()
            .writeValues(out);
  }

  /** A row for each record. The blank one gives an empty list its header too. */
  public static <T> String of(T blank, List<T> records) {
    StringWriter text = new StringWriter();
    try (Csv csv = new Csv(text)) {
      csv.row(Json.scalars(blank).keySet().stream());
      records.forEach(one -> csv.row(Json.scalars(one).values().stream()));
    }
    return text.toString();
  }

  void row(Stream<? extends @Nullable Object> cells) {
    rows.write(cells.map(Csv::cell).toArray(String[]::new));
  }

  @Override
  public void close() {
    rows.close();
  }

  private static String cell(@Nullable Object value) {
    return switch (value) {
      case null -> "";
      case JsonNode node when node.isFloatingPointNumber() -> cell(node.doubleValue());
      case JsonNode node -> node.isNull() ? "" : cell(node.asString());
      case Double number -> BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
      case String text when !text.isBlank() && "=+-@".indexOf(text.strip().charAt(0)) >= 0 ->
          "'" + Log.printable(text);
      default -> Log.printable(value.toString());
    };
  }
}
