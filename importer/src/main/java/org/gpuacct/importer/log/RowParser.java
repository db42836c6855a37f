package org.gpuacct.importer.log;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.importer.series.Row;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Units;
import org.jspecify.annotations.Nullable;

/** A header, by which it reads one line after the other. */
final class RowParser {
  private static final long SLOWDOWN_BITS = 0x8 | 0x20 | 0x40 | 0x80;
  private static final int THROTTLED = Row.slot(Metric.THROTTLED);

  private final List<ColumnHeading> headings;
  private final VendorTool tool;
  private final Map<LogField, Integer> positions = new EnumMap<>(LogField.class);

  /** Of those that give one figure, the better comes first. */
  private final int[] figures;

  private final int[] slowdowns;
  private List<String> cells = List.of();

  RowParser(List<ColumnHeading> all, VendorTool tool) {
    boolean isSaved =
        all.stream()
            .map(ColumnHeading::field)
            .toList()
            .containsAll(List.of(LogField.START, LogField.END, LogField.MEASURED));
    headings =
        all.reversed().stream()
            .dropWhile(heading -> heading.text().isEmpty())
            .map(
                heading ->
                    heading.field().isOnlyInSaved() && !isSaved
                        ? heading.as(LogField.OTHER)
                        : heading)
            .toList()
            .reversed()
            .stream()
            .toList();
    this.tool = tool;
    for (int i = 0; i < headings.size(); i++) {
      // Where a wrapper has added a time to nvidia-smi's own, that one is the finer.
      if (!positions.containsKey(headings.get(i).field())
          || headings.get(i).text().equalsIgnoreCase(LogField.TIME.word)) {
        positions.put(headings.get(i).field(), i);
      }
    }
    positions.remove(LogField.OTHER);
    figures =
        IntStream.range(0, headings.size())
            .filter(i -> headings.get(i).field().slot >= 0)
            .boxed()
            .sorted(
                Comparator.comparing(
                    headings::get,
                    Comparator.comparing(ColumnHeading::field)
                        .thenComparingInt(ColumnHeading::rank)))
            .mapToInt(i -> i)
            .toArray();
    slowdowns =
        IntStream.range(0, headings.size())
            .filter(i -> headings.get(i).field() == LogField.SLOWDOWN)
            .toArray();
  }

  /**
   * The columns that a line would name, if it is a header. A wrapper may have put a time before it.
   */
  static RowParser named(List<String> line) {
    List<String> cells = new ArrayList<>(line);
    if (cells.size() > 1 && TimeLines.isTime(cells.getFirst())) {
      cells.set(0, "time");
    }
    if (cells.stream().anyMatch(cell -> !cell.isEmpty() && Character.isDigit(cell.charAt(0)))) {
      return new RowParser(List.of(), VendorTool.OTHER);
    }
    VendorTool tool = VendorTool.of(cells);
    return new RowParser(cells.stream().map(tool::heading).toList(), tool);
  }

  RowParser with(int position, LogField field) {
    List<ColumnHeading> changed = new ArrayList<>(headings);
    changed.set(position, headings.get(position).as(field));
    return new RowParser(changed, tool);
  }

  List<ColumnHeading> headings() {
    return headings;
  }

  List<String> texts() {
    return headings.stream().map(ColumnHeading::text).toList();
  }

  VendorTool tool() {
    return tool;
  }

  int knownCount() {
    return positions.size();
  }

  boolean has(LogField field) {
    return positions.containsKey(field);
  }

  /** Negative if there is no such column. */
  int position(LogField field) {
    return positions.getOrDefault(field, -1);
  }

  boolean hasFigures() {
    return figures.length > 0;
  }

  /** Whether they are those of {@code gpuacct job --save}. */
  boolean isSaved() {
    return has(LogField.START);
  }

  /** Makes a line the one that the other methods speak of. */
  void take(LogLine line) {
    cells = line.cells();
    int width = headings.size();
    if (cells.size() < width) {
      throw new BadLine("it has " + Units.count(cells.size(), "cell") + ", not " + width);
    }
    if (cells.size() > width && !cells.stream().skip(width).allMatch(String::isEmpty)) {
      throw new BadLine("it has more cells than " + width);
    }
  }

  String cell(int position) {
    return position < 0 ? "" : cells.get(position);
  }

  /** Null for a cell that has no value. */
  @Nullable String text(LogField field) {
    String cell = cell(position(field));
    return ValueParser.isNoValue(cell) ? null : cell;
  }

  /** Leaves unknown what cannot be read, and returns the first such cell's fault. */
  @Nullable BadLine readFigures(Row row) {
    BadLine fault = null;
    for (int position : figures) {
      ColumnHeading heading = headings.get(position);
      LogField field = heading.field();
      try {
        long value =
            row.get(field.slot) == Row.UNKNOWN
                ? field.quantity.read(cell(position), heading)
                : row.get(field.slot);
        if (value == ValueParser.IMPOSSIBLE) {
          row.drop();
        } else {
          row.set(field.slot, value);
        }
      } catch (BadLine e) {
        fault = fault == null ? e : fault;
      }
    }
    for (int position : slowdowns) {
      if (isSlowed(cell(position))) {
        row.set(THROTTLED, 1);
      }
    }
    return fault;
  }

  private static boolean isSlowed(String cell) {
    boolean isMask =
        cell.startsWith("0x")
            && cell.length() >= 4
            && HexFormat.isHexDigit(cell.charAt(cell.length() - 1))
            && HexFormat.isHexDigit(cell.charAt(cell.length() - 2));
    return isMask
        ? (HexFormat.fromHexDigits(cell, cell.length() - 2, cell.length()) & SLOWDOWN_BITS) != 0
        : cell.equalsIgnoreCase("Active");
  }
}
