package org.gpuacct.cli.log;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.TextInput;

/**
 * What a log's first lines tell of it.
 *
 * @param headerLine the number of its header; 0 where the user has named the columns
 * @param rowsBetweenHeaders where a loop prints the header in each round; else 0
 */
record Layout(Columns columns, int headerLine, int rowsBetweenHeaders, List<String> head) {
  private static final List<Character> SEPARATORS = List.of(',', ';', '\t', '|');
  private static final int HEAD_LINES = 200;
  private static final int MOST_GPUS = 64;

  static Layout of(TextInput input, List<String> named) {
    List<String> head = input.head().lines().limit(HEAD_LINES).toList();
    if (input.head().isBlank()) {
      throw input.refusal("is empty; " + LogReader.HOW_TO_RECORD);
    }
    if (input.isJson()) {
      throw input.refusal(
          "is JSON, and only tables are read; `gpuacct export samples --format csv` writes one");
    }
    if (input.head().matches("(?s)[\\w.-]++: timestamp,.*")) {
      throw input.refusal(
          "has a host's name before each line, as from pdsh; give each host a file, as `dshbak -d FOLDER` does");
    }
    Layout layout = named.isEmpty() ? ofHeader(head) : ofNames(input, head, named);
    if (!layout.columns.hasFigures()) {
      throw input.refusal(
          layout.columns.knownCount() > 0
              ? "has no column that is known to hold utilization, memory or power; if it has one, name them all, as in --columns timestamp,index,-,utilization.gpu"
              : guess(head)
                  .map(
                      names ->
                          "has no header; name its columns as --query-gpu did, with - for any other, such as --columns "
                              + names)
                  .orElse("is not a table of GPU readings; " + LogReader.HOW_TO_RECORD));
    }
    return layout.settled(input);
  }

  /** What the first rows have in a column. */
  List<String> values(int position) {
    List<String> values = new ArrayList<>();
    for (String line : head) {
      if (takesRow(columns, line)) {
        values.add(columns.cell(position));
      }
    }
    return values;
  }

  /** A line that does not fit is counted when the log is read. */
  private static boolean takesRow(Columns columns, String line) {
    try {
      columns.take(line);
      return line.chars().anyMatch(Character::isDigit)
          && !Columns.named(line, columns.separator()).hasFigures();
    } catch (BadLine e) {
      return false;
    }
  }

  private static Layout ofHeader(List<String> head) {
    Columns best = new Columns(List.of(), ',');
    int number = 0;
    for (int i = 0; i < head.size(); i++) {
      // A fuller header after some rows is a restart's, and those rows are no title.
      if (best.hasFigures() && best.knownCount() > 1 && takesRow(best, head.get(i))) {
        break;
      }
      for (char separator : SEPARATORS) {
        Columns columns = Columns.named(head.get(i), separator);
        if (rank(columns) > rank(best)) {
          best = columns;
          number = i + 1;
        }
      }
    }
    String header = number == 0 ? "" : head.get(number - 1);
    List<String> lines = head.stream().filter(line -> !line.isBlank()).toList();
    int[] at = IntStream.range(0, lines.size()).filter(i -> lines.get(i).equals(header)).toArray();
    boolean isRegular =
        at.length > 2
            && IntStream.range(2, at.length).allMatch(i -> at[i] - at[i - 1] == at[1] - at[0]);
    return new Layout(best, number, isRegular ? at[1] - at[0] - 1 : 0, head);
  }

  /** A title may read like a header with one column, and comes first. */
  private static int rank(Columns columns) {
    return (columns.hasFigures() ? 1_000 : 0)
        + 2 * columns.knownCount()
        + (columns.headings().stream()
                .anyMatch(heading -> heading.field().slot >= 0 && heading.text().contains("."))
            ? 1
            : 0);
  }

  private static Layout ofNames(TextInput input, List<String> head, List<String> names) {
    List<Heading> headings =
        names.stream().map(name -> Heading.of(name.isBlank() ? "-" : name.strip())).toList();
    Layout best =
        SEPARATORS.stream()
            .map(separator -> new Layout(new Columns(headings, separator), 0, 0, head))
            .max(Comparator.comparingInt(layout -> layout.values(0).size()))
            .orElseThrow();
    if (best.values(0).isEmpty()) {
      throw input.refusal(
          "has no row with the "
              + names.size()
              + " cells that --columns names; name each one, with - for those to leave out");
    }
    return best;
  }

