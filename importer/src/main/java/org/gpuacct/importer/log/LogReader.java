package org.gpuacct.importer.log;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.SkippedLines;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.SortedRows;
import org.gpuacct.importer.series.SpillBuffer;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** Reads a log of a vendor's tool, or gpuacct's own saved samples, into each GPU's rows. */
public final class LogReader {
  public static final String USEFUL_FIELDS =
      "timestamp,index,utilization.gpu,memory.used,memory.total,power.draw";
  static final String HOW_TO_RECORD =
      "record one with `nvidia-smi --query-gpu=" + USEFUL_FIELDS + " --format=csv --loop=1`";

  private static final int FIRST_ROW_WITHIN_LINES = 10_000;

  private final TextInput input;
  private final LogOptions options;

  private final List<String> warnings = new ArrayList<>();
  private final SkippedLines skipped;
  private final LogLayout layout;
  private final RowTimes timing;
  private final LogGpus logGpus;
  private final RowCollector tracks;
  private final MixedHosts hosts;
  private final @Nullable ProcessRows processes;
  private final Row row = new Row();

  private RowParser columns;
  private List<String> header = List.of();
  private @Nullable LogLine previous;
  private boolean hasWholeRow;
  private long badCellRows;
  private String firstBadCell = "";

  private LogReader(
      TextInput input, LogOptions options, SpillBuffer spill, SecondPassHints secondPass) {
    this.input = input;
    this.options = options;

    skipped = new SkippedLines(input);
    LogLayout written = LogLayout.of(input, options.hints().columns());
    layout =
        secondPass.groupPosition() < 0
            ? written
            : written.with(written.columns().with(secondPass.groupPosition(), LogField.GROUP));
    timing = new RowTimes(input, options, layout, secondPass.secondHourLine());
    columns = layout.columns();
    boolean areProcesses =
        columns.has(LogField.PROCESS_MEMORY) || columns.has(LogField.PROCESS_TIME);
    logGpus =
        new LogGpus(
            input,
            spill,
            columns,
            areProcesses
                ? 1
                : options.gpuCount() != null
                    ? options.gpuCount()
                    : options.intervalMs() == null ? 0 : Math.max(1, layout.rowsBetweenHeaders()));
    tracks =
        new RowCollector(
            options.isForReport()
                && logGpus.namesGpus()
                && !columns.isSaved()
                && !areProcesses
                && options.intervalMs() == null);
    hosts = new MixedHosts(columns, logGpus.namesGpus());
    processes =
        areProcesses
            ? new ProcessRows(input, columns.has(LogField.PROCESS_TIME), tracks::add)
            : null;
    if (areProcesses && !options.isForReport()) {
      throw input.refusal(
          "has the processes of a node, and not its GPUs' use over time; `gpuacct report` reads it");
    }
  }

  /**
   * Its GPUs, in the order of their nodes and indexes.
   *
   * @param onSkipped gets the number of lines that could not be read
   */
  public static List<LoggedGpu> read(
      TextInput input,
      LogOptions options,
      SpillBuffer spill,
      Consumer<String> warn,
      LongConsumer onSkipped) {
    LogReader reader = new LogReader(input, options, spill, SecondPassHints.NONE);
    reader.readRows();
    SecondPassHints secondPass = reader.secondPass();
    if (!secondPass.equals(SecondPassHints.NONE)) {
      try (TextInput again = input.again().orElseThrow(reader::needsSecondReading)) {
        reader = new LogReader(again, options, spill, secondPass);
        reader.readRows();
      }
    }
    List<LoggedGpu> gpus = reader.finish();
    reader.warnings.forEach(sentence -> warn.accept(input.name() + ": " + sentence));
    onSkipped.accept(reader.skipped.count());
    return gpus;
  }

