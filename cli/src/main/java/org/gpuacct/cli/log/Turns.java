package org.gpuacct.cli.log;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import org.gpuacct.cli.series.Bundling;
import org.gpuacct.cli.series.Row;
import org.gpuacct.cli.series.Track;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Spell;
import org.gpuacct.core.text.Lines;
import org.jspecify.annotations.Nullable;

/**
 * Passes a log's rows on to their GPUs. Those come in turn, so it knows what line to expect next.
 */
final class Turns implements Lines.Shortcut {
  /** No spreadsheet holds more, so a longer log is all but sure to be in its first order. */
  private static final long UNBUNDLED_ROWS = 1 << 20;

  private static final long HOUR_MS = 3_600_000;
  private static final int UTILIZATION = Row.slot(Metric.UTILIZATION_PERMILLE);

  private static final class Turn {
    final Bundling rows;
    @Nullable Stencil stencil;
    Turn next = this;
    long lastMs;
    long stepsBack;
    long lineOfHourBack;
    long count;
    long runStartMs;

    /** The rows in order before the latest step back. */
    Spell earlier = new Spell(0, 0);

    long repeats;
    long lineOfRepeat;

    Turn(Track track) {
      rows = new Bundling(track);
    }
  }

  private final Map<Track, Turn> byTrack = new HashMap<>();
  private final boolean mayBundle;
  private @Nullable Turn latest;
  private long rows;
  private long mostPermille;
  private boolean hasFractions;

  Turns(boolean mayBundle) {
    this.mayBundle = mayBundle;
  }

  /** Takes a row that was read the long way, and its line's stencil if it has one. */
  void add(Track track, Row row, @Nullable Stencil stencil) {
    Turn turn = byTrack.computeIfAbsent(track, Turn::new);
    turn.stencil = stencil;
    if (latest != null) {
      latest.next = turn;
    }
    add(turn, row);
  }

  @Override
  public int read(char[] chars, int from, long number) {
    Turn turn = latest == null ? null : latest.next;
    if (turn == null || turn.stencil == null) {
      return -1;
    }
    Stencil stencil = turn.stencil;
    int end = stencil.read(chars, from);
    if (end >= 0) {
      stencil.row.set(Row.LINE, number);
      add(turn, stencil.row);
    }
    return end;
  }

  /** For a log whose columns change. */
  void forgetStencils() {
    byTrack.values().forEach(turn -> turn.stencil = null);
  }

  void finish() {
    byTrack.values().forEach(turn -> turn.rows.finish());
  }

  /**
   * The line at which rows that are otherwise in order go back by an hour, as where summer time
   * ends.
   */
  OptionalLong hourBack() {
    return byTrack.values().stream()
        .mapToLong(turn -> turn.lineOfHourBack)
        .filter(line -> line > 0)
        .min();
  }

  /** The line from which many of a GPU's rows lie among the times of its earlier ones. */
  OptionalLong repeat() {
    return byTrack.values().stream()
        .filter(turn -> turn.repeats > Math.max(5, turn.count / 10))
        .mapToLong(turn -> turn.lineOfRepeat)
        .min();
  }

  /** Whether its utilizations would fit shares of 1 as well as percents. */
  boolean mayHaveRatios() {
    return hasFractions && mostPermille <= 10;
  }

  private void add(Turn turn, Row row) {
    latest = turn;
    long backMs = turn.lastMs - row.atMs();
    if (backMs > 0) {
      boolean isAnHour = backMs > HOUR_MS * 5 / 6 && backMs <= HOUR_MS;
      turn.lineOfHourBack = ++turn.stepsBack == 1 && isAnHour ? row.get(Row.LINE) : 0;
      turn.earlier = new Spell(turn.runStartMs, turn.lastMs);
    }
    turn.runStartMs = turn.count++ == 0 || backMs > 0 ? row.atMs() : turn.runStartMs;
    turn.lastMs = row.atMs();
    if (row.atMs() > turn.earlier.startMs()
        && row.atMs() < turn.earlier.endMs()
        && turn.repeats++ == 0) {
      turn.lineOfRepeat = row.get(Row.LINE);
    }
    turn.rows.add(row, mayBundle && ++rows > UNBUNDLED_ROWS ? 4 * rows / LogJobs.MOST_SAMPLES : 1);
    if (mostPermille <= 10) {
      mostPermille = Math.max(mostPermille, row.get(UTILIZATION));
      hasFractions |= row.get(UTILIZATION) > 0 && row.get(UTILIZATION) < 10;
    }
  }
}
