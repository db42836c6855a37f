package org.gpuacct.core.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Rows in aligned columns. */
public final class Table<T> {
  private record Column<T>(String heading, boolean alignsRight, Function<T, String> cell) {}

  private final List<Column<T>> columns = new ArrayList<>();

  public Table<T> text(String heading, Function<T, String> cell) {
    columns.add(new Column<>(heading, false, cell));
    return this;
  }

  public Table<T> figure(String heading, Function<T, String> cell) {
    columns.add(new Column<>(heading, true, cell));
    return this;
  }

  /** Leaves out the named columns, one after the other, until a line is no wider than given. */
  public Table<T> fit(List<T> rows, int width, List<String> expendable) {
    for (String heading : expendable) {
      if (!fits(rows, width)) {
        columns.removeIf(column -> column.heading().equals(heading));
      }
    }
    return this;
  }

  public boolean fits(List<T> rows, int width) {
    return width == Integer.MAX_VALUE
        || render(rows).lines().allMatch(line -> width(line) <= width);
  }

  public String render(List<T> rows) {
    List<StringBuilder> lines =
        Stream.generate(StringBuilder::new).limit(rows.size() + 1L).toList();
    for (Column<T> column : columns) {
      List<String> cells =
          Stream.concat(Stream.of(column.heading()), rows.stream().map(column.cell())).toList();
      int width = cells.stream().mapToInt(Table::width).max().orElseThrow();
      for (int i = 0; i < cells.size(); i++) {
        String padding = " ".repeat(width - width(cells.get(i)));
        lines
            .get(i)
            .append(column.alignsRight() ? padding + cells.get(i) : cells.get(i) + padding)
            .append("  ");
      }
    }
    return lines.stream()
        .map(line -> line.toString().stripTrailing() + "\n")
        .collect(Collectors.joining());
  }

  /** East Asian scripts and emoji take two cells of a terminal, and accents none. */
  private static int width(String text) {
    return text.codePoints()
        .map(
            c -> {
              if (c < 0x300) {
                return 1;
              }
              boolean wide =
                  Character.isIdeographic(c)
                      || Character.isEmojiPresentation(c)
                      || (c >= 0x3000 && c <= 0x30FF)
                      || (c >= 0xAC00 && c <= 0xD7A3);
              return Character.getType(c) == Character.NON_SPACING_MARK ? 0 : wide ? 2 : 1;
            })
        .sum();
  }
}
