package org.gpuacct.cli.log;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpuacct.cli.series.Row;
import org.gpuacct.core.Metric;
import org.gpuacct.core.report.Units;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.schedulers.history.Cells;
import org.jspecify.annotations.Nullable;

/** A header, by which it takes one line after the other apart. */
final class Columns {
  /** No line has it, so it can stand between the cells of one that had quotes. */
  private static final char UNQUOTED = '\0';

  private static final long SLOWDOWN_BITS = 0x8 | 0x20 | 0x40 | 0x80;
  private static final int THROTTLED = Row.slot(Metric.THROTTLED);
  private static final int DROPPED = Row.slot(Metric.DROPPED_READINGS);

  private final List<Heading> headings;
  private final char separator;
  private final Map<Field, Integer> positions = new EnumMap<>(Field.class);
  private final Heading[] figures;
  private final int[] figurePositions;
  private final int[] slowdowns;
  private final int[] starts;
  private final int[] ends;

  /** By a row's slot, the column that gave it. */
  private final int[] sources = new int[Row.WIDTH];

  private String line = "";
  private boolean hadQuotes;

  Columns(List<Heading> all, char separator) {
    boolean isSaved =
        all.stream()
            .map(Heading::field)
            .toList()
            .containsAll(List.of(Field.START, Field.END, Field.MEASURED));
    headings =
        all.reversed().stream()
            .dropWhile(heading -> heading.text().isEmpty())
            .map(
                heading ->
                    heading.field().isOnlyInSaved() && !isSaved ? heading.as(Field.OTHER) : heading)
            .toList()
            .reversed();
    this.separator = separator;
    for (int i = 0; i < headings.size(); i++) {
      // Where a wrapper has added a time to nvidia-smi's own, that one is the finer.
      if (!positions.containsKey(headings.get(i).field())
          || headings.get(i).text().equalsIgnoreCase(Field.TIME.word)) {
        positions.put(headings.get(i).field(), i);
      }
    }
    positions.remove(Field.OTHER);
    figurePositions =
        positions.entrySet().stream()
            .filter(one -> one.getKey().slot >= 0)
            .mapToInt(Map.Entry::getValue)
            .toArray();
    figures = IntStream.of(figurePositions).mapToObj(headings::get).toArray(Heading[]::new);
    slowdowns =
        IntStream.range(0, headings.size())
            .filter(i -> headings.get(i).field() == Field.SLOWDOWN)
            .toArray();
    starts = new int[headings.size()];
    ends = new int[headings.size()];
  }

  /** The columns that a line would name, if it is a header. */
  static Columns named(String line, char separator) {
    try {
      List<String> cells = Cells.of(line, separator);
      boolean hasNumber =
          cells.stream().anyMatch(cell -> !cell.isEmpty() && Character.isDigit(cell.charAt(0)));
      return new Columns(
          hasNumber ? List.of() : cells.stream().map(Heading::of).toList(), separator);
    } catch (BadLine notWithThisSeparator) {
      return new Columns(List.of(), separator);
    }
  }

  List<Heading> headings() {
    return headings;
  }

  char separator() {
    return separator;
  }

  int knownCount() {
    return positions.size();
  }

  boolean has(Field field) {
    return positions.containsKey(field);
  }

  /** Negative if there is no such column. */
  int position(Field field) {
    return positions.getOrDefault(field, -1);
  }

  boolean hasFigures() {
    return figures.length > 0;
  }

  /** Whether they are those of {@code gpuacct job --save}. */
  boolean isSaved() {
    return has(Field.START);
  }

  /** Makes a line the one that the other methods speak of. */
  void take(String text) {
    hadQuotes = text.indexOf('"') >= 0;
    char between = hadQuotes ? UNQUOTED : separator;
    line =
        between == separator
            ? text
            : String.join(String.valueOf(UNQUOTED), Cells.of(text, separator));
    int at = 0;
    for (int i = 0; i < starts.length; i++) {
      if (at > line.length()) {
        throw new BadLine("it has " + Units.count(i, "cell") + ", not " + starts.length);
      }
      int next = line.indexOf(between, at);
      int end = next < 0 ? line.length() : next;
      int start = at;
      at = end + 1;
      while (start < end && line.charAt(start) <= ' ') {
        start++;
      }
      while (end > start && line.charAt(end - 1) <= ' ') {
        end--;
      }
      starts[i] = start;
      ends[i] = end;
    }
    if (at < line.length() && !line.substring(at).replace(between, ' ').isBlank()) {
      throw new BadLine("it has more cells than " + starts.length);
    }
  }

  String cell(int position) {
    return position < 0 ? "" : line.substring(starts[position], ends[position]);
  }

  /** Null for a cell that has no value. */
  @Nullable String text(Field field) {
    String cell = cell(position(field));
    return Quantity.isNoValue(cell) ? null : cell;
  }

  /**
   * Of the line and the row that was read from it. Null where it has quotes, or a reading was
   * dropped.
   */
  @Nullable Stencil stencil(Row row, int timePosition, TimeColumn times) {
    if (hadQuotes || row.get(DROPPED) != Row.UNKNOWN) {
      return null;
    }
    List<Stencil.Hole> holes = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    int from = 0;
    for (int i = 0; i < headings.size(); i++) {
      Field field = headings.get(i).field();
      int end = ends[i];
      Stencil.Hole hole = null;
      if (i == timePosition) {
        hole = new Stencil.Time(times);
      } else if (field.slot >= 0 && sources[field.slot] == i) {
        end = endOfNumber(i);
        hole =
            end == starts[i]
                ? null
                : field.quantity.hole(line.substring(end, ends[i]), headings.get(i));
      } else if (field == Field.OTHER
          || field == Field.TIME
          || (field.slot >= 0 && isOutranked(field))) {
        hole = new Stencil.Anything(separator);
      }
      if (hole != null) {
        texts.add(line.substring(from, starts[i]));
        holes.add(hole);
        from = end;
      }
    }
    texts.add(line.substring(from));
    return new Stencil(row, holes, texts);
  }

  private int endOfNumber(int position) {
    int end = starts[position];
    while (end < ends[position] && "0123456789.".indexOf(line.charAt(end)) >= 0) {
      end++;
    }
    return end;
  }

  /** Whether another column has given the figure that this one would. */
  private boolean isOutranked(Field field) {
    return sources[field.slot] >= 0
        && headings.get(sources[field.slot]).field().compareTo(field) < 0;
  }

  void readFigures(Row row) {
    Arrays.fill(sources, -1);
    for (int i = 0; i < figures.length; i++) {
      Field field = figures[i].field();
      if (row.get(field.slot) == Row.UNKNOWN) {
        long value =
            field.quantity.read(
                line, starts[figurePositions[i]], ends[figurePositions[i]], figures[i]);
        if (value == Quantity.IMPOSSIBLE) {
          row.drop();
        } else {
          row.set(field.slot, value);
          sources[field.slot] = value == Row.UNKNOWN ? -1 : figurePositions[i];
        }
      }
    }
    for (int position : slowdowns) {
      if (isSlowed(cell(position))) {
        row.set(THROTTLED, 1);
      }
    }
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
