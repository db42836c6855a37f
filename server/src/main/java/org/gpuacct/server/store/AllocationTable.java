package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Codecs;
import org.gpuacct.protocol.format.StoredUsage;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The allocations and their totals. */
public final class AllocationTable {

  /** Those that samples add to. */
  private static final List<String> USAGE =
      Stream.concat(
              StoredUsage.COLUMNS.stream().map(StoredUsage.Column::name), Stream.of("other_sums"))
          .toList();

  static final String SELECT =
      "SELECT a.id, attempt_id, node, slot, gpu_id, a.gpu_index, g.uuid, coalesce(nullif(g.model, 'unknown'), recorded_model, g.model), g.slice, g.limitation, share, is_shared, counted, "
          + "coalesce(n.interval_ms, 0), start_ms, counts_from_ms, node_end_ms, end_observed, end_ms, summed_until_ms, idle_ms, a."
          + String.join(", a.", USAGE)
          + ", stalled_ms, amendments, (SELECT coalesce(suspended_ms, 0) FROM attempts WHERE id = a.attempt_id) FROM allocations a LEFT JOIN gpus g ON g.id = a.gpu_id LEFT JOIN nodes n ON n.id = g.node_id ";
  private static final String IN_ORDER = " ORDER BY node, g.vendor, a.gpu_index, g.slice, slot";
  private static final String OF_ATTEMPT = SELECT + "WHERE attempt_id = ?" + IN_ORDER;
  private static final String IN_SLOT = SELECT + "WHERE attempt_id = ? AND node = ? AND slot = ?";
  private static final int GPUS_PER_QUERY = 8;

  private static final String OVERLAPPING =
      "SELECT gpu_id, attempt_id, id, CASE WHEN start_ms > counts_from_ms THEN start_ms ELSE counts_from_ms END AS from_ms, end_ms, "
          + String.join(", ", USAGE)
          + ", stalled_ms, summed_until_ms, idle_ms, amendments FROM allocations WHERE end_ms > ? AND start_ms < ? AND gpu_id IN (?"
          + ", ?".repeat(GPUS_PER_QUERY - 1)
          + ")";
  private static final String SET_SUM =
      "UPDATE allocations SET summed_until_ms = ?, idle_ms = ?, "
          + String.join(" = ?, ", USAGE)
          + " = ? WHERE id = ?";

  /** What adding samples needs of an allocation. */
  public record Total(
      long gpuId,
      long attemptId,
      long id,
      long fromMs,
      long endMs,
      RunningSum sum,
      Amendments amendments) {}

  private final Handle handle;

  AllocationTable(Handle handle) {
    this.handle = handle;
  }

  /** In the order of a report's rows. */
  public List<AllocationRow> of(long attemptId) {
    return Statements.list(handle, AllocationTable::row, OF_ATTEMPT, attemptId);
  }

  /** The same for some hundred attempts at once. */
  public Map<Long, List<AllocationRow>> ofAll(List<Long> attemptIds) {
    return handle
        .select(SELECT + "WHERE attempt_id IN (" + Where.numbers(attemptIds) + ")" + IN_ORDER)
        .map((row, _) -> row(row))
        .collect(Collectors.groupingBy(AllocationRow::attemptId));
  }

  public Optional<AllocationRow> find(long attemptId, String node, String slot) {
    return Statements.first(handle, AllocationTable::row, IN_SLOT, attemptId, node, slot);
  }

  public boolean beganOn(long attemptId, String node, long beforeMs) {
    return Statements.number(
            handle,
            "SELECT 1 FROM allocations WHERE attempt_id = ? AND node = ? AND start_ms < ? LIMIT 1",
            attemptId,
            node,
            beforeMs)
        .isPresent();
  }

  /** For several GPUs in a query, since SQLite's driver fetches the columns' names at each. */
  public List<Total> overlapping(List<Long> gpuIds, long fromMs, long toMs) {
    List<Total> all = new ArrayList<>();
    for (int first = 0; first < gpuIds.size(); first += GPUS_PER_QUERY) {
      List<Long> values = new ArrayList<>(List.of(fromMs, toMs));
      for (int i = first; i < first + GPUS_PER_QUERY; i++) {
        values.add(gpuIds.get(Math.min(i, gpuIds.size() - 1)));
      }
      all.addAll(Statements.list(handle, AllocationTable::total, OVERLAPPING, values.toArray()));
    }
    return all;
  }

