package org.gpuacct.server.store;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Handle;

/** The attempts whose totals a steward has yet to write back. */
public final class OutboxTable {
  /** A row of {@code outbox}. */
  public record Row(long id, long attemptId, long addedMs) {}

  private static final Columns<Map.Entry<AttemptDraft, Long>> ENTRY =
      new Columns<Map.Entry<AttemptDraft, Long>>()
          .number("attempt_id", one -> one.getKey().id)
          .text("cluster", one -> one.getKey().job.cluster())
          .number("added_ms", Map.Entry::getValue)
          .number("due_ms", Map.Entry::getValue);
  private static final BulkStatement<Map.Entry<AttemptDraft, Long>> DELETE =
      ENTRY.change("DELETE FROM outbox USING v WHERE outbox.attempt_id = v.attempt_id");
  private static final BulkStatement<Map.Entry<AttemptDraft, Long>> INSERT =
      ENTRY.insertInto("outbox", "");

  private final Handle handle;

  OutboxTable(Handle handle) {
    this.handle = handle;
  }

  /** Each entry gets a new id, so that a receipt for older totals does not remove it. */
  public void put(Collection<AttemptDraft> attempts, long nowMs) {
    List<Map.Entry<AttemptDraft, Long>> entries =
        attempts.stream().map(attempt -> Map.entry(attempt, nowMs)).toList();
    DELETE.run(handle, entries);
    INSERT.run(handle, entries);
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
