package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.model.Action;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The actions that wait for a steward: one at most for an attempt. */
public final class OrderTable {
  /** A row of {@code orders}. */
  public record Row(
      long id,
      long attemptId,
      String rule,
      Action action,
      long ageMs,
      long dueMs,
      int tries,
      @Nullable String handed) {}

  private final Handle handle;

  OrderTable(Handle handle) {
    this.handle = handle;
  }

  public void add(AttemptRow attempt, String rule, Action action, long ageMs) {
    handle.execute(
        "INSERT INTO orders (attempt_id, cluster, rule, action, age_ms) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        attempt.id(),
        attempt.cluster(),
        rule,
        action,
        ageMs);
  }

  public List<Row> of(String cluster) {
    return handle
        .select("SELECT * FROM orders WHERE cluster = ? ORDER BY id", cluster)
        .mapTo(Row.class)
        .list();
  }

  public int handedOutBesides(long id) {
    return handle
        .select("SELECT count(*) FROM orders WHERE handed IS NOT NULL AND id <> ?", id)
        .mapTo(Integer.class)
        .one();
  }

  public void setHanded(long id, String grounds, long dueMs) {
    handle.execute("UPDATE orders SET handed = ?, due_ms = ? WHERE id = ?", grounds, dueMs, id);
  }

  public void setReturned(long id, long dueMs) {
    handle.execute(
        "UPDATE orders SET handed = NULL, tries = tries + 1, due_ms = ? WHERE id = ?", dueMs, id);
  }

  public void postpone(long id, long dueMs) {
    handle.execute("UPDATE orders SET due_ms = ? WHERE id = ?", dueMs, id);
  }

  public void remove(long id) {
    handle.execute("DELETE FROM orders WHERE id = ?", id);
  }
}
