package org.gpuacct.server.store;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.gpuacct.model.Queued;
import org.gpuacct.model.TimeRange;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** How long attempts waited for their start. */
public final class WaitTable {
  /**
   * One attempt's.
   *
   * @param sinceMs null where the scheduler has not told it
   * @param cards how many it waited for
   * @param model null unless it was asked for
   */
  public record Row(
      String cluster,
      @Nullable String partition,
      @Nullable String account,
      String user,
      int gpuCount,
      long startMs,
      @Nullable Long sinceMs,
      boolean isSubmit,
      double cards,
      @Nullable String model) {}

  /**
   * A scheduler may keep one time over a job's runs, and no run waits while the one before it
   * lasts.
   */
  private static final String SELECT =
      """
      SELECT cluster, partition_name, account, user_name, gpu_count, coalesce(scheduler_start_ms, start_ms),
        coalesce(queued_ms, submit_ms), queued_is_submit,
        CASE WHEN number > 1 THEN (SELECT max(coalesce(scheduler_end_ms, end_ms)) FROM attempts earlier
          WHERE earlier.raw_id = attempts.raw_id AND earlier.cluster || '' = attempts.cluster AND +earlier.start_ms < attempts.start_ms) END,
        (SELECT sum(share) - sum(counted) FROM allocations WHERE attempt_id = attempts.id),
      """;

  private static final String MODEL =
      "(SELECT min(coalesce(model, recorded_model)) FROM allocations LEFT JOIN gpus ON gpus.id = gpu_id WHERE attempt_id = attempts.id)";

  private static final BulkStatement<Map.Entry<Long, Queued>> SET =
      new Columns<Map.Entry<Long, Queued>>()
          .number("id", Map.Entry::getKey)
          .number("ms", one -> one.getValue().sinceMs())
          .flag("is_submit", one -> one.getValue().isSubmit())
          .change(
              "UPDATE attempts SET queued_ms = v.ms, queued_is_submit = v.is_submit FROM v WHERE attempts.id = v.id AND (queued_ms IS DISTINCT FROM v.ms OR queued_is_submit <> v.is_submit)");

  private final Handle handle;

  WaitTable(Handle handle) {
    this.handle = handle;
  }

  /** By their attempts' ids. */
  public void set(Map<Long, Queued> waits) {
    SET.run(handle, List.copyOf(waits.entrySet()));
  }

  /** Of the attempts that started in a range. The filter has no period. */
  public void forEach(
      AttemptFilter filter, TimeRange starts, boolean withModels, Consumer<Row> reader) {
    Where.of(filter)
        .and("start_ms >= ? AND start_ms < ?", starts.startMs(), starts.endMs())
        .select(handle, SELECT + (withModels ? MODEL : "NULL") + " FROM attempts", "")
        .map(
            (row, _) -> {
              int gpus = row.getInt(5);
              long startMs = row.getLong(6);
              long sinceMs = row.getLong(7);
              return new Row(
                  row.getString(1),
                  row.getString(2),
                  row.getString(3),
                  row.getString(4),
                  gpus,
                  startMs,
                  sinceMs == 0
                      ? null
                      : Long.valueOf(Math.min(startMs, Math.max(sinceMs, row.getLong(9)))),
                  row.getBoolean(8),
                  Math.max(0, gpus + row.getDouble(10)),
                  row.getString(11));
            })
        .forEach(reader);
  }
}
