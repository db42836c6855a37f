package org.gpuacct.cli.log;

import java.util.List;
import org.gpuacct.cli.series.Row;

/**
 * One GPU's line with holes where its numbers are. A line that fits it needs no taking apart: its
 * GPU, its units and all that is unknown in it are those of the line from which it was cut.
 */
final class Stencil {
  private static final int MOST_DIGITS = 15;

  /** What may differ from line to line. */
  sealed interface Hole {}

  record Time(TimeColumn column) implements Hole {}

  record Figure(int slot, double factor, double most, boolean mayHavePoint) implements Hole {}

  /** A cell that is not read. */
  record Anything(char separator) implements Hole {}

  final Row row;
  private final Hole[] holes;

  /** The text before each hole, and that after the last. */
  private final char[][] texts;

  Stencil(Row row, List<Hole> holes, List<String> texts) {
    this.row = row.copy();
    this.holes = holes.toArray(Hole[]::new);
    this.texts = texts.stream().map(Stencil::ended).toArray(char[][]::new);
  }

  /** Fills in its row, and returns where the line's end is. Negative if the line does not fit. */
  int read(char[] chars, int from) {
    int at = after(texts[0], chars, from);
    for (int i = 0; i < holes.length && at >= 0; i++) {

      if (holes[i] instanceof Figure figure) {
        at = read(figure, chars, at);
      } else if (holes[i] instanceof Time time) {
        at = time.column().readNearLatest(chars, at, row);
      } else if (holes[i] instanceof Anything cell) {
        while (chars[at] >= ' ' && chars[at] != cell.separator() && chars[at] != '"') {
          at++;
        }
      }
      at = at < 0 ? at : after(texts[i + 1], chars, at);
    }
    return at >= 0 && (chars[at] == '\n' || chars[at] == '\r') ? at : -1;
  }

  static char[] ended(String text) {
    return (text + "\0").toCharArray();
  }

  /** Takes a text that is {@link #ended}. Negative if it does not stand there. */
  static int after(char[] text, char[] chars, int from) {
    // The compiler prepares a counted loop for long runs, which costs more than these few steps.
    int at = 0;
    while (chars[from + at] == text[at] && text[at] != 0) {
      at++;
    }
    return text[at] == 0 ? from + at : -1;
  }

  private int read(Figure figure, char[] chars, int from) {
    long digits = 0;
    long divisor = 1;
    int at = from;
    while (chars[at] >= '0' && chars[at] <= '9') {
      digits = 10 * digits + chars[at++] - '0';
    }
    if (chars[at] == '.' && figure.mayHavePoint() && at > from) {
      for (at++; chars[at] >= '0' && chars[at] <= '9'; divisor *= 10) {
        digits = 10 * digits + chars[at++] - '0';
      }
    }
    double value = digits * figure.factor();
    value = divisor > 1 ? value / divisor : value;
    row.set(figure.slot(), (long) (value + 0.5));
    return at == from || at - from > MOST_DIGITS || value > figure.most() ? -1 : at;
  }
}
