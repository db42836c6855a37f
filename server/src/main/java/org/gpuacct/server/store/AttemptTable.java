package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The attempts, by their keys. {@link AttemptSearch} finds those that meet conditions. */
public final class AttemptTable {
  static final String SELECT =
      "SELECT id, cluster, raw_id, run, submit_ms, number, label, parent, user_name, account, partition_name, gpu_count, node_count, "
          + "name, scheduler_state, scheduler_start_ms, scheduler_end_ms, scheduler_is_firm, "
          + "qos, is_interactive, cores, can_hold, can_requeue, can_cancel, asked_for_gpus, stops_with_siblings, is_service, returned_gpu_ms, suspended_ms, exit_code, "
          + "state, start_ms, end_ms, waiting_since_ms, is_final, is_imported, rollup_id FROM ";

  private static final BulkStatement<Long> WITH_ID =
      Columns.ofIds().query(SELECT + "attempts WHERE id = v.id");

  private static final BulkStatement<Long> ON_NODE =
      Columns.ofIds()
          .query(
              "SELECT cluster, raw_id FROM gpus g JOIN allocations a ON a.gpu_id = g.id JOIN attempts j ON j.id = attempt_id WHERE node_id = v.id AND a.end_ms = "
                  + AllocationRow.OPEN);

  private static final BulkStatement<JobId> OF_JOB =
      JobId.COLUMNS.query(SELECT + "attempts WHERE raw_id = v.raw_id AND cluster = v.cluster");
  private static final BulkStatement<AttemptDraft> INSERT =
      AttemptDraft.COLUMNS
          .text("cluster", one -> one.job.cluster())
          .text("raw_id", one -> one.job.rawId())
          .text("user_name", one -> one.userName)
          .insertInto("attempts", "RETURNING id");
  private static final BulkStatement<AttemptDraft> UPDATE =
      AttemptDraft.COLUMNS.update("attempts", AttemptDraft::id);

  private static final BulkStatement<Moment> BEGUN =
      new Columns<Moment>()
          .text("cluster", one -> one.key().cluster())
          .text("raw_id", one -> one.key().rawId())
          .text("node", Moment::node)
          .number("before_ms", Moment::beforeMs)
          .query(
              "SELECT id, run, submit_ms FROM attempts WHERE raw_id = v.raw_id AND cluster = v.cluster AND EXISTS (SELECT 1 FROM allocations a WHERE attempt_id = attempts.id AND a.node = v.node AND a.start_ms < v.before_ms) ORDER BY +start_ms");

  /** When a job did something on a node. */
  public record Moment(AttemptKey key, String node, long beforeMs) {}

  private final Handle handle;

  AttemptTable(Handle handle) {
    this.handle = handle;
  }

  public Optional<AttemptRow> get(long id) {
    return Statements.first(handle, AttemptTable::row, SELECT + "attempts WHERE id = ?", id);
  }

  /** Those that are still there. */
  public List<AttemptRow> get(List<Long> ids) {
    return WITH_ID.list(handle, ids, AttemptTable::row);
  }

  /** For each job, in no order. */
  List<List<AttemptRow>> ofJobs(List<JobId> jobs) {
    return OF_JOB.grouped(handle, jobs, AttemptTable::row);
  }

  /**
   * The id of each one's run, by its place in the list. Where runs are not counted, it is the
   * latest one that had begun on that node.
   */
  public Map<Integer, Long> runsAt(List<Moment> moments) {
    Map<Integer, Long> ids = new TreeMap<>();
    BEGUN.forEach(
        handle,
        moments,
        (item, row) -> {
          AttemptKey key = moments.get(item).key();
          RowReader next = new RowReader(row);
          long id = next.number();
          if (new AttemptKey(
                  key.cluster(), key.rawId(), next.optionalCount(), next.optionalNumber())
              .agreesWith(key)) {
            ids.put(item, id);
          }
        });
    return ids;
  }

