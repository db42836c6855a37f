package org.gpuacct.server.store;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.model.PastJob;
import org.jdbi.v3.core.Handle;

/** On which nodes attempts held their GPUs, by the nodes' word or else the scheduler's. */
public final class PlacementTable {
  /** What a node's recent attempts held there, in whole cards. */
  public record Held(
      String cluster, String node, double heldMs, double measuredMs, long latestAttemptId) {
    public Held plus(Held other) {
      return new Held(
          cluster,
          node,
          heldMs + other.heldMs,
          measuredMs + other.measuredMs,
          Math.max(latestAttemptId, other.latestAttemptId));
    }
  }

  private static final String RECENT =
      "(SELECT * FROM attempts WHERE end_ms IS NULL UNION ALL SELECT * FROM attempts WHERE end_ms > :sinceMs)";
  private static final String IS_SETTLED =
      "NOT t.is_imported AND (t.is_final OR t.start_ms < :settledMs)";

  /** A running job's newest sample is on its way, and no gap. */
  private static final String REPORTED =
      """
      SELECT t.cluster, a.node,
        sum(a.share * (CASE WHEN a.end_ms < :open THEN a.end_ms WHEN a.summed_until_ms > :settledMs THEN a.summed_until_ms ELSE :nowMs END - a.start_ms)),
        sum(a.share * a.measured_ms), max(t.id)
      FROM %s t CROSS JOIN allocations a WHERE a.attempt_id = t.id AND %s GROUP BY t.cluster, a.node
      """
          .formatted(RECENT, IS_SETTLED);

  /** The GPUs of which no node told are divided evenly among the nodes that told of none. */
  private static final String UNREPORTED =
      """
      SELECT cluster, node, sum(1.0 * unseen_ms / nodes), 0, max(id) FROM (
        SELECT t.cluster, p.node, t.id, count(*) OVER (PARTITION BY t.id) AS nodes,
          (t.gpu_count - (SELECT coalesce(sum(counted), 0) FROM allocations WHERE attempt_id = t.id)) * (coalesce(t.end_ms, :nowMs) - t.start_ms) AS unseen_ms
        FROM %s t CROSS JOIN placements p
        WHERE p.attempt_id = t.id AND %s AND NOT EXISTS (SELECT 1 FROM allocations WHERE attempt_id = t.id AND node = p.node)
      ) AS parts WHERE unseen_ms > 0 GROUP BY cluster, node
      """
          .formatted(RECENT, IS_SETTLED);

  private static final BulkStatement<Map.Entry<Long, String>> ADD =
      new Columns<Map.Entry<Long, String>>()
          .number("attempt_id", Map.Entry::getKey)
          .text("node", Map.Entry::getValue)
          .insertInto("placements", "ON CONFLICT DO NOTHING");

  private final Handle handle;

  PlacementTable(Handle handle) {
    this.handle = handle;
  }

  public void add(Map<AttemptDraft, List<String>> nodes) {
    ADD.run(
        handle,
        nodes.entrySet().stream()
            .flatMap(one -> one.getValue().stream().map(node -> Map.entry(one.getKey().id, node)))
            .toList());
  }

  public List<String> of(long attemptId) {
    return Statements.list(
        handle,
        row -> row.getString(1),
        "SELECT node FROM placements WHERE attempt_id = ? ORDER BY node",
        attemptId);
  }

  /**
   * Of the attempts that have run since a time, each counted whole. A node may have two rows.
   *
   * @param settledMs one that started later is left out, unless its figures are final
   */
  public List<Held> since(long sinceMs, long settledMs, long nowMs) {
    Map<String, Long> values =
        Map.of(
            "sinceMs", sinceMs, "settledMs", settledMs, "nowMs", nowMs, "open", AllocationRow.OPEN);
    return Stream.of(REPORTED, UNREPORTED)
        .flatMap(
            sql ->
                handle
                    .createQuery(sql)
                    .bindMap(values)
                    .map(
                        (row, _) ->
                            new Held(
                                row.getString(1),
                                row.getString(2),
                                row.getDouble(3),
                                row.getDouble(4),
                                row.getLong(5)))
                    .list()
                    .stream())
        .toList();
  }

  /** The short names of the nodes on which its scheduler or its history has an attempt. */
  public List<String> shortNames(long attemptId) {
    return Statements.list(
        handle,
        row -> PastJob.shortName(row.getString(1)),
        "SELECT node FROM placements WHERE attempt_id = ? UNION SELECT node FROM past_places WHERE attempt_id = ?",
        attemptId,
        attemptId);
  }
}
