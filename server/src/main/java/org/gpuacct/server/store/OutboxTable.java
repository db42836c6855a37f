package org.gpuacct.server.store;

import java.util.List;
import org.jdbi.v3.core.Handle;

/** The attempts whose totals a steward has yet to write back. */
public final class OutboxTable {
  /** A row of {@code outbox}. */
  public record Row(long id, long attemptId, long addedMs) {}

  private final Handle handle;

  OutboxTable(Handle handle) {
    this.handle = handle;
  }

  /** The entry gets a new id, so that a receipt for older totals does not remove it. */
  public void put(AttemptRow attempt, long nowMs) {
    Statements.execute(handle, "DELETE FROM outbox WHERE attempt_id = ?", attempt.id());
    Statements.execute(
        handle,
        "INSERT INTO outbox (attempt_id, cluster, added_ms, due_ms) VALUES (?, ?, ?, ?)",
        attempt.id(),
        attempt.cluster(),
        nowMs,
        nowMs);
  }

  public List<Row> due(String cluster, long nowMs, int limit) {
    return handle
        .select(
            "SELECT id, attempt_id, added_ms FROM outbox WHERE cluster = ? AND due_ms <= ? ORDER BY due_ms LIMIT ?",
            cluster,
            nowMs,
            limit)
        .mapTo(Row.class)
        .list();
  }

  public void postpone(long id, long dueMs) {
    handle.execute("UPDATE outbox SET due_ms = ? WHERE id = ?", dueMs, id);
  }

  public void remove(String cluster, long id) {
    handle.execute("DELETE FROM outbox WHERE id = ? AND cluster = ?", id, cluster);
  }
}