  /** Oldest first. */
  public List<AttemptRow> withRawIdOrLabel(Attempt attempt) {
    return handle
        .select(
            SELECT
                + "attempts WHERE (raw_id = ? OR label = ?) AND cluster || '' = ? ORDER BY +start_ms",
            attempt.key().rawId(),
            attempt.label(),
            attempt.key().cluster())
        .mapTo(AttemptRow.class)
        .list();
  }

  public Map<String, Integer> runningByCluster() {
    return handle
        .select("SELECT cluster || '', count(*) FROM attempts WHERE end_ms IS NULL GROUP BY 1")
        .map((row, _) -> Map.entry(row.getString(1), row.getInt(2)))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  public Optional<Long> earliestStartMs(String cluster) {
    return Statements.number(
        handle,
        "SELECT start_ms FROM attempts WHERE cluster = ? AND gpu_count >= 0 ORDER BY start_ms LIMIT 1",
        cluster);
  }

  public Optional<Long> latestStartMs() {
    return handle.select("SELECT max(start_ms) FROM attempts").mapTo(Long.class).findOne();
  }

  /** The jobs with an attempt that is over, and waits for its figures to be final. */
  public List<JobId> waiting() {
    return Statements.list(
        handle,
        AttemptTable::job,
        "SELECT cluster, raw_id FROM attempts WHERE waiting_since_ms IS NOT NULL");
  }

  public List<AttemptRow> suspended(String cluster) {
    return Statements.list(
        handle,
        AttemptTable::row,
        SELECT
            + "attempts WHERE state = 'SUSPENDED' AND state <> 'COMPLETED' AND end_ms IS NULL AND cluster = ?",
        cluster);
  }

  /** The jobs that hold GPUs of some nodes. */
  public List<JobId> runningOn(List<Long> nodeIds) {
    return ON_NODE.list(handle, nodeIds, AttemptTable::job);
  }

  private static JobId job(ResultSet row) throws SQLException {
    return new JobId(row.getString(1), row.getString(2));
  }

  public long insert(Attempt attempt, int number, long startMs) {
    return INSERT.newIds(handle, List.of(new AttemptDraft(attempt, number, startMs))).getFirst();
  }

  void save(List<AttemptDraft> drafts) {
    UPDATE.run(handle, drafts.stream().filter(one -> one.id != 0).toList());
    List<AttemptDraft> fresh = drafts.stream().filter(one -> one.id == 0).toList();
    Iterator<Long> ids = INSERT.newIds(handle, fresh).iterator();
    fresh.forEach(one -> one.id = ids.next());
  }

  public void setNumber(long id, int number) {
    Statements.execute(handle, "UPDATE attempts SET number = ? WHERE id = ?", number, id);
  }

  public void setReported(long id) {
    Statements.execute(handle, "UPDATE attempts SET is_reported = TRUE WHERE id = ?", id);
  }

  static AttemptRow row(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new AttemptRow(
        next.number(),
        next.text(),
        next.text(),
        next.optionalCount(),
        next.optionalNumber(),
        next.count(),
        next.text(),
        next.optionalText(),
        next.text(),
        next.optionalText(),
        next.optionalText(),
        next.count(),
        next.count(),
        next.optionalText(),
        optionalState(next.optionalText()),
        next.optionalNumber(),
        next.optionalNumber(),
        next.flag(),
        new JobTraits(
            next.optionalText(),
            next.flag(),
            next.count(),
            next.flag(),
            next.flag(),
            next.flag(),
            next.flag(),
            next.flag(),
            next.flag()),
        next.number(),
        next.optionalNumber(),
        next.optionalCount(),
        JobState.valueOf(next.text()),
        next.number(),
        next.optionalNumber(),
        next.optionalNumber(),
        next.flag(),
        next.flag(),
        next.optionalNumber());
  }

  private static @Nullable JobState optionalState(@Nullable String name) {
    return name == null ? null : JobState.valueOf(name);
  }
}
