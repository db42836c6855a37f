package org.gpuacct.server.store;

import org.gpuacct.core.Spell;
import org.jdbi.v3.core.Handle;

/** When GPUs only spun, and how much of that each allocation had. */
public final class StallTable {
  private static final String RECOUNT =
      """
      UPDATE allocations SET stalled_ms = (
        SELECT coalesce(sum(greatest(0, least(s.end_ms, allocations.end_ms) - greatest(s.start_ms, allocations.start_ms, allocations.counts_from_ms))), 0)
        FROM stalls s WHERE s.gpu_id = allocations.gpu_id AND s.end_ms > allocations.start_ms)
      WHERE id = ?""";

  private final Handle handle;

  StallTable(Handle handle) {
    this.handle = handle;
  }

  /** Joins it with those that it touches. */
  public void add(long gpuId, Spell stall) {
    long startMs = stall.startMs();
    long endMs = stall.endMs();
    for (Spell known :
        Statements.list(
            handle,
            row -> new Spell(row.getLong(1), row.getLong(2)),
            "DELETE FROM stalls WHERE gpu_id = ? AND end_ms >= ? AND start_ms <= ? RETURNING start_ms, end_ms",
            gpuId,
            startMs,
            endMs)) {
      startMs = Math.min(startMs, known.startMs());
      endMs = Math.max(endMs, known.endMs());
    }
    Statements.execute(handle, "INSERT INTO stalls VALUES (?, ?, ?)", gpuId, endMs, startMs);
  }

  /** After its GPU's stalls, or its own edges, have changed. */
  public void recount(long allocationId) {
    handle.execute(RECOUNT, allocationId);
  }

  public long msInside(long gpuId, long fromMs, long toMs) {
    return Statements.list(
            handle,
            row -> Math.max(0, Math.min(toMs, row.getLong(2)) - Math.max(fromMs, row.getLong(1))),
            "SELECT start_ms, end_ms FROM stalls WHERE gpu_id = ? AND end_ms > ? AND start_ms < ?",
            gpuId,
            fromMs,
            toMs)
        .stream()
        .reduce(0L, Long::sum);
  }
}