  /** Those that hold a GPU now, or a share of it. */
  public List<AllocationRow> holding(long nodeId, String uuid) {
    return handle
        .select(
            SELECT + "WHERE g.node_id = ? AND g.uuid = ? AND end_ms = ?",
            nodeId,
            uuid,
            AllocationRow.OPEN)
        .mapTo(AllocationRow.class)
        .list()
        .stream()
        .filter(row -> !row.amendments().isAway())
        .toList();
  }

  /** Adds one that has no GPU and no sum yet. */
  public AllocationRow insert(long attemptId, Allocation told) {
    Statements.execute(
        handle,
        "INSERT INTO allocations (attempt_id, node, slot, share, is_shared, counted, start_ms, counts_from_ms, end_observed, end_ms, summed_until_ms) VALUES (?, ?, ?, ?, ?, ?, ?, 0, FALSE, ?, ?)",
        attemptId,
        told.node(),
        told.slot(),
        told.share(),
        told.portion().isShared(),
        told.portion().counted(),
        told.startMs(),
        AllocationRow.OPEN,
        told.startMs());
    return find(attemptId, told.node(), told.slot()).orElseThrow();
  }

  public void removeOf(long attemptId) {
    new RollupTable(handle).dropOf(attemptId);
    Statements.execute(handle, "DELETE FROM allocations WHERE attempt_id = ?", attemptId);
  }

  public void setGpu(long id, @Nullable Long gpuId, @Nullable Integer index, Allocation told) {
    Statements.execute(
        handle,
        "UPDATE allocations SET gpu_id = ?, gpu_index = ?, share = ?, is_shared = ?, counted = ?, counts_from_ms = ? WHERE id = ?",
        gpuId,
        index,
        told.share(),
        told.portion().isShared(),
        told.portion().counted(),
        told.countsFromMs(),
        id);
  }

  public void setRecordedModel(long id, String model) {
    Statements.execute(handle, "UPDATE allocations SET recorded_model = ? WHERE id = ?", model, id);
  }

  public void setAmendments(long id, Amendments amendments) {
    Statements.execute(
        handle,
        "UPDATE allocations SET amendments = ? WHERE id = ?",
        Codecs.AMENDMENTS.encode(amendments),
        id);
  }

  public void setNodeTimes(long id, long startMs, @Nullable Long nodeEndMs, boolean endObserved) {
    Statements.execute(
        handle,
        "UPDATE allocations SET start_ms = ?, node_end_ms = ?, end_observed = ? WHERE id = ?",
        startMs,
        nodeEndMs,
        endObserved,
        id);
  }

  public void setEnd(long id, long endMs) {
    Statements.execute(handle, "UPDATE allocations SET end_ms = ? WHERE id = ?", endMs, id);
  }

  public void setSum(long id, RunningSum sum) {
    List<@Nullable Object> values = new ArrayList<>(List.of(sum.untilMs(), sum.idleMs()));
    StoredUsage.COLUMNS.forEach(column -> values.add(column.of(sum.usage())));
    values.add(StoredUsage.others(sum.usage()));
    values.add(id);
    Statements.execute(handle, SET_SUM, values.toArray());
  }

  static AllocationRow row(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new AllocationRow(
        next.number(),
        next.number(),
        next.text(),
        next.text(),
        next.optionalNumber(),
        next.optionalCount(),
        next.optionalText(),
        next.optionalText(),
        next.optionalCount(),
        next.optionalText(),
        next.fraction(),
        next.flag(),
        next.count(),
        next.number(),
        next.number(),
        next.number(),
        next.optionalNumber(),
        next.flag(),
        next.number(),
        next.number(),
        next.number(),
        usage(next),
        amendments(next.optionalBytes()),
        next.number());
  }

  private static Total total(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Total(
        next.number(),
        next.number(),
        next.number(),
        next.number(),
        next.number(),
        new RunningSum(usage(next), next.number(), next.number()),
        amendments(next.optionalBytes()));
  }

  private static Amendments amendments(byte @Nullable [] stored) {
    return stored == null ? Amendments.NONE : Codecs.AMENDMENTS.decode("amendments", stored);
  }

  private static Usage usage(RowReader next) throws SQLException {
    List<@Nullable Long> values = new ArrayList<>();
    for (int i = 0; i < StoredUsage.COLUMNS.size(); i++) {
      values.add(next.optionalNumber());
    }
    return StoredUsage.of(values, next.optionalBytes()).withStalled(next.number());
  }
}
