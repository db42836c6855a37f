package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.model.UnassignedUse;
import org.gpuacct.model.Units;
import org.gpuacct.reports.UnassignedReport;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The stretches of unassigned use. */
public final class UnassignedTable {
  private final Handle handle;

  UnassignedTable(Handle handle) {
    this.handle = handle;
  }

  /** Adds a stretch, or lengthens it. */
  public void put(UnassignedUse use, long gpuId) {
    handle
        .createUpdate(
            """
            INSERT INTO unassigned_uses (gpu_id, start_ms, user_name, job, node, gpu_index, program, end_ms)
            VALUES (:gpuId, :startMs, :user, coalesce(:job, ''), :node, :index, :program, :endMs)
            ON CONFLICT (gpu_id, start_ms, user_name, job) DO UPDATE SET end_ms = greatest(unassigned_uses.end_ms, excluded.end_ms)
            """)
        .bindMethods(use)
        .bind("gpuId", gpuId)
        .bind("index", use.gpu().index())
        .execute();
  }

  /** Those that last into a period, newest first. */
  public List<UnassignedReport> since(long sinceMs, @Nullable String cluster, int limit) {
    return handle
        .select(
            "SELECT u.*, g.uuid FROM unassigned_uses u JOIN gpus g ON g.id = u.gpu_id JOIN nodes n ON n.id = g.node_id WHERE end_ms >= ? AND (CAST(? AS TEXT) IS NULL OR cluster = ?) ORDER BY end_ms DESC LIMIT ?",
            sinceMs,
            cluster,
            cluster,
            limit)
        .map(
            (row, _) ->
                new UnassignedReport(
                    row.getString("node"),
                    row.getInt("gpu_index"),
                    row.getString("uuid"),
                    row.getString("user_name"),
                    row.getString("job").isEmpty() ? null : row.getString("job"),
                    row.getString("program"),
                    Units.toSecond(row.getLong("start_ms")),
                    Units.toSecond(row.getLong("end_ms")),
                    (row.getLong("end_ms") - row.getLong("start_ms")) / 1e3))
        .list();
  }

  /** A user on a GPU, up to a time. */
  public record Use(long gpuId, String user, long endMs) {}

  public List<Use> lastingUntil(long sinceMs) {
    return Statements.list(
        handle,
        row -> new Use(row.getLong(1), row.getString(2), row.getLong(3)),
        "SELECT gpu_id, user_name, end_ms FROM unassigned_uses WHERE end_ms >= ?",
        sinceMs);
  }

  /** How long others were on an attempt's GPUs, added up over the GPUs and the others. */
  public long msOnGpusOf(long attemptId) {
    return Statements.list(
            handle,
            row ->
                Math.min(row.getLong(1), row.getLong(2)) - Math.max(row.getLong(3), row.getLong(4)),
            """
            SELECT u.end_ms, a.end_ms, u.start_ms, a.start_ms
            FROM allocations a JOIN gpus lane ON lane.id = a.gpu_id
            JOIN gpus g ON g.node_id = lane.node_id AND g.uuid = lane.uuid
            JOIN unassigned_uses u ON u.gpu_id = g.id AND u.start_ms < a.end_ms AND u.end_ms > a.start_ms
            WHERE a.attempt_id = ?
            """,
            attemptId)
        .stream()
        .mapToLong(ms -> ms)
        .sum();
  }
}
