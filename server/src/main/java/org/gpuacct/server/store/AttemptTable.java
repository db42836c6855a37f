package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobState;
import org.gpuacct.core.JobTraits;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultIterator;
import org.jspecify.annotations.Nullable;

/** The attempts. */
public final class AttemptTable {
  private static final String SELECT =
      "SELECT id, cluster, raw_id, run, submit_ms, number, label, parent, user_name, account, partition_name, gpu_count, node_count, "
          + "name, scheduler_state, scheduler_start_ms, scheduler_end_ms, scheduler_is_firm, "
          + "qos, is_interactive, cores, can_hold, can_requeue, can_cancel, "
          + "state, start_ms, end_ms, waiting_since_ms, is_final, is_imported, rollup_id FROM ";
  private static final String NEWEST_FIRST = " ORDER BY start_ms DESC, id DESC LIMIT ";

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

  /**
   * The attempts that go by an id, or are part of the job that does. What follows a dot may be left
   * out, as users do with the server's name in {@code 7.head}; the slash is the next character.
   */
  public List<AttemptRow> named(String job, Scope scope, int limit) {
    return newest(
        Where.of(scope)
            .and(
                "(label = ? OR raw_id = ? OR parent = ? OR label BETWEEN ? AND ? OR parent BETWEEN ? AND ?)",
                job,
                job,
                job,
                job + ".",
                job + "/",
                job + ".",
                job + "/"),
        limit);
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

  public Optional<AttemptRow> get(long id, Scope scope) {
    return newest(Where.of(scope).and("id = ?", id), 1).stream().findFirst();
  }

  public List<AttemptRow> list(AttemptFilter filter, Listing page) {
    Where where = Where.forListing(filter);
    String key = page.sort().sql();
    if (page.running() != null) {
      where.and(page.running() ? "end_ms IS NULL" : "end_ms IS NOT NULL");
    }
    if (page.search() != null) {
      where.and(
          "strpos(lower(concat_ws(chr(10), label, name, user_name, account)), lower(?)) > 0",
          page.search());
    }
    if (page.after() != null) {
      where.and(
          "(%s, id) %s (SELECT %s, id FROM attempts WHERE id = ?)"
              .formatted(key, page.isAscending() ? ">" : "<", key),
          page.after());
    }
    String way = page.isAscending() ? "ASC" : "DESC";
    return where
        .select(
            handle,
            SELECT + "attempts",
            "ORDER BY %s %s, id %s LIMIT %d".formatted(key, way, way, page.limit()))
        .mapTo(AttemptRow.class)
        .list();
  }

  public List<AttemptRow> running(AttemptFilter filter, int limit) {
    return newest(Where.of(filter).and("end_ms IS NULL"), limit);
  }

  /** Hands over each attempt with its allocations, and holds only one in memory. */
  public void forEach(AttemptFilter filter, BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    forEach("attempts", filter, reader);
  }

  /** The same for those that are in no roll-up, or in one of these. */
  public void forEachLoose(
      AttemptFilter filter,
      List<Long> rollupIds,
      BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    forEach(among("rollup_id IS NULL"), filter, reader);
    if (!rollupIds.isEmpty()) {
      String ids = rollupIds.stream().map(String::valueOf).collect(Collectors.joining(","));
      forEach(among("rollup_id IN (" + ids + ")"), filter, reader);
    }
  }

  /** Those that are final, ended before a time, and are in no roll-up. */
  public List<AttemptRow> toRollUp(long beforeMs, int limit) {
    return new Where()
        .and("is_final AND end_ms < ?", beforeMs)
        .select(handle, SELECT + among("rollup_id IS NULL"), "LIMIT " + limit)
        .mapTo(AttemptRow.class)
        .list();
  }

  /** The limit keeps a planner from choosing the index of another condition. */
  private static String among(String condition) {
    return "(SELECT * FROM attempts WHERE "
        + condition
        + " LIMIT "
        + Long.MAX_VALUE
        + ") AS attempts";
  }

  private void forEach(
      String source, AttemptFilter filter, BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    Where where = Where.of(filter);
    try (ResultIterator<AllocationRow> rows =
        where
            .select(
                handle,
                AllocationTable.SELECT + "WHERE attempt_id IN (SELECT id FROM " + source,
                ") ORDER BY attempt_id")
            .mapTo(AllocationRow.class)
            .iterator()) {
      Deque<AllocationRow> ahead = new ArrayDeque<>();
      // The plus keeps SQLite from walking the whole table for the sake of its order.
      where
          .select(handle, SELECT + source, "ORDER BY +id")
          .mapTo(AttemptRow.class)
          .forEach(
              attempt -> {
                while (rows.hasNext()
                    && (ahead.isEmpty() || ahead.getLast().attemptId() == attempt.id())) {
                  ahead.add(rows.next());
                }
                List<AllocationRow> own =
                    ahead.stream().filter(row -> row.attemptId() == attempt.id()).toList();
                ahead.removeIf(row -> row.attemptId() == attempt.id());
                reader.accept(attempt, own);
              });
    }
  }

  private List<AttemptRow> newest(Where where, int limit) {
    return where
        .select(handle, SELECT + "attempts", NEWEST_FIRST + limit)
        .mapTo(AttemptRow.class)
        .list();
  }

  /** The attempts whose end the steward has not told, newest first. */
  public List<AttemptRow> unanswered(String cluster, int limit) {
    return newest(new Where().and("cluster = ? AND scheduler_end_ms IS NULL", cluster), limit);
  }

  public List<AttemptRow> unreported(int limit) {
    return oldest(new Where().and("is_final AND NOT is_reported"), limit);
  }

  public List<AttemptRow> after(long id, AttemptFilter filter, int limit) {
    return oldest(Where.of(filter).and("id > ?", id), limit);
  }

  private List<AttemptRow> oldest(Where where, int limit) {
    return where
        .select(handle, SELECT + "attempts", "ORDER BY id LIMIT " + limit)
        .mapTo(AttemptRow.class)
        .list();
  }

  public Map<String, Integer> runningByCluster() {
    return handle
        .select("SELECT cluster || '', count(*) FROM attempts WHERE end_ms IS NULL GROUP BY 1")
        .map((row, _) -> Map.entry(row.getString(1), row.getInt(2)))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  public Optional<Long> earliestStartMs() {
    return handle.select("SELECT min(start_ms) FROM attempts").mapTo(Long.class).findOne();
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
        "UPDATE attempts SET qos = ?, is_interactive = ?, cores = ?, can_hold = ?, can_requeue = ?, can_cancel = ? WHERE id = ?",
        traits.qos(),
        traits.isInteractive(),
        traits.cores(),
        traits.canHold(),
        traits.canRequeue(),
        traits.canCancel(),
        id);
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
    Columns next = new Columns(row);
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
            next.optionalText(), next.flag(), next.count(), next.flag(), next.flag(), next.flag()),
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
