package org.gpuacct.cli.log;

import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.cli.config.TextFile;
import org.gpuacct.cli.config.Timestamps;
import org.gpuacct.core.Failure;
import tools.jackson.core.JacksonException;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvReadFeature;
import tools.jackson.dataformat.csv.CsvSchema;

/** The rows of a log, and an account of the lines that gave none. */
final class LogLines {
  private static final int MAX_BYTES = 256 << 20;
  private static final int MAX_ROWS = 2_000_000;
  private static final int HEADER_WITHIN_LINES = 100;
  private static final int MAX_LINE_LENGTH = 10_000;
  private static final CsvMapper CSV =
      CsvMapper.builder().enable(CsvReadFeature.TRIM_SPACES).build();

  private final Path file;
  private final List<Row> rows = new ArrayList<>();
  private int skippedCount;
  private String firstSkipped = "";

  LogLines(Path file, ZoneId zone) {
    this.file = file;
    String text = TextFile.read(file, MAX_BYTES);
    char separator = separatorOf(text);
    Timestamps timestamps = new Timestamps(zone);
    Columns columns = null;
    int number = 0;
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      String line = lines.next();
      number++;
      try {
        List<String> cells = cells(line, separator);
        // A log that was restarted repeats its header, perhaps with other fields.
        if (line.toLowerCase(Locale.ROOT).contains("timestamp") && isHeader(cells)) {
          columns = new Columns(cells);
        } else if (columns != null && cells.stream().anyMatch(cell -> !cell.isEmpty())) {
          add(columns.read(number, cells, timestamps));
        }
      } catch (Columns.BadLine e) {
        skip(
            number, e.getMessage() + ": " + line.substring(0, Math.min(line.length(), 80)).strip());
      }
    }
  }

  List<Row> rows() {
    return rows;
  }

  void skip(int line, String reason) {
    if (skippedCount++ == 0) {
      firstSkipped = "line " + line + " (" + reason + ")";
    }
  }

  Optional<String> skipped() {
    return skippedCount == 0
        ? Optional.empty()
        : Optional.of(
            skippedCount == 1
                ? "skipped " + firstSkipped
                : "skipped " + skippedCount + " lines, first " + firstSkipped);
  }

  private void add(Row row) {
    if (rows.size() == MAX_ROWS) {
      throw new Failure(file + " has more than the limit of " + MAX_ROWS + " rows; split it");
    }
    rows.add(row);
  }

  private char separatorOf(String text) {
    boolean hasFigures = false;
    boolean hasTime = false;
    for (String line : text.lines().limit(HEADER_WITHIN_LINES).toList()) {
      for (char separator : ",;\t|".toCharArray()) {
        try {
          Columns columns = new Columns(cells(line, separator));
          if (columns.hasTime() && columns.hasFigures()) {
            return separator;
          }
          hasFigures |= columns.hasFigures();
          hasTime |= columns.hasTime();
        } catch (Columns.BadLine notWithThisSeparator) {
          // The next may fit.
        }
      }
    }
    String lack =
        text.isBlank()
            ? "is empty"
            : hasFigures
                ? "has no timestamp column"
                : hasTime
                    ? "has no column of utilization, memory or power"
                    : "has no header with nvidia-smi's field names";
    throw new Failure(file + " " + lack + "; " + SmiLog.HOW_TO_RECORD);
  }

  private static boolean isHeader(List<String> cells) {
    return new Columns(cells).hasTime();
  }

  /** Each line is parsed alone, so that a quote in a torn one cannot swallow the rest. */
  private static List<String> cells(String line, char separator) throws Columns.BadLine {
    if (line.length() > MAX_LINE_LENGTH) {
      throw new Columns.BadLine("it is longer than " + MAX_LINE_LENGTH + " characters");
    }
    try {
      String[] cells =
          line.indexOf('"') < 0
              ? line.split(separator == '|' ? "\\|" : String.valueOf(separator), -1)
              : CSV.readerFor(String[].class)
                  .with(CsvSchema.emptySchema().withColumnSeparator(separator))
                  .readValue(line);
      return Stream.of(cells)
          .map(cell -> cell.replace('\u00A0', ' ').replace('\u202F', ' ').strip())
          .toList();
    } catch (JacksonException e) {
      throw new Columns.BadLine("its quotes do not match");
    }
  }
}
