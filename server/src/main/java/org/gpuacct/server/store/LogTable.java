package org.gpuacct.server.store;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.model.Action;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.reports.PolicyEvent;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/**
 * The policy's audit log. It is also all that the policy remembers, so a restart repeats nothing.
 */
public final class LogTable {
  /** What happened. */
  public enum Kind {
    WARNED,
    ACTED,
    STALLED,
    SPARED,
    CALLED_OFF,
    FAILED,
    SNOOZED,
    EXEMPTED,
    UNEXEMPTED,
    TRIPPED,
    RESUMED
  }

  /** A row of {@code policy_log}; the migration describes the columns. */
  public record Entry(
      Kind kind,
      @Nullable Long attemptId,
      @Nullable String rule,
      @Nullable Action action,
      boolean isEnforced,
      long ageMs,
      long spanMs,
      @Nullable Long messageId,
      @Nullable Long heardAgeMs,
      boolean isVoid,
      @Nullable String actor,
      String text) {

    /** One that no rule caused. */
    public static Entry of(
        Kind kind, @Nullable Long attemptId, long spanMs, @Nullable String actor, String text) {
      return new Entry(
          kind, attemptId, null, null, true, 0, spanMs, null, null, false, actor, text);
    }

    public boolean stoppedTheJob() {
      return kind == Kind.ACTED && isEnforced && action != Action.NOTIFY;
    }
  }

  private static final int MOST_WARNINGS = 200;
  private static final String LAST =
      "(SELECT coalesce(max(id), 0) FROM policy_log WHERE kind = '%s')";

  private static final BulkStatement<Long> HELD =
      Columns.ofIds()
          .query(
              "SELECT attempt_id FROM policy_log WHERE attempt_id = v.id AND kind || '' = 'ACTED' AND is_enforced AND action = 'HOLD'");

  private final Handle handle;

  LogTable(Handle handle) {
    this.handle = handle;
  }

  public void add(Entry entry, long nowMs) {
    handle
        .createUpdate(
            """
            INSERT INTO policy_log (at_ms, kind, attempt_id, rule, action, is_enforced, age_ms, span_ms, message_id, heard_age_ms, actor, text)
            VALUES (:nowMs, :kind, :attemptId, :rule, :action, :isEnforced, :ageMs, :spanMs, :messageId, :heardAgeMs, :actor, :text)
            """)
        .bindMethods(entry)
        .bind("nowMs", nowMs)
        .execute();
  }

  /** Oldest first. */
  public List<Entry> of(long attemptId) {
    return handle
        .select("SELECT * FROM policy_log WHERE attempt_id = ? ORDER BY id", attemptId)
        .mapTo(Entry.class)
        .list();
  }

  /** Those of some attempts that the policy has stopped and held. */
  public Set<Long> heldAmong(List<Long> attemptIds) {
    return Set.copyOf(HELD.list(handle, attemptIds, row -> row.getLong(1)));
  }

  /** The warnings since a time that stand for jobs which still run, oldest first. */
  public List<JobWarning> warnings(Scope scope, long afterId, long sinceMs) {
    return Where.of(scope)
        .and(
            "end_ms IS NULL AND kind = 'WARNED' AND is_enforced AND NOT is_void AND l.id > ? AND at_ms >= ?",
            afterId,
            sinceMs)
        .select(
            handle,
            "SELECT l.id, cluster, raw_id, run, submit_ms, label, l.text FROM attempts JOIN policy_log l ON attempt_id = attempts.id",
            "ORDER BY l.id LIMIT " + MOST_WARNINGS)
        .map(
            (row, _) -> {
              RowReader next = new RowReader(row);
              return new JobWarning(
                  next.number(),
                  new AttemptKey(
                      next.text(), next.text(), next.optionalCount(), next.optionalNumber()),
                  next.text(),
                  next.text());
            })
        .list();
  }

  public void setHeard(long attemptId, long messageId, long ageMs) {
    handle.execute(
        "UPDATE policy_log SET heard_age_ms = ? WHERE attempt_id = ? AND message_id = ? AND heard_age_ms IS NULL",
        ageMs,
        attemptId,
        messageId);
  }

