package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.TimeRange;
import org.jdbi.v3.core.Handle;

/** What GPUs each cluster has had over time, and which of them were down. */
public final class CapacityTable {
  /** A card, or a part of one, as a node's agent told of it. */
  public record Card(String node, String place, String model, boolean isPart) {}

  private static final String SELECT =
      "SELECT kind, node, model, partitions, gpu_count, start_ms, end_ms FROM capacity WHERE cluster = ? AND ";

  private final Handle handle;

  CapacityTable(Handle handle) {
    this.handle = handle;
  }

  /** Those that reach into a range, oldest first. */
  public List<CapacitySpell> during(String cluster, long fromMs, long toMs) {
    return Statements.list(
        handle,
        CapacityTable::spell,
        SELECT + "end_ms > ? AND start_ms < ? ORDER BY start_ms, id",
        cluster,
        fromMs,
        toMs);
  }

  /** What the steward first said of each node. */
  public List<CapacitySpell> firstOfEachNode(String cluster) {
    return Statements.list(
        handle,
        CapacityTable::spell,
        SELECT
            + "id IN (SELECT min(id) FROM capacity WHERE cluster = ? AND kind IN ('UP', 'DOWN') GROUP BY node)",
        cluster,
        cluster);
  }

  /** From the steward's first list to its latest. */
  public Optional<TimeRange> watched(String cluster) {
    return Stream.of(CapacitySpell.Kind.UP, CapacitySpell.Kind.DOWN)
        .flatMap(
            kind ->
                Statements.number(
                    handle,
                    "SELECT start_ms FROM capacity WHERE cluster = ? AND kind = ? ORDER BY start_ms LIMIT 1",
                    cluster,
                    kind.name())
                    .stream())
        .min(Comparator.naturalOrder())
        .map(
            startMs ->
                new TimeRange(
                    startMs,
                    Statements.number(
                            handle, "SELECT nodes_heard_ms FROM clusters WHERE name = ?", cluster)
                        .orElse(startMs)));
  }

  public void setHeard(String cluster, long nowMs) {
    Statements.execute(
        handle, "UPDATE clusters SET nodes_heard_ms = ? WHERE name = ?", nowMs, cluster);
  }

  public void add(String cluster, CapacitySpell spell) {
    Statements.execute(
        handle,
        "INSERT INTO capacity (cluster, kind, node, model, partitions, gpu_count, start_ms, end_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        cluster,
        spell.kind().name(),
        spell.node(),
        spell.model(),
        String.join(",", spell.partitions()),
        spell.gpuCount(),
        spell.startMs(),
        spell.endMs());
  }

  /** Ends a node's spells that last. */
  public void close(String cluster, String node, long endMs) {
    Statements.execute(
        handle,
        "UPDATE capacity SET end_ms = ? WHERE cluster = ? AND end_ms = ? AND node = ?",
        endMs,
        cluster,
        CapacitySpell.OPEN,
        node);
  }

  /** For a node whose agent came after the steward. */
  public void setUnknownModel(String cluster, String node, String model) {
    Statements.execute(
        handle,
        "UPDATE capacity SET model = ? WHERE cluster = ? AND node = ? AND model IS NULL AND kind IN ('UP', 'DOWN')",
        model,
        cluster,
        node);
  }

  /** In place of the same event from an earlier file, in which it may not have ended. */
  public void putPast(String cluster, CapacitySpell spell) {
    Statements.execute(
        handle,
        "DELETE FROM capacity WHERE cluster = ? AND kind = ? AND start_ms = ? AND coalesce(node, '') = ?",
        cluster,
        spell.kind().name(),
        spell.startMs(),
        Objects.requireNonNullElse(spell.node(), ""));
    add(cluster, spell);
  }

  void forgetPast(String cluster) {
    Statements.execute(
        handle, "DELETE FROM capacity WHERE cluster = ? AND kind LIKE 'PAST%'", cluster);
  }

  /** Oldest first, so a card that has been replaced comes before its successor. */
  public List<Card> cards(String cluster) {
    return Statements.list(
        handle,
        row ->
            new Card(
                row.getString(1),
                row.getString(2) + row.getInt(3),
                row.getString(4),
                row.getBoolean(5)),
        "SELECT name, vendor, gpu_index, model, slice IS NOT NULL FROM nodes n JOIN gpus g ON g.node_id = n.id WHERE cluster = ? AND interval_ms > 0 AND lane = 0 ORDER BY g.id",
        cluster);
  }

  /** The ids of a cluster's agents, by their short names. */
  public Map<String, List<Long>> agents(String cluster) {
    return Statements.list(
            handle,
            row -> Map.entry(PastJob.shortName(row.getString(1)), row.getLong(2)),
            "SELECT name, id FROM nodes WHERE cluster = ?",
            cluster)
        .stream()
        .collect(
            Collectors.groupingBy(
                Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
  }

  /**
   * The attempts that may have had GPUs on a node in a range, by its agents, its scheduler or its
   * history.
   */
  public Set<Long> attemptsOn(String cluster, String node, List<Long> agentIds, TimeRange range) {
    Set<Long> ids = new HashSet<>();
    // One GPU's allocations follow each other, so only the first that ends after the range can
    // reach into it.
    agentIds.forEach(
        id ->
            ids.addAll(
                ids(
                    "SELECT attempt_id FROM gpus g JOIN allocations a ON a.gpu_id = g.id WHERE node_id = ? AND a.end_ms > ? AND a.start_ms < ? AND a.end_ms <= coalesce((SELECT min(end_ms) FROM allocations WHERE gpu_id = g.id AND end_ms >= ?), ?)",
                    id,
                    range.startMs(),
                    range.endMs(),
                    range.endMs(),
                    range.endMs())));
    ids.addAll(
        ids(
            "SELECT attempt_id FROM past_places WHERE cluster = ? AND node = ? AND end_ms > ? AND start_ms < ?",
            cluster,
            PastJob.shortName(node),
            range.startMs(),
            range.endMs()));
    ids.addAll(
        ids(
            "SELECT id FROM placements CROSS JOIN attempts WHERE node = ? AND id = attempt_id AND cluster = ? AND start_ms < ? AND (end_ms IS NULL OR end_ms > ?)",
            node,
            cluster,
            range.endMs(),
            range.startMs()));
    return ids;
  }

  private List<Long> ids(String sql, Object... values) {
    return Statements.list(handle, row -> row.getLong(1), sql, values);
  }

  private static CapacitySpell spell(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new CapacitySpell(
        CapacitySpell.Kind.valueOf(next.text()),
        next.optionalText(),
        next.optionalText(),
        Stream.of(next.text().split(",", -1)).filter(name -> !name.isEmpty()).toList(),
        next.count(),
        next.number(),
        next.number());
  }
}
