package org.gpuacct.reports.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/** A report's columns, for a terminal, a mail or a page. A cell is text, or a dash for null. */
public final class Table<T> {
  /**
   * One of them.
   *
   * @param label its heading on a page
   */
  public record Column<T>(
      String heading,
      String label,
      boolean alignsRight,
      Function<T, String> cell,
      Predicate<List<T>> isShown) {}

  private final List<Column<T>> columns = new ArrayList<>();
  private List<String> expendable = List.of();

  public Table<T> text(String heading, Function<T, @Nullable Object> cell) {
    return add(heading, false, cell);
  }

  public Table<T> figure(String heading, Function<T, @Nullable Object> cell) {
    return add(heading, true, cell);
  }

  /** A column that is there only where the rows are of several clusters. */
  public Table<T> cluster(Function<T, @Nullable Object> cell) {
    return text("CLUSTER", cell).where(rows -> rows.stream().map(cell).distinct().count() > 1);
  }

  /** The last column is there only if a row meets the condition. */
  public Table<T> ifAny(Predicate<T> condition) {
    return where(rows -> rows.stream().anyMatch(condition));
  }

  /** Gives the last column another heading on a page. */
  public Table<T> labelled(String label) {
    Column<T> last = columns.removeLast();
    columns.add(new Column<>(last.heading, label, last.alignsRight, last.cell, last.isShown));
    return this;
  }

  /** These columns give way, one after the other, until a line is narrow enough. */
  public Table<T> expendable(String... headings) {
    expendable = List.of(headings);
    return this;
  }

  public List<Column<T>> columns(List<T> rows) {
    return columns.stream().filter(column -> column.isShown.test(rows)).toList();
  }

  public String render(List<T> rows) {
    return render(rows, Integer.MAX_VALUE);
  }

  public String render(List<T> rows, int width) {
    List<Column<T>> shown = new ArrayList<>(columns(rows));
    String text = layOut(shown, rows);
    for (String heading : expendable) {
      if (!fits(text, width) && shown.removeIf(column -> column.heading.equals(heading))) {
        text = layOut(shown, rows);
      }
    }
    return text;
  }

  public static boolean fits(String text, int width) {
    return width == Integer.MAX_VALUE || text.lines().allMatch(line -> width(line) <= width);
  }

  private Table<T> add(String heading, boolean alignsRight, Function<T, @Nullable Object> cell) {
    String label = heading.charAt(0) + heading.substring(1).toLowerCase(Locale.ROOT);
    columns.add(
        new Column<>(heading, label, alignsRight, row -> Units.text(cell.apply(row)), _ -> true));
    return this;
  }

  private Table<T> where(Predicate<List<T>> isShown) {
    Column<T> last = columns.removeLast();
    columns.add(new Column<>(last.heading, last.label, last.alignsRight, last.cell, isShown));
    return this;
  }

  private static <T> String layOut(List<Column<T>> columns, List<T> rows) {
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
