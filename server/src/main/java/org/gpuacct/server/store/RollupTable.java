package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpuacct.reports.SizeClasses;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Sums of attempts that are over. Whatever changes such an attempt must drop its roll-up. */
public final class RollupTable {
  public static final long DAY_MS = 86_400_000;

  /** What the attempts of one roll-up have in common, beside the day of their end. */
  public record Kind(
      String cluster,
      @Nullable String account,
      String user,
      @Nullable String partition,
      @Nullable String model,
      boolean isImported,
      boolean isSimulated,
      @Nullable Integer memoryGib) {
    public static Kind of(
        AttemptRow attempt, List<AllocationRow> rows, @Nullable String model, boolean isSimulated) {
      return new Kind(
          attempt.cluster(),
          attempt.account(),
          attempt.userName(),
          attempt.partitionName(),
          model,
          attempt.isImported(),
          isSimulated,
          SizeClasses.memoryGib(
              rows.stream()
                  .map(row -> row.summed().memoryPeakBytes())
                  .filter(Objects::nonNull)
                  .map(Objects::requireNonNull)
                  .max(Comparator.naturalOrder())
                  .orElse(null)));
    }
  }

  /** A row of {@code rollups}. */
  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  public record Row(
      long id,
      Kind kind,
      long startMs,
      long endMs,
      byte @Nullable [] hours,
      @Nullable Long mostWastedMs) {}

  private static final BulkStatement<Long> DROP =
      Columns.ofIds()
          .change(
              "DELETE FROM rollups USING v WHERE rollups.id = (SELECT rollup_id FROM attempts WHERE attempts.id = v.id)");

  private static final BulkStatement<Map.Entry<Long, Long>> JOIN =
      new Columns<Map.Entry<Long, Long>>()
          .number("rollup_id", Map.Entry::getValue)
          .update("attempts", Map.Entry::getKey);

  private final Handle handle;

  RollupTable(Handle handle) {
    this.handle = handle;
  }

  /** Whether a filter takes either all of a roll-up's attempts or none, but for its period. */
  public static boolean canAnswer(AttemptFilter filter) {
    return filter.scope().nodes() == null && filter.states().isEmpty();
  }

  public void forEach(AttemptFilter filter, Consumer<Row> reader) {
    // Every roll-up has an end, and SQLite uses no index for a condition that allows for none.
    Where.of(filter)
        .ifSet("end_ms >= ?", filter.sinceMs())
        .select(handle, "SELECT * FROM rollups AS attempts", "")
        .map((row, _) -> row(row))
        .forEach(reader);
  }

  /** The one to which an attempt with this end belongs. */
  public Optional<Row> find(Kind kind, long endMs, boolean hasHours) {
    long dayMs = endMs - Math.floorMod(endMs, DAY_MS);
    return Statements.list(
            handle,
            RollupTable::row,
            "SELECT * FROM rollups WHERE user_name = ? AND end_ms >= ? AND end_ms < ?",
            kind.user(),
            dayMs,
            dayMs + DAY_MS)
        .stream()
        .filter(row -> row.kind().equals(kind) && (row.hours() != null) == hasHours)
        .findFirst();
  }

  /** Adds one that spans an attempt, and has no sums yet. */
  public Row insert(Kind kind, AttemptRow attempt) {
    return Statements.list(
            handle,
            RollupTable::row,
            "INSERT INTO rollups (cluster, account, user_name, partition_name, model, is_imported, is_simulated, memory_gib, start_ms, end_ms, most_wasted_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, -1) RETURNING *",
            kind.cluster(),
            kind.account(),
            kind.user(),
            kind.partition(),
            kind.model(),
            kind.isImported(),
            kind.isSimulated(),
            kind.memoryGib(),
            attempt.startMs(),
            attempt.endMs())
        .getFirst();
  }

  /**
   * Takes it with the attempts' sums added. Where ingest has just dropped it, they stay without
   * one.
   */
  public void add(Row row, List<Long> attemptIds) {
    if (Statements.execute(
            handle,
            "UPDATE rollups SET start_ms = ?, end_ms = ?, hours = ?, most_wasted_ms = ? WHERE id = ?",
            row.startMs(),
            row.endMs(),
            row.hours(),
            row.mostWastedMs(),
            row.id())
        > 0) {
      JOIN.run(handle, attemptIds.stream().map(id -> Map.entry(id, row.id())).toList());
    }
  }

  public void dropOf(List<Long> attemptIds) {
    DROP.run(handle, attemptIds);
  }

  void dropOfGpu(long gpuId) {
    handle.execute(
        "DELETE FROM rollups WHERE id IN (SELECT rollup_id FROM attempts WHERE id IN (SELECT attempt_id FROM allocations WHERE gpu_id = ?))",
        gpuId);
  }

  private static Row row(ResultSet row) throws SQLException {
    return new Row(
        row.getLong(1),
        new Kind(
            row.getString(2),
            row.getString(3),
            row.getString(4),
            row.getString(5),
            row.getString(6),
            row.getBoolean(7),
            row.getBoolean(8),
            row.getObject(12) == null ? null : Integer.valueOf(row.getInt(12))),
        row.getLong(9),
        row.getLong(10),
        row.getBytes(11),
        row.getObject(13) == null ? null : Long.valueOf(row.getLong(13)));
  }
}