  private void readRows() {
    ReadAhead lines = new ReadAhead(layout.splitter().lines(input, input.reader()));
    while (lines.hasNext()) {
      LogLine line = lines.next();
      if (previous == null && line.number() > FIRST_ROW_WITHIN_LINES) {
        break;
      }
      try {
        if (!line.cells().equals(header)) {
          add(line, lines.hasNext() || input.isEnded());
        }
      } catch (BadLine e) {
        setAside(line, e);
      }
    }
    if (!hasWholeRow) {
      throw input.refusal(
          "has no readable row"
              + Optional.of(firstBadCell)
                  .filter(cell -> !cell.isEmpty())
                  .or(skipped::inWords)
                  .map(
                      fault ->
                          ": " + fault + "; if its columns are others, name them with --columns")
                  .orElse("; " + HOW_TO_RECORD));
    }
  }

  private void add(LogLine line, boolean isEnded) {
    columns.take(line);
    row.clear();
    BadLine badCell = columns.readFigures(row);
    boolean hasReading = row.hasReading();
    if (badCell != null && (!isEnded || (!hasReading && !timing.isWritten()))) {
      throw badCell;
    }
    if (!hasReading && !timing.isWritten() && !line.text().matches("(?s).*[\\d\\[].*")) {
      throw new BadLine("it has no reading");
    }
    if (columns.has(LogField.PROCESS_TIME) && row.get(Row.SPAN_MS) <= 0) {
      throw new BadLine("its process has not ended");
    }
    if (badCell != null && !hasReading && isAboutTheColumns(line)) {
      throw badCell;
    }
    row.set(Row.LINE, line.number());
    timing.read(columns, row);
    if (!isEnded) {
      checkWhole(line);
    }
    SortedRows track = logGpus.trackOfRow();
    if (processes != null) {
      processes.add(track, columns.text(LogField.PID), row);
    } else {
      timing.count(row, track.count());
      tracks.add(track, row);
      hosts.add(track, row, columns);
    }
    if (badCell != null && badCellRows++ == 0) {
      firstBadCell = "line " + line.number() + " (" + badCell.getMessage() + ")";
    }
    hasWholeRow |= badCell == null || hasReading;
    previous = line;
  }

  /** A last line without its end may have been cut off, or saved so by an editor. */
  private void checkWhole(LogLine line) {
    int last = columns.headings().size() - 1;
    if (previous == null
        || previous.cells().size() <= last
        || columns.headings().get(last).field() == LogField.OTHER) {
      return;
    }
    String cell = columns.cell(last);
    String before = previous.cells().get(last);
    if (input.isCutOff() || (cell.matches("[\\d.,]*") && before.matches("[\\d.,]+ ?[%a-zA-Z]+"))) {
      throw new BadLine("it is cut off");
    }
    if (cell.length() < before.length() && !cell.matches(".*[%WB\\]]")) {
      warnings.add(
          "line " + line.number() + " has no end, so its last value may have been cut off");
    }
  }

  /** A log that was restarted repeats its header, perhaps with other fields. */
  private void setAside(LogLine line, BadLine fault) {
    RowParser named = RowParser.named(line.cells());
    if (line.number() == layout.headerLine()
        || (named.hasFigures() && line.number() > layout.headerLine())) {
      boolean isOther =
          layout.headerLine() > 0 && !letters(named).equals(letters(layout.columns()));
      if (isOther && RowTimes.position(named) < 0 && RowTimes.position(columns) >= 0) {
        header = List.of();
        return;
      }
      header = line.cells();
      columns = isOther ? named : layout.columns();
      logGpus.use(columns);
    } else if (!isPadding(line, named)) {
      skipped.add(line.number(), fault, line.text());
      logGpus.missRow();
    }
  }

  /**
   * An empty row, a title above the header, a header that the user's names replace, or its units.
   */
  private boolean isPadding(LogLine line, RowParser named) {
    return line.isBlank()
        || isAboutTheColumns(line)
        || (previous == null
            && (line.number() < layout.headerLine()
                || (layout.headerLine() == 0 && !named.headings().isEmpty())));
  }

  private static boolean isAboutTheColumns(LogLine line) {
    return RowParser.named(line.cells()).hasFigures()
        || line.cells().stream().limit(2).anyMatch(cell -> cell.matches("#.*|I[Dd]"));
  }

