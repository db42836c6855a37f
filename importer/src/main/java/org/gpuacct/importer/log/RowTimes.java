package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNullElse;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.host.text.Timestamps;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.SortedRows;
import org.jspecify.annotations.Nullable;

/** Gives each row of a log its time: from its columns, or from its place and an interval. */
final class RowTimes {
  private static final List<String> USUAL_ZONES =
      List.of("Europe/Paris", "Europe/London", "America/New_York", "Australia/Sydney");

  private final TextInput input;
  private final LogOptions options;
  private final Timestamps timestamps;
  private final TimeColumn.Kind kind;
  private final TimeColumn ends;
  private final TimeColumn starts;
  private final long givenSecondHourLine;
  private final boolean isWritten;
  private final boolean joinsDate;
  private @Nullable Long firstDatedMs;

  RowTimes(TextInput input, LogOptions options, LogLayout layout, long secondHourLine) {
    this.input = input;
    this.options = options;
    RowParser columns = layout.columns();
    int position = position(columns);
    givenSecondHourLine = secondHourLine;
    isWritten = options.intervalMs() == null && !columns.has(LogField.PROCESS_TIME);
    if (position < 0 && columns.has(LogField.PROCESS_MEMORY)) {
      throw input.refusal("has no times; add timestamp to the fields of --query-compute-apps");
    }
    if (options.intervalMs() != null && columns.has(LogField.PROCESS_MEMORY)) {
      throw input.refusal(
          "has a row for each process, which --interval cannot count; leave that out");
    }
    if (position < 0 && isWritten) {
      throw input.refusal(
          "has no column of times; say how far apart one GPU's rows are, as in --interval 1s");
    }
    ColumnHeading heading = columns.headings().get(Math.max(0, position));
    FileHints hints = options.hints();
    boolean saysUtc = hints.zone() == null && LogField.letters(heading.text()).contains("utc");
    timestamps =
        new Timestamps(
            input,
            saysUtc ? new FileHints(ZoneOffset.UTC, hints.isDayFirst(), hints.columns()) : hints);
    List<String> values = position < 0 ? List.of() : layout.values(position);
    joinsDate =
        columns.has(LogField.DATE)
            && TimeColumn.Kind.of(values) == TimeColumn.Kind.TIME_OF_DAY
            && position != columns.position(LogField.DATE);
    kind = joinsDate ? TimeColumn.Kind.DATED : TimeColumn.Kind.of(values);
    ends =
        new TimeColumn(
            timestamps,
            kind,
            heading.field() == LogField.TIME ? heading.factor() : 1e3,
            secondHourLine);
    starts = new TimeColumn(timestamps, kind, 1e3, secondHourLine);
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

  static int position(RowParser columns) {
    return columns.position(
        columns.isSaved()
            ? LogField.END
            : columns.has(LogField.TIME) ? LogField.TIME : LogField.DATE);
  }

  /** Of the line that the columns have taken, with its date if that has a column of its own. */
  static String text(RowParser columns) {
    String time = columns.cell(position(columns));
    return columns.has(LogField.DATE)
            && columns.has(LogField.TIME)
            && TimeColumn.Kind.of(List.of(time)) == TimeColumn.Kind.TIME_OF_DAY
        ? columns.cell(columns.position(LogField.DATE)) + " " + time
        : time;
  }

  /** Whether the rows' own times count. */
  boolean isWritten() {
    return isWritten;
  }

  /** Takes a row that has its line. With an interval, it leaves the rest to {@link #count}. */
  void read(RowParser columns, Row row) {
    int position = position(columns);
    long line = row.get(Row.LINE);
    if (!isWritten) {
      if (firstDatedMs == null && position >= 0 && kind.hasDate()) {
        firstDatedMs = timestamps.meaningsMs(text(columns)).stream().findFirst().orElse(0L);
      }
    } else {
      row.set(Row.AT_MS, ends.read(joinsDate ? text(columns) : columns.cell(position), line));
      if (columns.isSaved()) {
        long spanMs =
            row.atMs() - starts.read(columns.cell(columns.position(LogField.START)), line);
        if (spanMs < 0) {
          throw new BadLine("it ends before it starts");
        }
        row.set(Row.SPAN_MS, spanMs);
      }
    }
  }

  /** Where a restart in the hour that came twice has turned out to lie in the second; else 0. */
  long secondHourLine() {
    return ends.hour().secondHourLine();
  }

  /** Takes a time to which the rows go back, and refuses if clocks elsewhere were set back then. */
  void refuseRepeatedHour(String time) {
    if (!kind.hasDate() || timestamps.meaningsMs(time).size() != 1) {
      return;
    }
    Stream.concat(USUAL_ZONES.stream(), ZoneId.getAvailableZoneIds().stream().sorted())
        .filter(zone -> timestamps.comesTwiceIn(time, ZoneId.of(zone)))
        .findFirst()
        .ifPresent(
            zone -> {
              throw input.refusal(
                  "goes back in time to "
                      + time
                      + ", as where summer time ended, and no hour came twice then in "
                      + timestamps.zone()
                      + "; give the zone in which it was written, such as --zone "
                      + zone);
            });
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
  void finish(List<SortedRows> tracks, Consumer<String> warn) {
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
    ends.hour()
        .unsettledRestart()
        .ifPresent(
            time ->
                warn.accept(
                    "it was restarted at "
                        + time
                        + ", in the hour that came twice, and nothing tells in which; the gap before may be an hour longer"));
    if (givenSecondHourLine > 0 && options.hints().zone() == null) {
      warn.accept(
          "its gap before line "
              + givenSecondHourLine
              + " counts an hour longer, since the clocks of "
              + timestamps.zone()
              + " were set back then; if it is from another zone, give that, as in --zone UTC");
    }
    boolean hasDates = kind.hasDate() && isWritten;
    long shiftMs =
        hasDates
            ? ends.hour().shiftMs()
            : requireNonNullElse(options.startMs(), requireNonNullElse(firstDatedMs, 0L))
                - tracks.stream().mapToLong(SortedRows::firstMs).min().orElseThrow();
    tracks.forEach(track -> track.shift(shiftMs));
  }
}
