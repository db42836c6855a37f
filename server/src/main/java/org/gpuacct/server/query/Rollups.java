package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
      @Nullable HourlySums hours) {
    long endMs() {
      return requireNonNull(attempt.endMs());
    }
  }

  /**
   * The samples are read while ingest goes on. What has changed by then waits for the next turn.
   */
  public long turn() {
    return add(
            database.read(
                tables ->
                    tables.search().toRollUp(clocks.wallMs() - SETTLED_MS, ATTEMPTS_PER_COMMIT)))
        ? 0
        : REST_MS;
  }

  /** Returns whether more may be due. */
  private boolean add(List<AttemptRow> due) {
    if (due.isEmpty()) {
      return false;
    }
    List<Long> ids = due.stream().map(AttemptRow::id).toList();
    Map<Long, List<AllocationRow>> rows = database.read(tables -> tables.allocations().ofAll(ids));
    List<Summed> summed =
        due.stream()
            .map(
                attempt ->
                    database.read(
                        tables -> sum(tables, attempt, rows.getOrDefault(attempt.id(), List.of()))))
            .toList();
    database.write(
        tables -> {
          tables.lockAttempts(due);
          Set<AttemptRow> present = Set.copyOf(tables.attempts().get(ids));
          Map<Long, List<AllocationRow>> presentRows = tables.allocations().ofAll(ids);
          summed.stream()
              .filter(
                  one ->
                      present.contains(one.attempt())
                          && presentRows
                              .getOrDefault(one.attempt().id(), List.of())
                              .equals(one.rows()))
              .collect(
                  Collectors.groupingBy(
                      one ->
                          List.of(
                              one.kind(),
                              Math.floorDiv(one.endMs(), RollupTable.DAY_MS),
                              one.hours() == null),
                      LinkedHashMap::new,
                      Collectors.toList()))
              .values()
              .forEach(alike -> store(tables, alike));
        });
    return due.size() == ATTEMPTS_PER_COMMIT;
  }

  private static Summed sum(Tables tables, AttemptRow attempt, List<AllocationRow> rows) {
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

  /** Takes attempts that belong to one roll-up. */
  private static void store(Tables tables, List<Summed> alike) {
    Summed first = alike.getFirst();
    RollupTable.Row row =
        tables
            .rollups()
            .find(first.kind(), first.endMs(), first.hours() != null)
            .orElseGet(() -> tables.rollups().insert(first.kind(), first.attempt()));
    HourlySums hours = row.hours() == null ? new HourlySums() : HourlySums.decode(row.hours());
    alike.stream().flatMap(one -> Stream.ofNullable(one.hours())).forEach(hours::add);
    Long mostMs =
        row.mostWastedMs() == null
            ? null
            : Long.valueOf(
                alike.stream()
                    .mapToLong(
                        one ->
                            IdlestJobs.wastedMs(
                                Jobs.summary(one.attempt(), one.rows(), one.endMs()).usage()))
                    .reduce(row.mostWastedMs(), Math::max));
    tables
        .rollups()
        .add(
            new RollupTable.Row(
                row.id(),
                row.kind(),
                alike.stream()
                    .mapToLong(one -> one.attempt().startMs())
                    .reduce(row.startMs(), Math::min),
                alike.stream().mapToLong(Summed::endMs).reduce(row.endMs(), Math::max),
                first.hours() == null ? null : hours.encode(),
                mostMs),
            alike.stream().map(one -> one.attempt().id()).toList());
  }
}
