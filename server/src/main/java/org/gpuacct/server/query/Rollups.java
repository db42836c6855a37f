package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.RollupTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Sums attempts that are over by the hour, so that a report need not read them one by one. */
public record Rollups(Database database, Clocks clocks) {
  /** A steward may speak of an attempt again until its scheduler has forgotten it. */
  private static final long SETTLED_MS = 10 * 60_000;

  /** Only a wrong clock makes a longer one. */
  private static final long LONGEST_MS = 400 * 24 * Hours.HOUR_MS;

  private static final int ATTEMPTS_PER_COMMIT = 200;
  private static final long REST_MS = 60_000;

  /** An attempt as it was read, with no hours if it had several models or is too long. */
  private record Summed(
      AttemptRow attempt, List<AllocationRow> rows, RollupTable.Kind kind, @Nullable Hours hours) {}

  /**
   * The samples are read while ingest goes on. What has changed by then waits for the next turn.
   */
  public long turn() {
    List<AttemptRow> due =
        database.read(
            tables ->
                tables.attempts().toRollUp(clocks.wallMs() - SETTLED_MS, ATTEMPTS_PER_COMMIT));
    List<Summed> summed =
        due.stream().map(attempt -> database.read(tables -> sum(tables, attempt))).toList();
    if (!summed.isEmpty()) {
      database.write(tables -> summed.forEach(one -> store(tables, one)));
    }
    return due.size() == ATTEMPTS_PER_COMMIT ? 0 : REST_MS;
  }

  private static Summed sum(Tables tables, AttemptRow attempt) {
    List<AllocationRow> rows = tables.allocations().of(attempt.id());
    long endMs = requireNonNull(attempt.endMs());
    Hours hours = new Hours();
    Set<RollupTable.Kind> kinds = new HashSet<>();
    boolean isUsual = endMs - attempt.startMs() <= LONGEST_MS;
    for (long hourMs = Hours.startOf(attempt.startMs());
        isUsual && hourMs < endMs;
        hourMs += Hours.HOUR_MS) {
      Excerpt hour = new Excerpt(tables, hourMs, hourMs + Hours.HOUR_MS, endMs);
      List<Excerpt.Part> parts = hour.parts(attempt, rows, _ -> true);
      parts.forEach(
          part -> kinds.add(RollupTable.Kind.of(attempt, part.model(), part.isSimulated())));
      GroupSum sum = hour.sum(attempt, rows, parts);
      boolean isFirst = hourMs <= attempt.startMs();
      hours.sums().put(hourMs, isFirst ? sum : sum.withJobs(0));
      hours.carried().put(hourMs, isFirst ? 0 : 1);
      // It would be miscounted in a period of only the hours in which it held nothing.
      isUsual = !parts.isEmpty() && kinds.size() == 1;
    }
    return isUsual && !kinds.isEmpty()
        ? new Summed(attempt, rows, kinds.iterator().next(), hours)
        : new Summed(attempt, rows, RollupTable.Kind.of(attempt, null, false), null);
  }

  private static void store(Tables tables, Summed one) {
    AttemptRow attempt = one.attempt();
    if (!tables.attempts().get(attempt.id()).equals(Optional.of(attempt))
        || !tables.allocations().of(attempt.id()).equals(one.rows())) {
      return;
    }
    Hours hours = one.hours();
    Optional<RollupTable.Row> known =
        tables.rollups().find(one.kind(), requireNonNull(attempt.endMs()), hours != null);
    if (hours != null) {
      known.ifPresent(row -> hours.add(Hours.decode(requireNonNull(row.hours()))));
    }
    tables
        .rollups()
        .add(
            known
                .map(RollupTable.Row::id)
                .orElseGet(() -> tables.rollups().insert(one.kind(), attempt)),
            attempt,
            hours == null ? null : hours.encode());
  }
}
