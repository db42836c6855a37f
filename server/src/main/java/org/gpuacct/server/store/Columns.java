package org.gpuacct.server.store;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values that a {@link BulkStatement} takes of each item. Its SQL names them as {@code v.name}.
 */
final class Columns<T> {
  /** Takes one value of an item. */
  interface Value<T, V> {
    @Nullable V of(T item);
  }

  record Column<T>(String name, String type, IntFunction<Object[]> array, Value<T, Object> value) {}

  private final List<Column<T>> all;

  Columns() {
    this(List.of());
  }

  private Columns(List<Column<T>> all) {
    this.all = all;
  }

  Columns<T> number(String name, Value<T, Number> value) {
    return with(
        new Column<>(
            name,
            "int8",
            Long[]::new,
            item -> {
              Number number = value.of(item);
              return number == null ? null : Long.valueOf(number.longValue());
            }));
  }

  Columns<T> fraction(String name, Value<T, Double> value) {
    return with(new Column<>(name, "float8", Double[]::new, value::of));
  }

  Columns<T> flag(String name, Value<T, Boolean> value) {
    return with(new Column<>(name, "bool", Boolean[]::new, value::of));
  }

  Columns<T> text(String name, Value<T, String> value) {
    return with(
        new Column<>(
            name,
            "text",
            String[]::new,
            item -> {
              String text = value.of(item);
              return text == null ? null : Statements.storable(text);
            }));
  }

  Columns<T> bytes(String name, Value<T, byte[]> value) {
    return with(new Column<>(name, "bytea", byte[][]::new, value::of));
  }

  /** For a SELECT of one item's rows. */
  BulkStatement<T> query(String sql) {
    // OFFSET keeps it one look-up for each item, in the items' order.
    return new BulkStatement<>(
        all, sql, "SELECT r.*, v.item FROM v, LATERAL (" + sql + " OFFSET 0) r");
  }

  /** For a statement that writes, and has {@code FROM v} or {@code USING v}. */
  BulkStatement<T> change(String sql) {
    return new BulkStatement<>(
        all, sql.replaceFirst(" (FROM|USING) v\\b( ORDER BY v\\.item)?", ""), sql);
  }

  /** Takes what follows the values, such as ON CONFLICT. New ids rise in the items' order. */
  BulkStatement<T> insertInto(String table, String end) {
    return change(
        "INSERT INTO "
            + table
            + " ("
            + list("%s")
            + ") SELECT "
            + list("v.%s")
            + " FROM v ORDER BY v.item "
            + end);
  }

  /** Sets them in the row that has an item's id. */
  BulkStatement<T> update(String table, Value<T, Number> id) {
    return number("id", id)
        .change(
            "UPDATE "
                + table
                + " SET "
                + list("%1$s = v.%1$s")
                + " FROM v WHERE "
                + table
                + ".id = v.id");
  }

  @Nullable Object[] values(T item) {
    return all.stream().map(column -> column.value().of(item)).toArray();
  }

  private Columns<T> with(Column<T> column) {
    return new Columns<>(Stream.concat(all.stream(), Stream.of(column)).toList());
  }

  private String list(String format) {
    return all.stream().map(Column::name).map(format::formatted).collect(Collectors.joining(", "));
  }

  /** For statements on rows that are known by their ids. */
  static Columns<Long> ofIds() {
    return new Columns<Long>().number("id", id -> id);
  }
}
