package org.gpuacct.importer.log;

import java.util.List;

/**
 * A line of a log, or the several lines of a row with a line break in a cell.
 *
 * @param cells with no blanks around them
 */
record LogLine(long number, List<String> cells) {
  String text() {
    return String.join(", ", cells);
  }

  boolean isBlank() {
    return cells.stream().allMatch(cell -> cell.chars().noneMatch(Character::isLetterOrDigit));
  }
}
