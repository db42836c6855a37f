package org.gpuacct.schedulers.gridengine;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpuacct.schedulers.gridengine.AccountingRecord.Field;

/**
 * Splits a line of the accounting file, in which a name, an account or a request may have colons.
 */
final class AccountingCells {
  private static final Pattern NUMBER = Pattern.compile("-?\\d[\\d.,]*(?:[eE][-+]?\\d+)?");
  private static final int PRIORITY = 7;
  private static final int MOST_COLONS = 200;

  private AccountingCells() {}

  /** Empty if it has too few fields. */
  static Optional<List<String>> of(String line, String separator) {
    List<String> cells = new ArrayList<>(List.of(line.split(separator, -1)));
    if (cells.size() < AccountingRecord.FIELDS) {
      return Optional.empty();
    }
    cells.replaceAll(cell -> separator.equals(":") ? cell : cell.replace("\"", "").strip());
    int early =
        shift(
            cells,
            by ->
                IntStream.range(PRIORITY, Field.PROJECT.position)
                        .allMatch(i -> isNumber(cells.get(i + by)))
                    && isNumber(cells.get(Field.SLOTS.position + by)));
    int inName =
        IntStream.rangeClosed(0, early)
            .filter(by -> cells.get(Field.JOB_NUMBER.position + by).matches("\\d+"))
            .findFirst()
            .orElse(0);
    join(cells, Field.JOB_NAME.position, inName, separator);
    join(cells, Field.JOB_NUMBER.position + 1, early - inName, separator);
    int task = Field.PE_TASKID.position;
    join(
        cells,
        Field.CATEGORY.position,
        shift(
            cells,
            by ->
                isNumber(cells.get(task - 1 + by))
                    && cells.get(task + by).matches("NONE|\\d+\\.[^=]*[A-Za-z][^=]*")
                    && isNumber(cells.get(task + 1 + by))),
        separator);
    return Optional.of(cells);
  }

  /** By how many cells the later fields lie behind their places; 0 if they fit nowhere. */
  private static int shift(List<String> cells, IntPredicate fits) {
    return IntStream.rangeClosed(0, Math.min(MOST_COLONS, cells.size() - AccountingRecord.FIELDS))
        .filter(fits)
        .findFirst()
        .orElse(0);
  }

  private static void join(List<String> cells, int position, int more, String separator) {
    cells.set(position, String.join(separator, cells.subList(position, position + more + 1)));
    cells.subList(position + 1, position + more + 1).clear();
  }

  private static boolean isNumber(String cell) {
    return NUMBER.matcher(cell).matches();
  }
}
