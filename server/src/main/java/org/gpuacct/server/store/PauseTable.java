package org.gpuacct.server.store;

import java.util.List;
import java.util.Map;
import org.gpuacct.model.TimeRange;
import org.jdbi.v3.core.Handle;

/** When attempts were suspended, or may have been. It takes the server's times, and keeps ages. */
public final class PauseTable {
  private static final String START_MS =
      """
      coalesce(
        (SELECT a.start_ms - n.clock_error_ms FROM allocations a JOIN gpus g ON g.id = a.gpu_id JOIN nodes n ON n.id = g.node_id
          WHERE a.attempt_id = attempts.id LIMIT 1),
        attempts.start_ms)""";

  private static final BulkStatement<Map.Entry<Long, Long>> ANCHOR =
      new Columns<Map.Entry<Long, Long>>()
          .number("id", Map.Entry::getKey)
          .number("now_ms", Map.Entry::getValue)
          .change(
              "UPDATE pauses SET start_age_ms = 0, end_age_ms = CASE end_age_ms WHEN "
                  + Long.MAX_VALUE
                  + " THEN end_age_ms ELSE (SELECT v.now_ms - "
                  + START_MS
                  + " FROM attempts WHERE attempts.id = pauses.attempt_id) END FROM v WHERE attempt_id = v.id");

  private final Handle handle;

  PauseTable(Handle handle) {
    this.handle = handle;
  }

  public List<TimeRange> of(long attemptId) {
    return handle
        .select(
            "SELECT start_age_ms, end_age_ms FROM pauses WHERE attempt_id = ? ORDER BY 1",
            attemptId)
        .map((row, _) -> new TimeRange(row.getLong(1), row.getLong(2)))
        .list();
  }

  public void open(long attemptId, long fromMs) {
    handle.execute(
        "INSERT INTO pauses SELECT id, ? - " + START_MS + ", ?, TRUE FROM attempts WHERE id = ?",
        fromMs,
        Long.MAX_VALUE,
        attemptId);
  }

  public void add(long attemptId, long fromMs, long toMs) {
    handle.execute(
        "INSERT INTO pauses SELECT id, ? - "
            + START_MS
            + ", ? - "
            + START_MS
            + ", FALSE FROM attempts WHERE id = ?",
        fromMs,
        toMs,
        attemptId);
  }

  public void close(long attemptId, long toMs) {
    handle.execute(
        "UPDATE pauses SET end_age_ms = (SELECT ? - "
            + START_MS
            + " FROM attempts WHERE id = ?) WHERE attempt_id = ? AND end_age_ms = ?",
        toMs,
        attemptId,
        attemptId,
        Long.MAX_VALUE);
  }

  /** Lets nothing count that a node's running attempts have done so far, by its own clock. */
  public void restartOn(long nodeId, long nodeMs) {
    String held =
        " FROM allocations a JOIN gpus g ON g.id = a.gpu_id WHERE g.node_id = ? AND a.end_ms = "
            + AllocationRow.OPEN;
    handle.execute(
        "DELETE FROM pauses WHERE end_age_ms < ? AND attempt_id IN (SELECT attempt_id" + held + ")",
        Long.MAX_VALUE,
        nodeId);
    handle.execute(
        "UPDATE pauses SET start_age_ms = 0 WHERE attempt_id IN (SELECT attempt_id" + held + ")",
        nodeId);
    handle.execute(
        "INSERT INTO pauses SELECT DISTINCT attempt_id, 0, ? - start_ms, FALSE" + held,
        nodeMs,
        nodeId);
  }

  /** Until a node has told of an attempt, its age is a guess. Now its pauses cover all its past. */
  public void anchor(List<Long> attemptIds, long nowMs) {
    ANCHOR.run(handle, attemptIds.stream().map(id -> Map.entry(id, nowMs)).toList());
  }

  public void addToRunning(String cluster, long fromMs, long toMs) {
    handle.execute(
        "INSERT INTO pauses SELECT id, ? - "
            + START_MS
            + ", ? - "
            + START_MS
            + ", FALSE FROM attempts WHERE cluster = ? AND end_ms IS NULL",
        fromMs,
        toMs,
        cluster);
  }
}
