package org.gpuacct.schedulers.history;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.core.text.BadLine;
import tools.jackson.core.JacksonException;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvReadFeature;
import tools.jackson.dataformat.csv.CsvSchema;

/**
 * Splits a line of a table. Each is parsed alone, so that a quote in a torn one cannot swallow the
 * rest.
 */
public final class Cells {
  private Cells() {}

  /** The cells have no quotes around them, and no blanks. */
  public static List<String> of(String line, char separator) {
    List<String> cells =
        Stream.of(
                line.indexOf('"') < 0
                    ? line.split("\\" + separator, -1)
                    : Quoted.split(line, separator))
            .map(cell -> cell.replace('\u00A0', ' ').replace('\u202F', ' ').strip())
            .toList();
    // A spreadsheet that did not know the separator has saved the whole line as one cell.
    boolean isWrapped =
        cells.size() == 1 && line.startsWith("\"") && cells.getFirst().indexOf(separator) >= 0;
    return isWrapped ? of(cells.getFirst(), separator) : cells;
  }

  /** A class of its own, so that most files are read without loading the library. */
  private static final class Quoted {
    private static final CsvMapper CSV =
        CsvMapper.builder().enable(CsvReadFeature.TRIM_SPACES).build();

    static String[] split(String line, char separator) {
      try {
        return CSV.readerFor(String[].class)
            .with(CsvSchema.emptySchema().withColumnSeparator(separator))
            .readValue(line);
      } catch (JacksonException e) {
        throw new BadLine("its quotes do not match");
      }
    }
  }
}
