package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;
import static org.gpuacct.server.store.AttemptTable.SELECT;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultIterator;

/** Finds the attempts that meet conditions, without walking the years of others. */
public final class AttemptSearch {
  private static final String NEWEST_FIRST = " ORDER BY start_ms DESC, id DESC LIMIT ";

  private final Handle handle;

  AttemptSearch(Handle handle) {
    this.handle = handle;
  }

  /** The attempts that go by an id, or are part of the job that does. */
  public List<AttemptRow> named(String job, Scope scope, int limit) {
    return newest(Where.of(scope).goingBy(job), limit);
  }

  public Optional<AttemptRow> get(long id, Scope scope) {
    return newest(Where.of(scope).and("id = ?", id), 1).stream().findFirst();
  }

  public List<AttemptRow> list(AttemptFilter filter, Listing page) {
    Where where = Where.forListing(filter).listed(page);
    String key = page.sort().sql(page.isAscending());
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

  /** Imported jobs that held a part of a GPU whose size no record tells. */
  public int countWithUnknownShare(AttemptFilter filter) {
    return Where.of(filter)
        .and(
            "is_imported AND EXISTS (SELECT 1 FROM allocations WHERE attempt_id = attempts.id AND share = 0)")
        .select(handle, "SELECT count(*) FROM attempts", "")
        .mapTo(Integer.class)
        .one();
  }

  /** Hands over each attempt with its allocations, and holds only one in memory. */
  public void forEach(AttemptFilter filter, BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    forEach("attempts", Where.of(filter), reader);
  }

  /** The same for those that a list has on any of its pages. */
  public void forEach(
      AttemptFilter filter, Listing page, BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    forEach("attempts", Where.of(filter).listed(page), reader);
  }

  /** The same for those that are in no roll-up, or in one of these. */
  public void forEachLoose(
      AttemptFilter filter,
      List<Long> rollupIds,
      BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    forEach(among("rollup_id IS NULL"), Where.of(filter), reader);
    if (!rollupIds.isEmpty()) {
      forEach(among("rollup_id IN (" + Where.numbers(rollupIds) + ")"), Where.of(filter), reader);
    }
  }

  /**
   * Hands over attempts' ids for as long as the reader wants more, each with the most idle or
   * stalled seconds that a part of it can have, highest first. A thousandth allows for the quarter
   * hours' rounding.
   */
  public void walkByIdleTime(AttemptFilter filter, BiPredicate<Long, Double> reader) {
    Where.of(filter)
        .select(
            handle,
            "SELECT id, (SELECT coalesce(sum((idle_us + 1000 * stalled_ms + measured_ms) * share + 1000), 0) / 1e6 FROM allocations WHERE attempt_id = attempts.id) FROM attempts",
            "ORDER BY 2 DESC")
        .map((row, _) -> Map.entry(row.getLong(1), row.getDouble(2)))
        .withStream(rows -> rows.allMatch(row -> reader.test(row.getKey(), row.getValue())));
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
      String source, Where where, BiConsumer<AttemptRow, List<AllocationRow>> reader) {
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

  /** Of an array's tasks, only those that ended before a time. */
  public List<AttemptRow> unreported(long afterId, long tasksBeforeMs, int limit) {
    return oldest(
        new Where()
            .and(
                "is_final AND NOT is_reported AND id > ? AND (parent IS NULL OR +end_ms < ?)",
                afterId,
                tasksBeforeMs),
        limit);
  }

  /**
   * Whether a task of its array runs, or has ended later and is yet to be considered for a mail.
   */
  public boolean hasLaterSibling(AttemptRow task) {
    return new Where()
        .and(
            "parent = ? AND cluster || '' = ? AND user_name || '' = ? AND NOT is_reported AND (NOT is_final OR end_ms > ? OR (+end_ms = ? AND +id > ?))",
            requireNonNull(task.parent()),
            task.cluster(),
            task.userName(),
            task.untilMs(0),
            task.untilMs(0),
            task.id())
        .select(handle, "SELECT 1 FROM attempts", "LIMIT 1")
        .mapTo(Integer.class)
        .findOne()
        .isPresent();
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
}
