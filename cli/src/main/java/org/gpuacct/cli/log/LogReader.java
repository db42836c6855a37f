package org.gpuacct.cli.log;

import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.gpuacct.cli.series.Logged;
import org.gpuacct.cli.series.Row;
import org.gpuacct.cli.series.Shelf;
import org.gpuacct.cli.series.Track;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.Lines;
import org.gpuacct.core.text.TextInput;

/**
 * Reads a log of {@code nvidia-smi --query-gpu}, or gpuacct's own saved samples, into each GPU's
 * rows.
 */
public final class LogReader {
  public static final String USEFUL_FIELDS =
      "timestamp,index,utilization.gpu,memory.used,memory.total,power.draw";

  static final String HOW_TO_RECORD =
      "record one with `nvidia-smi --query-gpu=" + USEFUL_FIELDS + " --format=csv --loop=1`";

  private static final int FIRST_ROW_WITHIN_LINES = 10_000;

  private final TextInput input;
  private final LogOptions options;
  private final Consumer<String> warn;
  private final Lines lines;
  private final Layout layout;
  private final Timing timing;
  private final Roll roll;
  private final Turns turns;
  private final Row row = new Row();
  private Columns columns;
  private int timePosition;
  private String header = "\0";
  private String previous = "";
  private boolean isRestarted;

  private LogReader(TextInput input, LogOptions options, Shelf shelf, Consumer<String> warn) {
    this.input = input;
    this.options = options;
    this.warn = sentence -> warn.accept(input.name() + ": " + sentence);
    lines = new Lines(input);
    layout = Layout.of(input, options.hints().columns());
    if (input.head().startsWith("job,attempt,name,")) {
      throw input.refusal(
          "is a list of jobs, and has no samples; `gpuacct export samples` writes those");
    }
    timing = new Timing(input, options, layout);
    columns = layout.columns();
    timePosition = Timing.position(columns);
    roll =
        new Roll(
            input,
            shelf,
            columns,
            options.gpuCount() != null
                ? options.gpuCount()
                : options.intervalMs() == null ? 0 : Math.max(1, layout.rowsBetweenHeaders()));
    turns =
        new Turns(
            options.mayBundle()
                && roll.namesGpus()
                && !columns.isSaved()
                && options.intervalMs() == null);
  }

  /**
   * Its GPUs, in the order of their nodes and indexes.
   *
   * @param onSkipped gets the number of lines that could not be read
   */
  public static List<Logged> read(
      TextInput input,
      LogOptions options,
      Shelf shelf,
      Consumer<String> warn,
      LongConsumer onSkipped) {
    LogReader reader = new LogReader(input, options, shelf, warn);
    List<Logged> gpus = reader.read();
    onSkipped.accept(reader.lines.skippedCount());
    return gpus;
  }

  private List<Logged> read() {
    for (String line = lines.next();
        line != null && (!previous.isEmpty() || lines.number() < FIRST_ROW_WITHIN_LINES);
        line = lines.next()) {
      try {
        if (line.equals(header)) {
          isRestarted |= !previous.isEmpty();
        } else {
          add(line);
        }
      } catch (BadLine e) {
        setAside(line, e);
      }
      lines.offer(turns);
    }
    if (previous.isEmpty()) {
      throw input.refusal(
          "has no readable row"
              + lines
                  .skipped()
                  .map(
                      skipped ->
                          ": " + skipped + "; if its columns are others, name them with --columns")
                  .orElse("; " + HOW_TO_RECORD));
    }
    if (turns.mayHaveRatios() && options.hints().columns().isEmpty() && !columns.isSaved()) {
      throw input.refusal(
          "has no utilization above 1, which may mean 1 % or all; name its columns with --columns, that one as utilization.gpu[%] or utilization.gpu[ratio]");
    }
    turns.finish();
    warnOfStepsBack();
    timing.finish(roll.tracks(), warn);
    List<Logged> gpus = roll.finish(lines, warn);
    String homeMade =
        layout.columns().headings().stream()
            .filter(Heading::isHomeMade)
            .map(heading -> heading.text() + " as " + heading.field().word)
            .collect(Collectors.joining(", "));
    if (!homeMade.isEmpty() && !columns.isSaved()) {
      warn.accept("read " + homeMade + "; --columns says otherwise");
    }
    layout.columns().headings().stream()
        .filter(Heading::hasStrangeUnit)
        .forEach(
            heading ->
                warn.accept(
                    "left out " + heading.text() + ", for its unit; --columns says otherwise"));
    lines.skipped().ifPresent(warn);
    return gpus;
  }

