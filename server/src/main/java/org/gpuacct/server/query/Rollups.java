package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.FormatException;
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
  private static final long LONGEST_MS = 400 * 24 * HourlySums.HOUR_MS;

  private static final int ATTEMPTS_PER_COMMIT = 200;
  private static final long REST_MS = 60_000;

  /** Each hour's times are rounded to a millisecond. */
  private static final long MOST_ROUNDING_MS = 1_000;

  /** An attempt as it was read, with no hours if reports must read it by itself. */
  private record Summed(
      AttemptRow attempt,
      List<AllocationRow> rows,
      RollupTable.Kind kind,
      @Nullable HourlySums hours) {}

  /**
   * The samples are read while ingest goes on. What has changed by then waits for the next turn.
   */
  public long turn() {
    List<AttemptRow> due =
        database.read(
            tables -> tables.search().toRollUp(clocks.wallMs() - SETTLED_MS, ATTEMPTS_PER_COMMIT));
    List<Summed> summed =
        due.stream().map(attempt -> database.read(tables -> sum(tables, attempt))).toList();
    if (!summed.isEmpty()) {
      database.write(tables -> summed.forEach(one -> store(tables, one)));
    }
    return due.size() == ATTEMPTS_PER_COMMIT ? 0 : REST_MS;
  }

  private static Summed sum(Tables tables, AttemptRow attempt) {
    List<AllocationRow> rows = tables.allocations().of(attempt.id());
    Summed alone = new Summed(attempt, rows, RollupTable.Kind.of(attempt, rows, null, false), null);
    try {
      return byHour(tables, attempt, rows).orElse(alone);
    } catch (FormatException e) {
      Log.say(
          "the stored samples of job "
              + attempt.label()
              + " cannot be read ("
              + e.getMessage()
              + "); its totals stand, and a backup has the samples");
      return alone;
    }
  }

  /** Empty where the hours would give a report other figures than the attempt itself does. */
  private static Optional<Summed> byHour(
      Tables tables, AttemptRow attempt, List<AllocationRow> rows) {
    long endMs = requireNonNull(attempt.endMs());
    if (endMs <= attempt.startMs() || endMs - attempt.startMs() > LONGEST_MS) {
      return Optional.empty();
    }
    HourlySums hours = new HourlySums();
    Set<RollupTable.Kind> kinds = new HashSet<>();
    for (long hourMs = HourlySums.startOf(attempt.startMs());
        hourMs < endMs;
        hourMs += HourlySums.HOUR_MS) {
      AttemptInPeriod hour =
          new AttemptInPeriod(tables, hourMs, hourMs + HourlySums.HOUR_MS, endMs);
      List<AttemptInPeriod.Part> parts = hour.parts(attempt, rows, _ -> true);
      parts.forEach(
          part -> kinds.add(RollupTable.Kind.of(attempt, rows, part.model(), part.isSimulated())));
      // It would count as a job in an hour in which it held nothing, or once for each model.
      if (parts.isEmpty() || kinds.size() > 1) {
        return Optional.empty();
      }
      hours.put(hourMs, hour.sum(attempt, rows, parts), hourMs > attempt.startMs());
    }
    return covers(hours.total().usage(), Jobs.summary(attempt, rows, endMs).usage())
        ? Optional.of(new Summed(attempt, rows, kinds.iterator().next(), hours))
        : Optional.empty();
  }

  /** Once samples have expired, only the total has what lay outside whole quarter hours. */
  private static boolean covers(Usage hours, Usage total) {
    return total.measuredMs() - hours.measuredMs() <= MOST_ROUNDING_MS
        && total.energyMeasuredMs() - hours.energyMeasuredMs() <= MOST_ROUNDING_MS;
  }

  private static void store(Tables tables, Summed one) {
    AttemptRow attempt = one.attempt();
    if (!tables.attempts().get(attempt.id()).equals(Optional.of(attempt))
        || !tables.allocations().of(attempt.id()).equals(one.rows())) {
      return;
    }
    HourlySums hours = one.hours();
    Optional<RollupTable.Row> known =
        tables.rollups().find(one.kind(), requireNonNull(attempt.endMs()), hours != null);
    if (hours != null) {
      known.ifPresent(row -> hours.add(HourlySums.decode(requireNonNull(row.hours()))));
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
