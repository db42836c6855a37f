package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * One statement for many items. PostgreSQL gets it once, with an array for each column, since each
 * exchange with it is slow. SQLite runs it for each item, which is its fastest way.
 */
final class BulkStatement<T> {
  private static final Pattern VALUE = Pattern.compile("\\bv\\.(\\w+)");

  /** Takes a row of a query's result, and the place of the item that it is for. */
  interface Reader {
    void read(int item, ResultSet row) throws SQLException;
  }

  private final List<Columns.Column<T>> used;
  private final String forOne;
  private final String forAll;

  BulkStatement(List<Columns.Column<T>> columns, String forOne, String forAll) {
    Set<String> named =
        VALUE.matcher(forOne).results().map(match -> match.group(1)).collect(Collectors.toSet());
    used = columns.stream().filter(column -> named.contains(column.name())).toList();
    List<String> names = used.stream().map(Columns.Column::name).toList();
    this.forOne =
        VALUE.matcher(forOne).replaceAll(match -> "?" + (names.indexOf(match.group(1)) + 1));
    this.forAll =
        "WITH v ("
            + String.join(", ", names)
            + ", item) AS (SELECT * FROM unnest("
            + used.stream()
                .map(column -> "?::" + column.type() + "[]")
                .collect(Collectors.joining(", "))
            + ") WITH ORDINALITY) "
            + forAll;
  }

  void run(Handle handle, List<T> items) {
    if (!Statements.takesArrays(handle)) {
      items.forEach(item -> Statements.execute(handle, forOne, values(item)));
    } else if (!items.isEmpty()) {
      Statements.execute(handle, forAll, arrays(items));
    }
  }

  /** The rows of all items together. */
  <R> List<R> list(Handle handle, List<T> items, Statements.Mapper<R> mapper) {
    List<R> all = new ArrayList<>();
    Statements.Reader reader = row -> all.add(mapper.map(row));
    if (!Statements.takesArrays(handle)) {
      items.forEach(item -> Statements.forEach(handle, reader, forOne, values(item)));
    } else if (!items.isEmpty()) {
      Statements.forEach(handle, reader, forAll, arrays(items));
    }
    return all;
  }

  /** A query's rows for each item, in the items' order. */
  <R> List<List<R>> grouped(Handle handle, List<T> items, Statements.Mapper<R> mapper) {
    List<List<R>> groups = Stream.<List<R>>generate(ArrayList::new).limit(items.size()).toList();
    forEach(handle, items, (item, row) -> groups.get(item).add(mapper.map(row)));
    return groups;
  }

  void forEach(Handle handle, List<T> items, Reader reader) {
    if (!Statements.takesArrays(handle)) {
      for (int i = 0; i < items.size(); i++) {
        int item = i;
        Statements.forEach(handle, row -> reader.read(item, row), forOne, values(items.get(i)));
      }
    } else if (!items.isEmpty()) {
      Statements.forEach(
          handle, row -> reader.read(row.getInt("item") - 1, row), forAll, arrays(items));
    }
  }

  private @Nullable Object[] values(T item) {
    @Nullable Object[] values = new Object[used.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = used.get(i).value().of(item);
    }
    return values;
  }

  private Object[] arrays(List<T> items) {
    return used.stream()
        .map(column -> items.stream().map(column.value()::of).toArray(column.array()))
        .toArray();
  }

  /** For an insert that returns its new ids. Gives them in the items' order. */
  List<Long> newIds(Handle handle, List<T> items) {
    return list(handle, items, row -> row.getLong(1)).stream().sorted().toList();
  }
}
