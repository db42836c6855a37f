package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
          + "qos, is_interactive, cores, can_hold, can_requeue, can_cancel, asked_for_gpus, returned_gpu_ms, suspended_ms, exit_code, "
          + "state, start_ms, end_ms, waiting_since_ms, is_final, is_imported, rollup_id FROM ";

  private final Handle handle;

  AttemptTable(Handle handle) {
    this.handle = handle;
  }

  public Optional<AttemptRow> get(long id) {
    return Statements.first(handle, AttemptTable::row, SELECT + "attempts WHERE id = ?", id);
  }

  /** Every run of every job that has had this id, oldest first. */
  public List<AttemptRow> withRawId(String cluster, String rawId) {
    return Statements.list(
        handle,
        AttemptTable::row,
        SELECT + "attempts WHERE raw_id = ? AND cluster = ? ORDER BY start_ms",
        rawId,
        cluster);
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

  public List<Long> waiting() {
    return handle
        .select("SELECT id FROM attempts WHERE waiting_since_ms IS NOT NULL")
        .mapTo(Long.class)
        .list();
  }

  public long insert(Attempt attempt, int number, long startMs) {
    AttemptKey key = attempt.key();
    return Statements.number(
            handle,
            """
        INSERT INTO attempts (cluster, raw_id, run, submit_ms, number, label, parent, user_name, account,
                              partition_name, gpu_count, node_count, state, start_ms, is_final)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'RUNNING', ?, FALSE) RETURNING id
        """,
            key.cluster(),
            key.rawId(),
            key.run(),
            key.submitMs(),
            number,
            attempt.label(),
            attempt.parent(),
            attempt.user(),
            attempt.account(),
            attempt.partition(),
            attempt.gpuCount(),
            attempt.nodeCount(),
            startMs)
        .orElseThrow();
  }

  /** Adds what this source knows and the earlier ones did not. */
  public void complete(AttemptRow known, Attempt attempt) {
    Integer run = either(known.run(), attempt.key().run());
    Statements.execute(
        handle,
        "UPDATE attempts SET run = ?, submit_ms = ?, number = ?, label = ?, parent = ?, account = ?, partition_name = ?, gpu_count = ?, node_count = ? WHERE id = ?",
        run,
        either(known.submitMs(), attempt.key().submitMs()),
        run == null ? known.number() : run + 1,
        attempt.parent() == null ? known.label() : attempt.label(),
        either(known.parent(), attempt.parent()),
        either(known.account(), attempt.account()),
        either(known.partitionName(), attempt.partition()),
        Math.max(known.gpuCount(), attempt.gpuCount()),
        Math.max(known.nodeCount(), attempt.nodeCount()),
        known.id());
  }

  private static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
    return first != null ? first : second;
  }

  public void setSchedulerFacts(
      long id,
      @Nullable String name,
      JobState state,
      @Nullable Long startMs,
      @Nullable Long endMs,
      boolean isFirm) {
    Statements.execute(
        handle,
        "UPDATE attempts SET name = ?, scheduler_state = ?, scheduler_start_ms = ?, scheduler_end_ms = ?, scheduler_is_firm = ? WHERE id = ?",
        name,
        state.name(),
        startMs,
        endMs,
        isFirm,
        id);
  }

  public void setTraits(long id, JobTraits traits) {
    Statements.execute(
        handle,
        "UPDATE attempts SET qos = ?, is_interactive = ?, cores = ?, can_hold = ?, can_requeue = ?, can_cancel = ?, asked_for_gpus = ? WHERE id = ?",
        traits.qos(),
        traits.isInteractive(),
        traits.cores(),
        traits.canHold(),
        traits.canRequeue(),
        traits.canCancel(),
        traits.askedForGpus(),
        id);
  }

  public void setReturnedGpuMs(long id, long gpuMs) {
    Statements.execute(handle, "UPDATE attempts SET returned_gpu_ms = ? WHERE id = ?", gpuMs, id);
  }

  public void setExitCode(long id, int code) {
    Statements.execute(handle, "UPDATE attempts SET exit_code = ? WHERE id = ?", code, id);
  }

  public void setSuspendedMs(long id, long ms) {
    Statements.execute(handle, "UPDATE attempts SET suspended_ms = ? WHERE id = ?", ms, id);
  }

  /** For those that are suspended now. It stands until their scheduler tells its own total. */
  public void addSuspendedMs(String cluster, long ms) {
    handle.execute(
        "UPDATE attempts SET suspended_ms = coalesce(suspended_ms, 0) + ? WHERE cluster = ? AND end_ms IS NULL AND state = ?",
        ms,
        cluster,
        JobState.SUSPENDED);
  }

  public void setNumber(long id, int number) {
    Statements.execute(handle, "UPDATE attempts SET number = ? WHERE id = ?", number, id);
  }

  public void setReported(long id) {
    Statements.execute(handle, "UPDATE attempts SET is_reported = TRUE WHERE id = ?", id);
  }

  public void setOutcome(
      long id,
      JobState state,
      long startMs,
      @Nullable Long endMs,
      @Nullable Long waitingSinceMs,
      boolean isFinal) {
    Statements.execute(
        handle,
        "UPDATE attempts SET state = ?, start_ms = ?, end_ms = ?, waiting_since_ms = ?, is_final = ? WHERE id = ?",
        state.name(),
        startMs,
        endMs,
        waitingSinceMs,
        isFinal,
        id);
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
