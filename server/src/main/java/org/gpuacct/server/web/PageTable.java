package org.gpuacct.server.web;

import java.util.List;
import java.util.function.Function;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** A report's own columns, as a page shows them. */
public record PageTable(List<Cell> headings, List<List<Cell>> rows) {
  /** Its style is a class of page.css. */
  public record Cell(String text, @Nullable String style) {}

  public static <T> PageTable of(Table<T> table, List<T> rows) {
    List<Table.Column<T>> columns = table.columns(rows);
    return new PageTable(
        cells(columns, Table.Column::label),
        rows.stream().map(row -> cells(columns, column -> column.cell().apply(row))).toList());
  }

  private static <T> List<Cell> cells(
      List<Table.Column<T>> columns, Function<Table.Column<T>, String> text) {
    return columns.stream()
        .map(column -> new Cell(text.apply(column), column.alignsRight() ? "n" : null))
        .toList();
  }
}
