package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.model.TimeRange;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** When GPUs only spun, and how much of that each allocation had. */
public final class StallTable {
  private final Handle handle;

  StallTable(Handle handle) {
    this.handle = handle;
  }

  /** Joins it with those that it touches. */
  public void add(long gpuId, TimeRange stall) {
    long startMs = stall.startMs();
    long endMs = stall.endMs();
    for (TimeRange known :
        Statements.list(
            handle,
            row -> new TimeRange(row.getLong(1), row.getLong(2)),
            "DELETE FROM stalls WHERE gpu_id = ? AND end_ms >= ? AND start_ms <= ? RETURNING start_ms, end_ms",
            gpuId,
            startMs,
            endMs)) {
      startMs = Math.min(startMs, known.startMs());
      endMs = Math.max(endMs, known.endMs());
    }
    Statements.execute(handle, "INSERT INTO stalls VALUES (?, ?, ?)", gpuId, endMs, startMs);
  }

  /** After its GPU's stalls, or the spells in which it had that GPU, have changed. */
  public void recount(long allocationId, @Nullable Long gpuId, List<TimeRange> held) {
    Statements.execute(
        handle,
        "UPDATE allocations SET stalled_ms = ? WHERE id = ?",
        msInside(gpuId, held),
        allocationId);
  }

  public long msInside(@Nullable Long gpuId, List<TimeRange> spells) {
    return gpuId == null
        ? 0
        : spells.stream().mapToLong(spell -> msInside(gpuId, spell.startMs(), spell.endMs())).sum();
  }

  private long msInside(long gpuId, long fromMs, long toMs) {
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
