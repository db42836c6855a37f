package org.gpuacct.reports.output;

import java.io.Writer;
import java.math.BigDecimal;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SequenceWriter;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvWriteFeature;

/** Writes CSV in which an unknown value is an empty cell, and text is never a formula. */
public final class Csv implements AutoCloseable {
  private final SequenceWriter rows;

  public Csv(Writer out) {
    rows =
        CsvMapper.builder()
            .enable(CsvWriteFeature.STRICT_CHECK_FOR_QUOTING)
            .disable(tools.jackson.databind.SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
            .build()
            .writer()
            .writeValues(out);
  }

  public void row(Stream<? extends @Nullable Object> cells) {
    rows.write(cells.map(Csv::cell).toArray(String[]::new));
  }

  @Override
  public void close() {
    rows.close();
  }

  private static String cell(@Nullable Object value) {
    return switch (value) {
      case null -> "";
      case JsonNode node when node.isBigDecimal() -> node.decimalValue().toPlainString();
      case JsonNode node when node.isFloatingPointNumber() -> cell(node.doubleValue());
      case JsonNode node when node.isArray() ->
          cell(node.valueStream().map(JsonNode::asString).collect(Collectors.joining(" ")));
      case JsonNode node -> node.isNull() ? "" : cell(node.asString());
      case Double number -> BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
      case String text when !text.isBlank() && "=+-@".indexOf(text.strip().charAt(0)) >= 0 ->
          "'" + Units.printable(text);
      default -> Units.printable(value.toString());
    };
  }
}
