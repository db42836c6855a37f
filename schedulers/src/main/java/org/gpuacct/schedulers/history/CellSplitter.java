package org.gpuacct.schedulers.history;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import java.util.List;
import org.gpuacct.host.text.BadLine;

/** Splits one line of a table. */
public final class CellSplitter {
  /** Those that spreadsheets and people put between cells. */
  public static final String SEPARATORS = ",;\t|";

  private CellSplitter() {}

  /** The cells have no quotes around them, and no blanks. */
  public static List<String> of(String line, char separator) {
    List<String> cells =
        asWritten(line, separator).stream()
            .map(cell -> cell.replace('\u00A0', ' ').replace('\u202F', ' ').strip())
            .toList();
    // A spreadsheet that did not know the separator has saved the whole line as one cell.
    boolean isWrapped =
        cells.size() == 1 && line.startsWith("\"") && cells.getFirst().indexOf(separator) >= 0;
    return isWrapped ? of(cells.getFirst(), separator) : cells;
  }

  /** A line that a spreadsheet has taken for a row, as it was before. Others stay as they are. */
  public static String unsplit(String line) {
    int end = line.length();
    while (end > 0 && ",;\t".indexOf(line.charAt(end - 1)) >= 0) {
      end--;
    }
    String text = line.substring(line.matches("(?s)[,;].*") ? Math.min(1, end) : 0, end);
    for (char separator : ",;\t".toCharArray()) {
      if (text.startsWith("\"") || (text.endsWith("\"") && text.contains(separator + "\""))) {
        try {
          return String.join(String.valueOf(separator), asWritten(text, separator));
        } catch (BadLine _) {
          // Its separator is another, or its quotes are its own.
        }
      }
    }
    return text;
  }

  /** With their blanks. */
  private static List<String> asWritten(String line, char separator) {
    if (line.indexOf('"') < 0) {
      return List.of(line.split("\\" + separator, -1));
    }
    try {
      return CsvReader.builder()
          .fieldSeparator(separator)
          .trimWhitespacesAroundQuotes(true)
          .ofSingleCsvRecord(line)
          .getFields();
    } catch (CsvParseException e) {
      throw new BadLine("its quotes do not match");
    }
  }
}
