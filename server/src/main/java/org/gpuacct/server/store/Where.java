package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.gpuacct.model.JobState;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** Conditions on the table {@code attempts}. No text of a caller's becomes SQL. */
final class Where {
  private static final int MAX_FOLDED_LETTERS = 64;
  private static final long DAY_MS = 86_400_000;

  private final StringBuilder sql = new StringBuilder(" WHERE TRUE");
  private final List<Object> values = new ArrayList<>();

  static Where of(Scope scope) {
    Where where = new Where().ifSet("cluster = ?", scope.cluster());
    if (scope.nodes() != null) {
      where.and(
          "EXISTS (SELECT 1 FROM allocations held WHERE held.attempt_id = attempts.id AND held.node IN ("
              + (scope.nodes().isEmpty() ? "NULL" : marks("?", scope.nodes()))
              + "))",
          scope.nodes().toArray());
    }
    if (scope.owner() != null) {
      where
          .and("(user_name = ? OR " + inAccounts(scope.managed()) + ")", scope.owner())
          .bind(scope.managed());
    }
    if (!scope.managedSinceMs().isEmpty()) {
      where.and(
          "(user_name = ? OR NOT EXISTS (SELECT 1 FROM (VALUES "
              + marks("(?, ?, ?)", scope.managed())
              + ") AS since WHERE column1 = cluster AND column2 = account AND attempts.start_ms < column3))",
          requireNonNull(scope.owner()));
      scope
          .managedSinceMs()
          .forEach(
              (account, ms) -> where.values.addAll(List.of(account.cluster(), account.name(), ms)));
    }
    return where;
  }

  /** The plus keeps SQLite from walking all that ever started, where few have ended since. */
  static Where of(AttemptFilter filter) {
    Where where =
        of(filter.scope())
            .ifSet("user_name = ?", filter.user())
            .ifSet("partition_name = ?", filter.partition())
            .ifSet("is_imported = ?", filter.imported())
            .ifSet("(attempts.end_ms IS NULL OR attempts.end_ms >= ?)", filter.sinceMs())
            .ifSet("+attempts.start_ms < ?", filter.untilMs());
    if (filter.accounts() != null) {
      where.and(inAccounts(filter.accounts())).bind(filter.accounts());
    }
    return filter.states().isEmpty()
        ? where
        : where.and("state IN (" + marks("?", filter.states()) + ")", filter.states().toArray());
  }

  /**
   * The same for a walk in order of start, which must end soon even if few attempts fit. The
   * further conditions follow from the filter's, and open indexes that would slow a report over a
   * period.
   */
  static Where forListing(AttemptFilter filter) {
    Where where = of(filter).ifSet("start_ms < ?", filter.untilMs());
    if (filter.sinceMs() != null) {
      where.and(
          "start_ms >= (SELECT least(?, coalesce(min(+start_ms), ?)) FROM attempts WHERE (end_ms IS NULL OR end_ms - start_ms > 86400000) AND coalesce(end_ms, ?) >= ?)",
          filter.sinceMs() - DAY_MS,
          filter.sinceMs(),
          filter.sinceMs(),
          filter.sinceMs());
    }
    if (filter.accounts() != null && !filter.accounts().isEmpty()) {
      where.and(
          "account IN (" + marks("?", filter.accounts()) + ")",
          filter.accounts().stream().map(AccountId::name).toArray());
    }
    return filter.states().isEmpty() || filter.states().contains(JobState.COMPLETED)
        ? where
        : where.and("state <> 'COMPLETED'");
  }

  /** Adds what a list asks beyond its filter. */
  Where listed(Listing page) {
    if (page.running() != null) {
      and(page.running() ? "end_ms IS NULL" : "end_ms IS NOT NULL");
    }
    if (page.job() != null) {
      goingBy(page.job());
    }
    if (page.name() != null) {
      and(
          "lower(name) LIKE lower(?) ESCAPE '!'",
          page.name().replaceAll("[!%_]", "!$0").replace('*', '%').replace('?', '_'));
    }
    ifSet(
        "EXISTS (SELECT 1 FROM allocations held WHERE held.attempt_id = attempts.id AND held.node = ?)",
        page.node());
    return page.search() == null ? this : containing(page.search());
  }

  /**
   * What follows a dot may be left out, as users do with the server's name in {@code 7.head}; the
   * slash is the next character. A kind before the id, as in {@code job/train}, is dropped.
   */
  Where goingBy(String typed) {
    String job = typed.replaceFirst("^[a-z]+/", "");
    return and(
        "(label = ? OR raw_id = ? OR parent = ? OR label BETWEEN ? AND ? OR parent BETWEEN ? AND ?)",
        job,
        job,
        job,
        job + ".",
        job + "/",
        job + ".",
        job + "/");
  }

  /** Both databases know the capitals of ASCII only, so those of the other letters are named. */
  private Where containing(String search) {
    int[] letters =
        search
            .codePoints()
            .map(letter -> Character.toLowerCase(Character.toUpperCase(letter)))
            .toArray();
    List<Object> arguments = new ArrayList<>();
    String text = "lower(concat_ws(chr(10), label, name, user_name, account))";
    for (int written :
        IntStream.concat(search.codePoints(), IntStream.of(letters).map(Character::toUpperCase))
            .filter(letter -> letter > 127)
            .distinct()
            .limit(MAX_FOLDED_LETTERS)
            .toArray()) {
      text = "replace(" + text + ", ?, ?)";
      arguments.add(Character.toString(written));
      arguments.add(Character.toString(Character.toLowerCase(Character.toUpperCase(written))));
    }
    arguments.add(new String(letters, 0, letters.length));
    return and("strpos(" + text + ", ?) > 0", arguments.toArray());
  }

  Where and(String condition, Object... arguments) {
    sql.append(" AND ").append(condition);
    values.addAll(List.of(arguments));
    return this;
  }

  Where ifSet(String condition, @Nullable Object value) {
    return value == null ? this : and(condition, value);
  }

  Query select(Handle handle, String before, String after) {
    return handle.select(before + sql + " " + after, values.toArray());
  }

  private void bind(Set<AccountId> accounts) {
    accounts.forEach(account -> values.addAll(List.of(account.cluster(), account.name())));
  }

  private static String inAccounts(Set<AccountId> accounts) {
    return accounts.isEmpty()
        ? "FALSE"
        : "(cluster, account || '') IN (VALUES " + marks("(?, ?)", accounts) + ")";
  }

  private static String marks(String mark, Collection<?> items) {
    return String.join(", ", Collections.nCopies(items.size(), mark));
  }

  static String numbers(List<Long> ids) {
    return ids.stream().map(String::valueOf).collect(Collectors.joining(","));
  }
}
