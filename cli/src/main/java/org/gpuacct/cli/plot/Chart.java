package org.gpuacct.cli.plot;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.host.Terminal;
import org.gpuacct.model.Units;
import org.gpuacct.reports.PhaseReport;

/** Curves between two axes, so many cells across and down. */
record Chart(CurveStyle curveStyle, long lengthMs, int width, int height) {
  /** The cells left of the curves. */
  static final int MARGIN = 6;

  private static final long[] TICKS_S = {
    1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400
  };
  private static final int MIN_WIDTH = 20;
  private static final int MAX_WIDTH = 400;

  /** The titles, axes and legend of both charts, and the prompt after them. */
  private static final int OTHER_ROWS = 10;

  private static final int CELLS_PER_TICK = 9;

  /** A curve, and how the legend names it. */
  record Line(String name, char mark, Curve curve) {}

  /** One of two that fill a terminal. */
  static Chart fitting(CurveStyle curveStyle, long lengthMs, Terminal.Size size) {
    // Four steps between labels, each a whole number of rows.
    int height = 1 + 4 * Math.clamp(((size.rows() - OTHER_ROWS) / 2 - 1) / 4, 1, 3);
    return new Chart(
        curveStyle,
        lengthMs,
        Math.clamp(size.columns() - MARGIN - 1L, MIN_WIDTH, MAX_WIDTH),
        height);
  }

  Curve.Axis axis(long startMs) {
    return new Curve.Axis(startMs, lengthMs, width * curveStyle.dotsAcross());
  }

  /**
   * A line below the time axis, in which each phase has a bar at its start, and its name as far as
   * there is room.
   */
  String band(List<PhaseReport> phases, long startMs) {
    char[] cells = " ".repeat(width).toCharArray();
    Curve.Axis columns = new Curve.Axis(startMs, lengthMs, width);
    for (PhaseReport phase : phases) {
      String text = "|" + phase.label().replaceAll("[^ -~]", "?");
      for (PhaseReport.Span span : phase.spans()) {
        int from = columns.columnOf(span.sinceMs());
        for (int x = from;
            x
                <= Math.max(
                    from,
                    columns.columnOf(span.untilMs())
                        - (span.untilMs() < startMs + lengthMs ? 1 : 0));
            x++) {
          cells[x] = x - from < text.length() ? text.charAt(x - from) : '.';
        }
      }
    }
    return phases.isEmpty() ? "" : (" ".repeat(MARGIN) + new String(cells)).stripTrailing() + "\n";
  }

  String draw(List<Line> lines, long top, String unit) {
    List<int[][]> dots = lines.stream().map(line -> dotsOf(line.curve(), top)).toList();
    StringBuilder text = new StringBuilder();
    for (int row = 0; row < height; row++) {
      boolean labelled = row % ((height - 1) / 4) == 0;
      String label = labelled ? top * (height - 1 - row) / (height - 1) + unit : "";
      StringBuilder cells =
          new StringBuilder(
              " ".repeat(Math.max(0, MARGIN - 2 - label.length()))
                  + label
                  + " "
                  + curveStyle.frame().charAt(labelled ? 1 : 0));
      for (int column = 0; column < width; column++) {
        cells.append(cell(lines, dots, row, column));
      }
      text.append(cells.toString().stripTrailing()).append('\n');
    }
    return text + timeAxis();
  }

  String legend(List<Line> lines) {
    StringBuilder text = new StringBuilder(" ".repeat(MARGIN));
    int used = 0;
    for (int i = 0; i < lines.size(); i++) {
      int length = lines.get(i).name().length() + 3;
      if (i > 0) {
        boolean fits = used + 3 + length <= width;
        text.append(fits ? "   " : "\n" + " ".repeat(MARGIN));
        used = fits ? used + 3 : 0;
      }
      text.append(curveStyle.legendKey(i, lines.get(i).mark()))
          .append(' ')
          .append(lines.get(i).name());
      used += length;
    }
    return text + "\n";
  }

  /** Curves that share a cell take turns along the row, so that none is hidden. */
  private String cell(List<Line> lines, List<int[][]> dots, int row, int column) {
    int[] present =
        IntStream.range(0, lines.size()).filter(i -> dots.get(i)[row][column] != 0).toArray();
    if (present.length == 0) {
      return " ";
    }
    int shown = present[(column + row) % present.length];
    return curveStyle.cell(shown, lines.get(shown).mark(), dots.get(shown)[row][column]);
  }

  private int[][] dotsOf(Curve curve, long top) {
    int[][] dots = new int[height][width];
    for (int x = 0; x < width * curveStyle.dotsAcross(); x++) {
      if (curve.at(x).isPresent()) {
        DoubleSummaryStatistics here = curve.at(x).get();
        DoubleSummaryStatistics before = curve.at(x - 1).orElse(here);
        // The stroke reaches to the previous column's, so that a steep line is unbroken.
        int highest = Math.min(yOf(here.getMax(), top), yOf(before.getMin(), top) + 1);
        int lowest = Math.max(yOf(here.getMin(), top), yOf(before.getMax(), top) - 1);
        for (int y = highest; y <= lowest; y++) {
          dots[y / curveStyle.dotsDown()][x / curveStyle.dotsAcross()] |= curveStyle.bit(x, y);
        }
      }
    }
    return dots;
  }

  private int yOf(double value, long top) {
    int last = height * curveStyle.dotsDown() - 1;
    return Math.clamp(Math.round((1 - value / top) * last), 0, last);
  }

  private String timeAxis() {
    long leastMs = lengthMs * CELLS_PER_TICK / width;
    long stepMs =
        1000
            * LongStream.of(TICKS_S)
                .filter(seconds -> seconds * 1000 >= leastMs)
                .findFirst()
                .orElse(Math.ceilDiv(leastMs, 86_400_000) * 86_400);
    StringBuilder axis =
        new StringBuilder(String.valueOf(curveStyle.frame().charAt(3)).repeat(width));
    StringBuilder labels = new StringBuilder();
    for (long ms = 0; ms <= lengthMs; ms += stepMs) {
      int column = (int) Math.min(width - 1, ms * width / lengthMs);
      axis.setCharAt(column, curveStyle.frame().charAt(4));
      String label = ms == 0 ? "0" : Units.span(ms / 1e3);
      int at = Math.clamp(column - label.length() / 2L, 0, width - label.length());
      if (at == 0 || at > labels.length()) {
        labels.append(" ".repeat(at - labels.length())).append(label);
      }
    }
    return " ".repeat(MARGIN - 1)
        + curveStyle.frame().charAt(2)
        + axis
        + "\n"
        + " ".repeat(MARGIN)
        + labels
        + "\n";
  }
}