  /** A log whose header comes again has not been sorted, so its order means something. */
  private void warnOfStepsBack() {
    OptionalLong hourBack = turns.hourBack();
    OptionalLong repeat = turns.repeat();
    if (hourBack.isPresent()) {
      warn.accept(
          "its times go back by an hour in line "
              + hourBack.getAsLong()
              + ", and both hours are read as one; if summer time ended there, give its zone, as in --zone Europe/Paris");
    } else if (repeat.isPresent()
        && isRestarted
        && !columns.has(Field.UUID)
        && !columns.has(Field.NODE)) {
      warn.accept(
          "from line "
              + repeat.getAsLong()
              + " on it goes through the same times again, and is read as one host's; if it holds several hosts' logs, keep each in its own file");
    }
  }

  private void add(String line) {
    columns.take(line);
    row.clear();
    columns.readFigures(row);
    if (options.intervalMs() != null
        && line.chars().noneMatch(c -> Character.isDigit(c) || c == '[')) {
      throw new BadLine("it has no reading");
    }
    timing.read(columns, timePosition, row);
    if (!lines.isEnded()) {
      checkWhole(line);
    }
    Track track = roll.trackOfRow();
    timing.count(row, track.count());
    row.set(Row.LINE, lines.number());
    TimeColumn times = roll.countsRows() ? null : timing.plainColumn(columns);
    turns.add(track, row, times == null ? null : columns.stencil(row, timePosition, times));
    previous = line;
  }

  /** A last line without its end may have been cut off, or saved so by an editor. */
  private void checkWhole(String line) {
    int last = columns.headings().size() - 1;
    String cell = columns.cell(last);
    if (previous.isEmpty()
        || columns.headings().get(last).field() == Field.OTHER
        || line.endsWith("\"")) {
      return;
    }
    columns.take(previous);
    String before = columns.cell(last);
    columns.take(line);
    if (input.isCutOff() || (cell.matches("[\\d.,]*") && before.matches("[\\d.,]+ ?[%a-zA-Z]+"))) {
      throw new BadLine("it is cut off");
    }
    if (cell.length() < before.length() && !cell.matches(".*[%WB\\]]")) {
      warn.accept(
          "line " + lines.number() + " has no end, so its last value may have been cut off");
    }
  }

  /** A log that was restarted repeats its header, perhaps with other fields. */
  private void setAside(String line, BadLine fault) {
    Columns named = Columns.named(line, columns.separator());
    boolean isFirstHeader = lines.number() == layout.headerLine();
    if (isFirstHeader || (named.hasFigures() && lines.number() > layout.headerLine())) {
      header = line;
      boolean isOther = !texts(named).equals(texts(layout.columns())) && layout.headerLine() > 0;
      if (isOther && Timing.position(named) < 0 && timePosition >= 0) {
        header = "\0";
        return;
      }
      Columns next = isOther ? named : layout.columns();
      if (!texts(next).equals(texts(columns))) {
        turns.forgetStencils();
      }
      columns = next;
      timePosition = Timing.position(columns);
      roll.use(columns);
    } else if (!isPadding(line, named)) {
      lines.skip(lines.number(), fault, line);
      roll.missRow();
    }
  }

  /** An empty row, a title above the header, or a header that the user's names replace. */
  private boolean isPadding(String line, Columns named) {
    return line.chars().noneMatch(Character::isLetterOrDigit)
        || (previous.isEmpty()
            && (lines.number() < layout.headerLine()
                || (layout.headerLine() == 0 && !named.headings().isEmpty())));
  }

  private static List<String> texts(Columns columns) {
    return columns.headings().stream().map(Heading::text).toList();
  }
}