  /** Of one attempt or, with none, of all that run. */
  public void voidWarnings(@Nullable Long attemptId) {
    handle.execute(
        "UPDATE policy_log SET is_void = TRUE WHERE kind = 'WARNED' AND attempt_id IN (SELECT id FROM attempts WHERE end_ms IS NULL AND id = coalesce(?, id))",
        attemptId);
  }

  /**
   * When the cap tripped or an admin paused the policy, unless the policy has been resumed since.
   */
  public Optional<Long> trippedMs() {
    return handle
        .select(
            "SELECT at_ms FROM policy_log WHERE kind = 'TRIPPED' AND id > "
                + LAST.formatted(Kind.RESUMED))
        .mapTo(Long.class)
        .findFirst();
  }

  /** How many jobs have been stopped since a time, and since the policy was last resumed. */
  public int stopped(long sinceMs) {
    return handle
        .select(
            "SELECT count(DISTINCT CASE WHEN stops_with_siblings THEN concat_ws(' ', cluster, parent, name) ELSE CAST(l.id AS TEXT) END) FROM policy_log l JOIN attempts ON attempts.id = attempt_id WHERE kind = 'ACTED' AND is_enforced AND action <> 'NOTIFY' AND at_ms > ? AND l.id > "
                + LAST.formatted(Kind.RESUMED),
            sinceMs)
        .mapTo(Integer.class)
        .one();
  }

  /** The newest, oldest first. Those about no job are for a caller who sees all jobs. */
  public List<PolicyEvent> events(
      AttemptFilter filter, @Nullable String job, boolean withGeneral, int limit) {
    return events(select("*", filter, job, withGeneral, "ORDER BY l.id DESC LIMIT " + limit))
        .reversed();
  }

  public int count(AttemptFilter filter, @Nullable String job, boolean withGeneral) {
    return select("count(*)", filter, job, withGeneral, "").mapTo(Integer.class).one();
  }

  /** What happened to jobs in the filter's period, oldest first. */
  public List<Entry> during(AttemptFilter filter) {
    return select("l.*", filter, null, false, "ORDER BY l.id").mapTo(Entry.class).list();
  }

  private Query select(
      String what, AttemptFilter filter, @Nullable String job, boolean withGeneral, String rest) {
    Where attempts = Where.of(filter.atAnyTime());
    return (job == null ? attempts : attempts.goingBy(job))
        .select(
            handle,
            "SELECT %s FROM policy_log l LEFT JOIN attempts a ON a.id = l.attempt_id WHERE at_ms >= %d AND at_ms < %d AND ((attempt_id IS NULL AND %b) OR EXISTS (SELECT 1 FROM attempts"
                .formatted(
                    what,
                    requireNonNullElse(filter.sinceMs(), 0L),
                    requireNonNullElse(filter.untilMs(), Long.MAX_VALUE),
                    withGeneral && job == null),
            "AND attempts.id = l.attempt_id)) " + rest);
  }

  public List<PolicyEvent> events(long attemptId) {
    return events(
        handle.select(
            "SELECT * FROM policy_log l JOIN attempts a ON a.id = l.attempt_id WHERE a.id = ? ORDER BY l.id",
            attemptId));
  }

  private static List<PolicyEvent> events(Query query) {
    return query
        .map(
            (row, _) ->
                new PolicyEvent(
                    Units.toSecond(row.getLong("at_ms")),
                    row.getString("cluster"),
                    row.getString("label"),
                    row.getString("label") == null ? null : Integer.valueOf(row.getInt("number")),
                    row.getString("user_name"),
                    row.getString("rule"),
                    row.getString("kind").toLowerCase(Locale.ROOT),
                    row.getString("action") == null
                        ? null
                        : Action.valueOf(row.getString("action")).word(),
                    row.getBoolean("is_enforced"),
                    row.getString("actor"),
                    row.getString("text")))
        .list();
  }
}
