package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.gpuacct.protocol.format.AgentStatus;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** What each agent last said of itself. */
public final class AgentTable {
  /** A row of {@code agents}; the migration describes the columns. */
  public record Row(
      long nodeId, AgentStatus status, int usualCardCount, @Nullable Long missingSinceMs) {}

  private static final String SELECT =
      "SELECT node_id, name, version, hook_ms, gpu_count, card_count, is_count_final, is_paused, usual_card_count, missing_since_ms FROM agents JOIN nodes ON id = node_id";

  private static final BulkStatement<Long> FIND =
      Columns.ofIds().query(SELECT + " WHERE node_id = v.id");
  private static final BulkStatement<Map.Entry<Long, AgentStatus>> PUT =
      new Columns<Map.Entry<Long, AgentStatus>>()
          .number("node_id", Map.Entry::getKey)
          .text("version", one -> one.getValue().version())
          .number("hook_ms", one -> one.getValue().hookMs())
          .number("gpu_count", one -> one.getValue().gpuCount())
          .number("card_count", one -> one.getValue().cardCount())
          .flag("is_count_final", one -> one.getValue().isCountFinal())
          .flag("is_paused", one -> one.getValue().isPaused())
          .number("usual_card_count", one -> one.getValue().cardCount())
          .insertInto(
              "agents",
              """
 ON CONFLICT (node_id) DO UPDATE
 SET version = excluded.version, hook_ms = coalesce(excluded.hook_ms, agents.hook_ms), gpu_count = excluded.gpu_count,
   card_count = excluded.card_count, is_count_final = excluded.is_count_final, is_paused = excluded.is_paused,
   usual_card_count = CASE WHEN excluded.card_count > agents.usual_card_count THEN excluded.card_count ELSE agents.usual_card_count END
 """);

  private final Handle handle;

  AgentTable(Handle handle) {
    this.handle = handle;
  }

  /** By their nodes' ids. */
  public Map<Long, Row> of(List<Long> nodeIds) {
    return FIND.list(handle, nodeIds, AgentTable::row).stream()
        .collect(Collectors.toMap(Row::nodeId, row -> row));
  }

  /** By their nodes' ids. */
  public Map<Long, Row> all() {
    return Statements.list(handle, AgentTable::row, SELECT).stream()
        .collect(Collectors.toMap(Row::nodeId, row -> row));
  }

  /**
   * Takes them by their nodes' ids. An agent does not remember its hook over a restart, so the last
   * one stays.
   */
  public void put(Map<Long, AgentStatus> statuses) {
    PUT.run(handle, List.copyOf(statuses.entrySet()));
  }

  public void setMissing(long nodeId, @Nullable Long sinceMs, int usualCardCount) {
    Statements.execute(
        handle,
        "UPDATE agents SET missing_since_ms = ?, usual_card_count = ? WHERE node_id = ?",
        sinceMs,
        usualCardCount,
        nodeId);
  }

  private static Row row(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Row(
        next.number(),
        new AgentStatus(
            next.text(),
            next.text(),
            next.optionalNumber(),
            next.count(),
            next.count(),
            next.flag(),
            next.flag()),
        next.count(),
        next.optionalNumber());
  }
}
