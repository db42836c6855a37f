package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;
import static org.gpuacct.server.store.AttemptTable.SELECT;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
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

  /** The other running attempts that would stop with this one. */
  public List<AttemptRow> siblings(AttemptRow attempt) {
    return !attempt.traits().stopsWithSiblings() || attempt.parent() == null
        ? List.of()
        : newest(
            new Where()
                .and(
                    "parent = ? AND cluster || '' = ? AND +end_ms IS NULL AND id <> ?",
                    attempt.parent(),
                    attempt.cluster(),
                    attempt.id())
                .ifSet("name = ?", attempt.name()),
            Integer.MAX_VALUE);
  }

  public List<AttemptRow> children(String cluster, String parent, int limit) {
    return newest(new Where().and("parent = ? AND cluster || '' = ?", parent, cluster), limit);
  }

  public List<AttemptRow> running(AttemptFilter filter, int limit) {
    return newest(Where.of(filter).and("end_ms IS NULL"), limit);
  }

  /** Imported jobs that held a part of a GPU whose size no record tells. */
  public int countWithUnknownShare(AttemptFilter filter) {
    return Where.of(filter)
        .and("is_imported")
        .select(
            handle,
            "SELECT count(*) FROM "
                + among("id IN (SELECT attempt_id FROM allocations WHERE share = 0)"),
            "")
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
    forEachRolledUp(filter, rollupIds, reader);
  }

  /** The same for only those that are in one of these roll-ups. */
  public void forEachRolledUp(
      AttemptFilter filter,
      List<Long> rollupIds,
      BiConsumer<AttemptRow, List<AllocationRow>> reader) {
    if (!rollupIds.isEmpty()) {
      forEach(among("rollup_id IN (" + Where.numbers(rollupIds) + ")"), Where.of(filter), reader);
    }
  }

  /**
   * Takes an attempt's id and the most idle and stalled time that its part of a period can have, or
   * -1 if it was not measured. Returns whether it wants more.
   */
  public interface WasteReader {
    boolean read(long id, long mostMs);
  }

  /** Highest first, and of equal ones the first on record. */
  public void walkByWaste(AttemptFilter filter, WasteReader reader) {
    walk("attempts", filter, "ORDER BY 2 DESC, 1", reader);
  }

  /** The same for those that are in no roll-up. */
  public void walkLooseByWaste(AttemptFilter filter, WasteReader reader) {
    walk(among("rollup_id IS NULL"), filter, "ORDER BY 2 DESC, 1", reader);
  }

  /** The first on record first. */
  public void walkRollups(List<Long> rollupIds, AttemptFilter filter, WasteReader reader) {
    if (!rollupIds.isEmpty()) {
      walk(
          among("rollup_id IN (" + Where.numbers(rollupIds) + ") ORDER BY id"), filter, "", reader);
    }
  }

  /**
   * Where an allocation crosses the period's edge, a thousandth allows for the quarter hours'
   * rounding.
   */
  private void walk(String source, AttemptFilter filter, String order, WasteReader reader) {
    String most =
        "SELECT CASE WHEN max(measured_ms) > 0 THEN round(sum((idle_us / 1e3 + stalled_ms) * share + CASE WHEN a.start_ms >= %d AND summed_until_ms <= %d THEN 0 ELSE measured_ms * share / 1e3 + 1 END)) ELSE -1 END FROM allocations a WHERE attempt_id = attempts.id"
            .formatted(filter.range().startMs(), filter.range().endMs());
    Where.of(filter)
        .select(handle, "SELECT id, (" + most + ") FROM " + source, order)
        .map((row, _) -> Map.entry(row.getLong(1), (long) row.getDouble(2)))
        .withStream(rows -> rows.allMatch(row -> reader.read(row.getKey(), row.getValue())));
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