  private static List<String> letters(RowParser columns) {
    return columns.texts().stream().map(LogField::letters).toList();
  }

  private boolean mayMixHosts() {
    return timing.isWritten()
        && !layout.columns().has(LogField.UUID)
        && !layout.columns().isSaved();
  }

  private SecondPassHints secondPass() {
    Optional<MixedHosts.Column> column = mayMixHosts() ? hosts.column() : Optional.empty();
    if (column.isPresent() && !column.get().isCertain()) {
      throw input.refusal(
          "has rows of one GPU that take turns by their column '"
              + layout.columns().texts().get(column.get().position())
              + "'; name all columns with --columns, that one as node if it names hosts, and else as -");
    }
    return new SecondPassHints(
        column.map(MixedHosts.Column::position).orElse(-1), timing.secondHourLine());
  }

  private Failure needsSecondReading() {
    int position = secondPass().groupPosition();
    return input.refusal(
        (position < 0
                ? "was restarted in the hour that came twice"
                : "has several hosts, which its column '"
                    + layout.columns().texts().get(position)
                    + "' tells apart")
            + ", and has to be read twice; save it to a file first");
  }

  private List<LoggedGpu> finish() {
    if (processes != null) {
      processes.finish();
    }
    tracks.finish();
    if (tracks.mayHaveRatios()
        && options.hints().columns().isEmpty()
        && !columns.isSaved()
        && columns.tool() == VendorTool.OTHER) {
      throw input.refusal(
          "has no utilization above 1, which may mean 1 % or all; name its columns with --columns, that one as utilization.gpu[%] or utilization.gpu[ratio]");
    }
    if (timing.isWritten() && !columns.isSaved()) {
      hosts.onlyStepBack().ifPresent(timing::refuseRepeatedHour);
    }
    timing.finish(logGpus.tracks(), warnings::add);
    List<LoggedGpu> gpus = logGpus.finish(skipped, warnings::add);
    if (mayMixHosts()) {
      hosts
          .repeat()
          .ifPresent(
              line -> {
                throw input.refusal(
                    "goes through the same times again from line "
                        + line
                        + " on, as several hosts' logs do; keep each host's in a file of its own, or add a column hostname");
              });
    }

    if (mayMixHosts() && options.hints().columns().isEmpty()) {
      hosts
          .interleavedPaces()
          .ifPresent(
              count -> {
                throw input.refusal(
                    "has rows that come in "
                        + count
                        + " paces by turns, as those of "
                        + count
                        + " hosts do; keep each host's in a file of its own, or add a column hostname. If it is one host's, name its columns with --columns");
              });
    }
    sayHowItWasRead();
    return gpus;
  }

  private void sayHowItWasRead() {
    List<ColumnHeading> headings = layout.columns().headings();
    String homeMade =
        headings.stream()
            .filter(ColumnHeading::isHomeMade)
            .map(
                heading ->
                    heading.text()
                        + " as "
                        + (heading.field() == LogField.GROUP ? LogField.NODE : heading.field())
                            .word)
            .collect(Collectors.joining(", "));
    if (!homeMade.isEmpty() && !columns.isSaved()) {
      warnings.add("read " + homeMade + "; --columns says otherwise");
    }
    headings.stream()
        .filter(ColumnHeading::hasStrangeUnit)
        .forEach(
            heading ->
                warnings.add(
                    "left out " + heading.text() + ", for its unit; --columns says otherwise"));
    if (processes != null) {
      warnings.add(
          columns.has(LogField.PROCESS_TIME)
              ? "--query-accounted-apps does not say when a process ran, so they count one after the other, and the time between them not at all"
              : "--query-compute-apps has only the memory of processes, and no row for a time or a GPU with none");
    }
    if (badCellRows > 0) {
      warnings.add(
          "left out a cell in "
              + (badCellRows == 1 ? "" : badCellRows + " lines, first ")
              + firstBadCell);
    }
    skipped.inWords().ifPresent(warnings::add);
  }
}
