package org.gpuacct.cli.log;

import static java.util.Objects.requireNonNullElse;

import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Consumer;
import org.gpuacct.cli.series.Row;
import org.gpuacct.cli.series.Track;
import org.gpuacct.core.text.BadLine;
import org.gpuacct.core.text.Hints;
import org.gpuacct.core.text.TextInput;
import org.gpuacct.core.text.Timestamps;
import org.jspecify.annotations.Nullable;

/** Gives each row of a log its time: from its columns, or from its place and an interval. */
final class Timing {
  private final TextInput input;
  private final LogOptions options;
  private final Timestamps timestamps;
  private final TimeColumn.Kind kind;
  private final TimeColumn ends;
  private final TimeColumn starts;
  private final boolean joinsDate;
  private @Nullable Long firstDatedMs;

  Timing(TextInput input, LogOptions options, Layout layout) {
    this.input = input;
    this.options = options;
    Columns columns = layout.columns();
    int position = position(columns);
    if (position < 0 && options.intervalMs() == null) {
      throw input.refusal(
          "has no column of times; say how far apart one GPU's rows are, as in --interval 1s");
    }
    Heading heading = columns.headings().get(Math.max(0, position));
    Hints hints = options.hints();
    boolean saysUtc = hints.zone() == null && Field.letters(heading.text()).contains("utc");
    timestamps =
        new Timestamps(
            input,
            saysUtc ? new Hints(ZoneOffset.UTC, hints.isDayFirst(), hints.columns()) : hints);
    List<String> values = position < 0 ? List.of() : layout.values(position);
    joinsDate =
        columns.has(Field.DATE)
            && TimeColumn.Kind.of(values) == TimeColumn.Kind.TIME_OF_DAY
            && position != columns.position(Field.DATE);
    kind = joinsDate ? TimeColumn.Kind.DATED : TimeColumn.Kind.of(values);
    ends = new TimeColumn(timestamps, kind, heading.field() == Field.TIME ? heading.factor() : 1e3);
    starts = new TimeColumn(timestamps, kind, 1e3);
    if (options.intervalMs() == null
        && !values.isEmpty()
        && values
            .get(values.size() / 2)
            .matches("\\d\\d?:\\d\\d([.,]\\d+)?|\\d[.,]\\d+[eE]\\+\\d+")) {
      throw input.refusal(
          "has times such as "
              + values.get(values.size() / 2)
              + ", of which a spreadsheet has cut off a part; use the original, or say how far apart one GPU's rows are, as in --interval 1s");
    }
  }

  static int position(Columns columns) {
    return columns.position(
        columns.isSaved() ? Field.END : columns.has(Field.TIME) ? Field.TIME : Field.DATE);
  }

  /** With an interval, it leaves the row to {@link #count}. */
  void read(Columns columns, int position, Row row) {
    if (options.intervalMs() != null) {
      if (firstDatedMs == null && position >= 0 && kind.hasDate()) {
        firstDatedMs =
            timestamps.meaningsMs(columns.cell(position)).stream().findFirst().orElse(0L);
      }
    } else if (joinsDate) {
      String both = columns.cell(columns.position(Field.DATE)) + " " + columns.cell(position);
      row.set(Row.AT_MS, ends.read(both));
    } else {
      row.set(Row.AT_MS, ends.read(columns.cell(position)));
      if (columns.isSaved()) {
        long spanMs = row.atMs() - starts.read(columns.cell(columns.position(Field.START)));
        if (spanMs < 0) {
          throw new BadLine("it ends before it starts");
        }
        row.set(Row.SPAN_MS, spanMs);
      }
    }
  }

  /** Null unless a line's one cell is all that its time depends on. */
  @Nullable TimeColumn plainColumn(Columns columns) {
    return options.intervalMs() == null && !joinsDate && !columns.isSaved() && ends.hasShortcut()
        ? ends
        : null;
  }

  /** Takes the number of rows that its GPU has had. */
  void count(Row row, long before) {
    Long intervalMs = options.intervalMs();
    if (intervalMs != null) {
      row.set(Row.AT_MS, (before + 1) * intervalMs);
      row.set(Row.SPAN_MS, intervalMs);
    }
  }

  /**
   * Moves the rows to where they belong, now that all have been seen. With no date, that is the
   * epoch.
   */
  void finish(List<Track> tracks, Consumer<String> warn) {
    ends.hour()
        .doubtful()
        .ifPresent(
            time -> {
              String doubt =
                  "jumps by an hour at "
                      + time
                      + ", where the clocks of "
                      + timestamps.zone()
                      + " were set back";
              if (options.hints().zone() == null) {
                throw input.refusal(
                    doubt
                        + ", so it has been sorted or is from another zone; give its zone, as in --zone UTC");
              }
              warn.accept(doubt + "; that hour counts as unmeasured");
            });
    boolean hasDates = kind.hasDate() && options.intervalMs() == null;
    long shiftMs =
        hasDates
            ? ends.hour().shiftMs()
            : requireNonNullElse(options.startMs(), requireNonNullElse(firstDatedMs, 0L))
                - tracks.stream().mapToLong(Track::firstMs).min().orElseThrow();
    tracks.forEach(track -> track.shift(shiftMs));
  }
}
