package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpuacct.reports.SizeClasses;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Sums of attempts that are over. Whatever changes such an attempt must drop its roll-up. */
public final class RollupTable {
  private static final long DAY_MS = 86_400_000;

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
  public record Row(long id, Kind kind, long startMs, long endMs, byte @Nullable [] hours) {}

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

  /** Adds one that spans an attempt, and returns its id. */
  public long insert(Kind kind, AttemptRow attempt) {
    return Statements.list(
            handle,
            row -> row.getLong(1),
            "INSERT INTO rollups (cluster, account, user_name, partition_name, model, is_imported, is_simulated, memory_gib, start_ms, end_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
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

  /** Takes the hours with the attempt's added. */
  public void add(long id, AttemptRow attempt, byte @Nullable [] hours) {
    handle
        .createUpdate(
            "UPDATE rollups SET start_ms = least(start_ms, ?), end_ms = greatest(end_ms, ?), hours = ? WHERE id = ?")
        .bind(0, attempt.startMs())
        .bind(1, attempt.endMs())
        .bind(2, hours)
        .bind(3, id)
        .execute();
    Statements.execute(handle, "UPDATE attempts SET rollup_id = ? WHERE id = ?", id, attempt.id());
  }

  public void dropOf(long attemptId) {
    Statements.execute(
        handle,
        "DELETE FROM rollups WHERE id = (SELECT rollup_id FROM attempts WHERE id = ?)",
        attemptId);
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
        row.getBytes(11));
  }
}
