package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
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

  private static final String TOTAL =
      "SELECT gpu_id, attempt_id, id, CASE WHEN start_ms > counts_from_ms THEN start_ms ELSE counts_from_ms END AS from_ms, end_ms, "
          + String.join(", ", USAGE)
          + ", stalled_ms, summed_until_ms, idle_ms, amendments FROM allocations WHERE end_ms > v.start_ms AND start_ms < v.end_ms AND gpu_id ";
  private static final BulkStatement<GpuSpan> ON_GPU = GpuSpan.COLUMNS.query(TOTAL + "= v.gpu_id");
  private static final BulkStatement<NodeSpan> ON_NODE =
      new Columns<NodeSpan>()
          .number("node_id", NodeSpan::nodeId)
          .number("start_ms", NodeSpan::startMs)
          .number("end_ms", NodeSpan::endMs)
          .query(TOTAL + "IN (SELECT id FROM gpus WHERE node_id = v.node_id)");
  private static final BulkStatement<AttemptDraft> DRAFTS =
      new Columns<AttemptDraft>()
          .number("id", AttemptDraft::id)
          .query(AllocationDraft.SELECT + "WHERE attempt_id = v.id");
  private static final BulkStatement<Long> HOSTS =
      Columns.ofIds()
          .query(
              "SELECT DISTINCT n.name FROM allocations a JOIN gpus g ON g.id = a.gpu_id JOIN nodes n ON n.id = g.node_id WHERE attempt_id = v.id");
  private static final BulkStatement<AllocationDraft> INSERT =
      AllocationDraft.COLUMNS
          .number("attempt_id", one -> one.attempt.id)
          .text("node", one -> one.node)
          .text("slot", one -> one.slot)
          .number("summed_until_ms", AllocationDraft::summedUntilMs)
          .insertInto("allocations", "RETURNING id");
  private static final BulkStatement<AllocationDraft> UPDATE =
      AllocationDraft.COLUMNS.update("allocations", AllocationDraft::id);
  private static final BulkStatement<Map.Entry<Long, RunningSum>> SET_SUM =
      sumColumns().update("allocations", Map.Entry::getKey);

  /** A stretch of the time of all of a node's GPUs. */
  public record NodeSpan(long nodeId, long startMs, long endMs) {}

  /** What adding samples needs of an allocation. */
  public record Total(
      long gpuId,
      long attemptId,
      long id,
      long fromMs,
      long endMs,
      RunningSum sum,
      Amendments amendments) {}

  /** Who holds a GPU now, or a share of it. */
  public record Holder(
      String uuid, String job, String user, long idleMs, boolean hasSamples, boolean isAway) {}

  private static final BulkStatement<Long> HOLDERS =
      Columns.ofIds()
          .query(
              "SELECT uuid, label, user_name, idle_ms, a.start_ms, counts_from_ms, summed_until_ms, amendments FROM gpus g JOIN allocations a ON a.gpu_id = g.id JOIN attempts j ON j.id = attempt_id WHERE node_id = v.id AND a.end_ms = "
                  + AllocationRow.OPEN);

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

  public List<Total> onNodes(List<NodeSpan> spans) {
    return ON_NODE.list(handle, spans, AllocationTable::total);
  }

  public List<Total> onGpus(List<GpuSpan> spans) {
    return ON_GPU.list(handle, spans, AllocationTable::total);
  }

  /** Gives stored attempts their allocations. */
  void fill(List<AttemptDraft> attempts) {
    DRAFTS.forEach(
        handle,
        attempts,
        (item, row) ->
            attempts
                .get(item)
                .allocations
                .add(new AllocationDraft(attempts.get(item), new RowReader(row))));
  }

  /** Those that guard the sums of some attempts. */
  List<Lock> nodeLocks(List<Long> attemptIds) {
    return HOSTS.list(handle, attemptIds, row -> Lock.onNode(row.getString(1)));
  }

  /** For each node. */
  public List<List<Holder>> holdersOn(List<Long> nodeIds) {
    return HOLDERS.grouped(
        handle,
        nodeIds,
        row -> {
          Amendments amendments = amendments(row.getBytes(8));
          return new Holder(
              row.getString(1),
              row.getString(2),
              row.getString(3),
              row.getLong(4),
              row.getLong(7) > AllocationRow.fromMs(row.getLong(5), row.getLong(6), amendments),
              amendments.isAway());
        });
  }

  void save(List<AllocationDraft> drafts) {
    UPDATE.run(handle, drafts.stream().filter(one -> one.id != 0).toList());
    List<AllocationDraft> fresh = drafts.stream().filter(one -> one.id == 0).toList();
    Iterator<Long> ids = INSERT.newIds(handle, fresh).iterator();
    fresh.forEach(one -> one.id = ids.next());
  }

  /** Adds one of an imported attempt, which has ended. */
  public void addPast(
      long attemptId,
      Allocation told,
      GpuTable.@Nullable Card card,
      @Nullable String model,
      Amendments amendments,
      RunningSum sum) {
    long id =
        Statements.number(
                handle,
                "INSERT INTO allocations (attempt_id, node, slot, gpu_id, gpu_index, share, is_shared, counted, start_ms, counts_from_ms, end_observed, end_ms, summed_until_ms, recorded_model, amendments) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, FALSE, ?, 0, ?, ?) RETURNING id",
                attemptId,
                told.node(),
                told.slot(),
                card == null ? null : card.id(),
                card == null ? null : card.gpuIndex(),
                told.share(),
                told.portion().isShared(),
                told.portion().counted(),
                told.startMs(),
                card == null ? 0 : told.countsFromMs(),
                told.endMs(),
                model,
                amendments.away().isEmpty() ? null : Codecs.AMENDMENTS.encode(amendments))
            .orElseThrow();
    setSums(Map.of(id, sum));
  }

  public void removeOf(long attemptId) {
    new RollupTable(handle).dropOf(List.of(attemptId));
    Statements.execute(handle, "DELETE FROM allocations WHERE attempt_id = ?", attemptId);
  }

  /** By their ids. */
  public void setSums(Map<Long, RunningSum> sums) {
    SET_SUM.run(handle, List.copyOf(sums.entrySet()));
  }

  private static Columns<Map.Entry<Long, RunningSum>> sumColumns() {
    Columns<Map.Entry<Long, RunningSum>> columns =
        new Columns<Map.Entry<Long, RunningSum>>()
            .number("summed_until_ms", one -> one.getValue().untilMs())
            .number("idle_ms", one -> one.getValue().idleMs())
            .bytes("other_sums", one -> StoredUsage.others(one.getValue().usage()));
    for (StoredUsage.Column column : StoredUsage.COLUMNS) {
      columns = columns.number(column.name(), one -> column.of(one.getValue().usage()));
    }
    return columns;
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

  static Amendments amendments(byte @Nullable [] stored) {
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
