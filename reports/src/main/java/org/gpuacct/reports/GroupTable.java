package org.gpuacct.reports;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** The start of a table whose rows are groups, with their total below them. */
final class GroupTable {
  private GroupTable() {}

  /** Takes each row's labels, by the words in {@code by}. */
  @SuppressWarnings("ReferenceEquality") // A lone group with no label equals the total.
  static <T> Table<T> of(List<String> by, T total, Function<T, Group> group) {
    Table<T> table = new Table<>();
    if (by.isEmpty()) {
      return table.text(" ", _ -> "Total");
    }
    for (String word : by) {
      Group.By one = Group.By.valueOf(word.toUpperCase(Locale.ROOT));
      table.text(
          one.name(),
          row ->
              row != total
                  ? group.apply(row).label(one)
                  : word.equals(by.getFirst()) ? "Total" : "");
    }
    return table;
  }

  static <T> List<T> withTotal(List<String> by, List<T> rows, T total) {
    return by.isEmpty() ? List.of(total) : Stream.concat(rows.stream(), Stream.of(total)).toList();
  }

  static <T> double largest(List<T> rows, Function<T, @Nullable Double> figure) {
    return rows.stream()
        .mapToDouble(row -> Objects.requireNonNullElse(figure.apply(row), 0.0))
        .filter(most -> most > 0)
        .max()
        .orElse(36_000);
  }
}