  private Layout settled(TextInput input) {
    List<Heading> headings = new ArrayList<>(columns.headings());
    List<Field> figures =
        headings.stream().map(Heading::field).filter(field -> field.slot >= 0).toList();
    figures.stream()
        .filter(field -> Collections.frequency(figures, field) > 1)
        .findFirst()
        .ifPresent(
            twice -> {
              throw input.refusal(
                  "has several columns for "
                      + twice.word
                      + "; name them all with --columns, and - for those to leave out");
            });
    int gpu = columns.position(Field.GPU);
    int index = columns.position(Field.INDEX);
    if (gpu >= 0) {
      Field field = meaningOf(values(gpu));
      boolean isBetter =
          field == Field.INDEX
              && (index < 0 || Set.copyOf(values(index)).size() < Set.copyOf(values(gpu)).size());
      if (field == Field.GPU && index < 0) {
        throw input.refusal(
            "has a column '"
                + headings.get(gpu).text()
                + "' that may hold an index or a utilization; name them all, as in --columns timestamp,utilization.gpu,-");
      }
      if (isBetter && index >= 0) {
        headings.set(index, headings.get(index).as(Field.OTHER));
      }
      headings.set(
          gpu,
          headings
              .get(gpu)
              .as(isBetter || !(columns.has(field) || field == Field.GPU) ? field : Field.OTHER));
    }
    return new Layout(
        new Columns(headings, columns.separator()), headerLine, rowsBetweenHeaders, head);
  }

  /** Indexes are small, and each comes about as often as the others. */
  private static Field meaningOf(List<String> values) {
    if (values.stream().noneMatch(value -> value.matches("[\\d.,]+ ?%?"))) {
      return values.stream().allMatch(value -> value.startsWith("GPU-")) ? Field.UUID : Field.NAME;
    }
    LongSummaryStatistics counts =
        values.stream()
            .collect(Collectors.groupingBy(value -> value, Collectors.counting()))
            .values()
            .stream()
            .mapToLong(count -> count)
            .summaryStatistics();
    boolean areSmall =
        values.stream()
            .allMatch(value -> value.matches("\\d\\d?") && Integer.parseInt(value) < MOST_GPUS);
    return areSmall && counts.getMax() <= 1.2 * counts.getMin() + 2 ? Field.INDEX : Field.GPU;
  }

  /** From the units of the first row, in the order that people mostly ask for. */
  private static Optional<String> guess(List<String> head) {
    return head.stream()
        .filter(line -> line.matches("\\W*\\d.*") && line.length() < 1_000)
        .findFirst()
        .map(
            line -> {
              Map<String, Iterator<String>> names =
                  Map.of(
                      ".*%", List.of("utilization.gpu", "utilization.memory").iterator(),
                      ".*iB", List.of("memory.used", "memory.total").iterator(),
                      ".*W", List.of("power.draw", "power.limit").iterator(),
                      "GPU-.*", List.of("uuid").iterator(),
                      ".*\\d:\\d\\d.*|\\d{10}.*", List.of("timestamp").iterator());
              List<String> cells =
                  Stream.of(
                          line.split(
                              line.contains(";") ? ";" : line.contains("\t") ? "\t" : ",", -1))
                      .map(
                          cell ->
                              names.entrySet().stream()
                                  .filter(
                                      kind ->
                                          cell.replace("\"", "").strip().matches(kind.getKey())
                                              && kind.getValue().hasNext())
                                  .findFirst()
                                  .map(kind -> kind.getValue().next())
                                  .orElse("-"))
                      .collect(Collectors.toCollection(ArrayList::new));
              if (cells.stream().allMatch(name -> name.matches("-|timestamp|uuid"))) {
                cells.set(cells.size() - 1, "utilization.gpu");
              }
              return String.join(",", cells);
            });
  }
}
