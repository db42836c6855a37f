package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNull;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.Lines;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.history.CellSplitter;
import org.jspecify.annotations.Nullable;

/** Cells between separators, quoted or not. */
record CsvSplitter(char separator, boolean hasBlanksBeforeQuotes) implements LineSplitter {
  @Override
  public Supplier<@Nullable LogLine> lines(TextInput input, Reader text) {
    Handler handler = new Handler(input);
    Iterator<LogLine> lines =
        CsvReader.builder()
            .fieldSeparator(separator)
            .trimWhitespacesAroundQuotes(hasBlanksBeforeQuotes)
            .allowExtraCharsAfterClosingQuote(!hasBlanksBeforeQuotes)
            .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
            .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
            .maxBufferSize(Lines.MAX_LENGTH)
            .build(handler, input.head().contains("\"[") ? new TornLists(text) : text)
            .iterator();
    return () -> {
      try {
        return lines.hasNext() ? lines.next() : null;
      } catch (UncheckedIOException e) {
        throw input.unreadable(requireNonNull(e.getCause()));
      } catch (CsvParseException e) {
        throw e.getCause() instanceof Failure own ? own : handler.unsplittable();
      }
    };
  }

  private final class Handler extends AbstractBaseCsvCallbackHandler<LogLine> {
    private final TextInput input;
    private List<String> cells = new ArrayList<>();

    Handler(TextInput input) {
      this.input = input;
    }

    @Override
    protected void handleBegin(long line) {
      cells = new ArrayList<>();
    }

    @Override
    protected void handleField(
        int position, char[] chars, int offset, int length, boolean isQuoted) {
      int from = offset;
      int to = offset + length;
      while (from < to && chars[from] <= ' ') {
        from++;
      }
      while (to > from && chars[to - 1] <= ' ') {
        to--;
      }
      cells.add(new String(chars, from, to - from));
      if (isQuoted && holdsRows(cells.getLast())) {
        throw unsplittable();
      }
    }

    /** A spreadsheet that did not know the separator has saved each line as one cell. */
    @Override
    protected LogLine buildRecord() {
      boolean isWrapped = cells.size() == 1 && cells.getFirst().indexOf(separator) >= 0;
      try {
        return new LogLine(
            getStartingLineNumber(),
            isWrapped ? CellSplitter.of(cells.getFirst(), separator) : cells);
      } catch (BadLine _) {
        return new LogLine(getStartingLineNumber(), cells);
      }
    }

    /** A quote that is never closed takes the rows after it into its cell. */
    private boolean holdsRows(String cell) {
      return cell.lines()
              .skip(1)
              .anyMatch(
                  line -> line.matches("[\"\\w].*" + Pattern.quote("" + separator) + "[ \"]*\\d.*"))
          && cell.lines().count() > 2;
    }

    Failure unsplittable() {
      return input.refusal(
          "has a quote that does not close its cell, or more than the limit of "
              + Lines.MAX_LENGTH
              + " characters in line "
              + getStartingLineNumber()
              + "; mend that line, or take it out");
    }
  }
}
