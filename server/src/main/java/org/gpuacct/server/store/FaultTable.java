package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Units;
import org.gpuacct.reports.FaultReport;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** What went wrong with the GPUs. */
public final class FaultTable {

  private static final long LONGEST_PROLOG_MS = 10 * 60_000;

  private static final String INSERT =
      "INSERT INTO faults VALUES (:nodeId, :atMs, :untilMs, :uuid, :index, :slice, :kind, :code, :hardware, :text)";
  private static final String HOLDERS =
      "gpus g JOIN allocations a ON a.gpu_id = g.id AND a.start_ms <= f.until_ms AND a.end_ms > f.at_ms";
  private static final String SAME_GPU = "g.node_id = f.node_id AND g.uuid = f.uuid";
  private static final String OF_ATTEMPT =
      """
      SELECT f.*, a.node FROM allocations a JOIN gpus g ON g.id = a.gpu_id
      JOIN faults f ON %s AND f.until_ms >= a.start_ms AND f.at_ms < a.end_ms
      WHERE a.attempt_id = ? ORDER BY f.at_ms LIMIT ?
      """
          .formatted(SAME_GPU);

  private final Handle handle;

  FaultTable(Handle handle) {
    this.handle = handle;
  }

  /** Adds a fault, or lengthens it. */
  public void put(long nodeId, GpuFault fault) {
    String lengthen =
        "UPDATE faults SET until_ms = greatest(until_ms, :untilMs) WHERE (uuid = :uuid OR (uuid IS NULL AND CAST(:uuid AS TEXT) IS NULL)) AND until_ms >= :atMs AND at_ms = :atMs AND node_id = :nodeId AND text = :text";
    if (fault.isNew() || write(lengthen, nodeId, fault) == 0) {
      write(INSERT, nodeId, fault);
    }
  }

  /** Lengthens the GPU's fault of that kind since a time. Returns true if it is added instead. */
  public boolean join(long nodeId, GpuFault fault, long sinceMs) {
    boolean isNew =
        handle.execute(
                "UPDATE faults SET until_ms = greatest(until_ms, ?) WHERE uuid = ? AND until_ms > ? AND node_id = ? AND kind = ?",
                fault.untilMs(),
                requireNonNull(fault.gpu()).uuid(),
                sinceMs,
                nodeId,
                FaultReport.of("", fault).kind())
            == 0;
    if (isNew) {
      write(INSERT, nodeId, fault);
    }
    return isNew;
  }

  /** The first that hit an attempt's GPUs while it held them. */
  public List<FaultReport> of(long attemptId) {
    return Statements.list(
        handle, FaultTable::report, OF_ATTEMPT, attemptId, FaultReport.MAX_PER_JOB);
  }

  /** What a node said of a job that it could not tie to its GPU, and that began about then. */
  public Optional<String> whyUnmapped(long nodeId, long startMs) {
    return Statements.first(
        handle,
        row -> row.getString(1),
        "SELECT text FROM faults WHERE uuid IS NULL AND node_id = ? AND at_ms BETWEEN ? AND ? AND kind = ? ORDER BY at_ms DESC LIMIT 1",
        nodeId,
        startMs - LONGEST_PROLOG_MS,
        startMs,
        GpuFault.Kind.UNMAPPED.word());
  }

  /** Newest first. */
  public List<FaultReport.Hit> since(
      long sinceMs, long untilMs, @Nullable String cluster, int limit) {
    return handle
        .select(
            """
            SELECT f.*, n.name AS node, n.cluster,
              (SELECT string_agg(label, ' ') FROM %s JOIN attempts j ON j.id = a.attempt_id WHERE %s) AS jobs
            FROM faults f JOIN nodes n ON n.id = f.node_id
            WHERE until_ms >= ? AND at_ms < ? AND (CAST(? AS TEXT) IS NULL OR n.cluster = ?) ORDER BY at_ms DESC LIMIT ?
            """
                .formatted(HOLDERS, SAME_GPU),
            sinceMs,
            untilMs,
            cluster,
            cluster,
            limit)
        .map(
            (row, _) ->
                new FaultReport.Hit(
                    report(row),
                    row.getString("jobs") == null
                        ? List.of()
                        : List.of(row.getString("jobs").split(" ", -1)),
                    row.getString("cluster")))
        .list();
  }

  private int write(String statement, long nodeId, GpuFault fault) {
    return handle
        .createUpdate(statement)
        .bindMethods(FaultReport.of("", fault))
        .bind("nodeId", nodeId)
        .bind("atMs", fault.atMs())
        .bind("untilMs", fault.untilMs())
        .execute();
  }

  private static FaultReport report(ResultSet row) throws SQLException {
    return new FaultReport(
        Units.toSecond(row.getLong("at_ms")),
        Units.toSecond(row.getLong("until_ms")),
        row.getString("node"),
        row.getObject("gpu_index") == null ? null : Integer.valueOf(row.getInt("gpu_index")),
        row.getObject("slice") == null ? null : Integer.valueOf(row.getInt("slice")),
        row.getString("uuid"),
        row.getString("kind"),
        row.getObject("code") == null ? null : Long.valueOf(row.getLong("code")),
        row.getBoolean("hardware"),
        row.getString("text"));
  }
}
