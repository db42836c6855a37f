package org.gpuacct.importer.log;

import java.io.StringReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/**
 * What a log's first lines tell of it.
 *
 * @param headerLine the number of its header; 0 where the user has named the columns
 * @param rowsBetweenHeaders where a loop prints the header in each round; else 0
 */
record LogLayout(
    LineSplitter splitter,
    RowParser columns,
    long headerLine,
    int rowsBetweenHeaders,
    List<LogLine> head) {

  private static final int HEAD_LINES = 200;
  private static final int MOST_GPUS = 64;

  static LogLayout of(TextInput input, List<String> named) {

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
    if (input.head().startsWith("job,attempt,name,")) {
      throw input.refusal(
          "is a list of jobs, and has no samples; `gpuacct export samples` writes those");
    }
    LogLayout layout = named.isEmpty() ? ofHeader(input) : ofNames(input, named);
    if (layout.columns.tool() == VendorTool.PMON) {
      throw input.refusal(
          "is from `nvidia-smi pmon`, which has processes and not their GPU's use; record one with `nvidia-smi dmon -o DT -s pum`");
    }
    if (!layout.columns.hasFigures()) {
      throw input.refusal(
          layout.columns.knownCount() > 0
              ? "has no column that is known to hold utilization, memory or power; if it has one, name them all, as in --columns timestamp,index,-,utilization.gpu"
              : guess(input.head())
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
    for (LogLine line : head) {
      if (takesRow(columns, line)) {
        values.add(columns.cell(position));
      }
    }
    return values;
  }

  LogLayout with(RowParser others) {
    return new LogLayout(splitter, others, headerLine, rowsBetweenHeaders, head);
  }

  /** A line that does not fit is counted when the log is read. */
  private static boolean takesRow(RowParser columns, LogLine line) {
    try {
      columns.take(line);
      return line.text().chars().anyMatch(Character::isDigit)
          && !RowParser.named(line.cells()).hasFigures();
    } catch (BadLine e) {
      return false;
    }
  }

  /** As far as they can be split in that way. */
  private static List<LogLine> head(TextInput input, LineSplitter splitter) {
    Supplier<@Nullable LogLine> lines = splitter.lines(input, new StringReader(input.head()));
    List<LogLine> head = new ArrayList<>();
    try {
      for (LogLine line; head.size() < HEAD_LINES && (line = lines.get()) != null; ) {
        head.add(line);
      }
    } catch (Failure _) {
      // If this is its way after all, reading it says so.
    }
    return head;
  }

  private static LogLayout ofHeader(TextInput input) {
    LogLayout best =
        LineSplitter.fitting(input.head()).stream()
            .map(splitter -> ofHeader(splitter, head(input, splitter)))
            .max(
                Comparator.comparingInt(
                        (LogLayout layout) ->
                            layout.columns.hasFigures() && !layout.values(0).isEmpty() ? 1 : 0)
                    .thenComparingInt(layout -> rank(layout.columns)))
            .orElseThrow();
    boolean hasTimeLines =
        RowTimes.position(best.columns) < 0
            && !best.columns.has(LogField.PROCESS_TIME)
            && best.head.stream().filter(TimeLines::isTime).count()
                > (best.splitter instanceof SmiScreens ? 0 : 1);
    LineSplitter timed = new TimeLines(best.splitter);
    return hasTimeLines ? ofHeader(timed, head(input, timed)) : best;
  }

  private static LogLayout ofHeader(LineSplitter splitter, List<LogLine> head) {
    RowParser best = new RowParser(List.of(), VendorTool.OTHER);
    LogLine header = new LogLine(0, List.of());
    for (LogLine line : head) {
      // A fuller header after some rows is a restart's, and those rows are no title.
      if (best.hasFigures() && best.knownCount() > 1 && takesRow(best, line)) {
        break;
      }
      RowParser columns = RowParser.named(line.cells());
      if (rank(columns) > rank(best)) {
        best = columns;
        header = line;
      }
    }
    List<String> names = header.cells();
    List<LogLine> lines = head.stream().filter(line -> !line.isBlank()).toList();
    int[] at =
        IntStream.range(0, lines.size()).filter(i -> lines.get(i).cells().equals(names)).toArray();
    boolean isRegular =
        at.length > 2
            && IntStream.range(2, at.length).allMatch(i -> at[i] - at[i - 1] == at[1] - at[0]);
    return new LogLayout(splitter, best, header.number(), isRegular ? at[1] - at[0] - 1 : 0, head);
  }

  /** A title may read like a header with one column, and comes first. */
  private static int rank(RowParser columns) {
    return (columns.hasFigures() ? 1_000 : 0)
        + 2 * columns.knownCount()
        + (columns.headings().stream()
                .anyMatch(heading -> heading.field().slot >= 0 && heading.text().contains("."))
            ? 1
            : 0);
  }

  private static LogLayout ofNames(TextInput input, List<String> names) {
    List<ColumnHeading> headings =
        names.stream().map(name -> ColumnHeading.of(name.isBlank() ? "-" : name.strip())).toList();
    LogLayout best =
        LineSplitter.fitting(input.head()).stream()
            .map(
                splitter ->
                    new LogLayout(
                        splitter,
                        new RowParser(headings, VendorTool.OTHER),
                        0,
                        0,
                        head(input, splitter)))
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

  private LogLayout settled(TextInput input) {
    List<ColumnHeading> headings = new ArrayList<>(columns.headings());
    List<LogField> figures =
        headings.stream()
            .filter(heading -> heading.rank() == 0)
            .map(ColumnHeading::field)
            .filter(field -> field.slot >= 0)
            .toList();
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
    int gpu = columns.position(LogField.GPU);
    int index = columns.position(LogField.INDEX);
    if (gpu >= 0) {
      LogField field = meaningOf(values(gpu));
      boolean isBetter =
          field == LogField.INDEX
              && (index < 0 || Set.copyOf(values(index)).size() < Set.copyOf(values(gpu)).size());
      if (field == LogField.GPU && index < 0) {
        throw input.refusal(
            "has a column '"
                + headings.get(gpu).text()
                + "' that may hold an index or a utilization; name them all, as in --columns timestamp,utilization.gpu,-");
      }
      if (isBetter && index >= 0) {
        headings.set(index, headings.get(index).as(LogField.OTHER));
      }
      headings.set(
          gpu,
          headings
              .get(gpu)
              .as(
                  isBetter || !(columns.has(field) || field == LogField.GPU)
                      ? field
                      : LogField.OTHER));
    }
    return with(new RowParser(headings, columns.tool()));
  }

  /** Indexes are small, and each comes about as often as the others. */
  private static LogField meaningOf(List<String> values) {
    if (values.stream().allMatch(value -> value.matches(LogGpus.NUMBERED_GPU))) {
      return LogField.INDEX;
    }
    if (values.stream().noneMatch(value -> value.matches("[\\d.,]+ ?%?"))) {
      return values.stream().allMatch(value -> value.startsWith("GPU-"))
          ? LogField.UUID
          : LogField.NAME;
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
    return areSmall && counts.getMax() <= 1.2 * counts.getMin() + 2 ? LogField.INDEX : LogField.GPU;
  }

  /** From the units of the first row, in the order that people mostly ask for. */
  private static Optional<String> guess(String head) {
    return head.lines()
        .limit(HEAD_LINES)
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
