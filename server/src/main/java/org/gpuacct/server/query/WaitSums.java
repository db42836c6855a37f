package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.TimeSet;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.SizeClasses;
import org.gpuacct.reports.WaitsReport;
import org.gpuacct.server.query.HeldDuring.Partition;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Tables;
import org.gpuacct.server.store.WaitTable;
import org.jspecify.annotations.Nullable;

/** Works out how long jobs waited, and what the GPUs that they waited for did meanwhile. */
record WaitSums(Tables tables, CentreSettings settings, long nowMs) {
  /** A job that started so long after a period is not looked at for its wait in it. */
  private static final long LONGEST_WAIT_MS = 31 * 24 * HourlySums.HOUR_MS;

  private static final List<Group.By> OF_PLACES = List.of(Group.By.CLUSTER, Group.By.PARTITION);

  /** One group's. */
  private static final class Waits {
    final LongStream.Builder waitsMs = LongStream.builder();
    int fromSubmit;
    int unknown;
    double gpuMs;

    void add(WaitTable.Row row) {
      if (row.sinceMs() == null) {
        unknown++;
        return;
      }
      long waitMs = row.startMs() - row.sinceMs();
      waitsMs.add(waitMs);
      gpuMs += waitMs * row.cards();
      fromSubmit += row.isSubmit() ? 1 : 0;
    }

    WaitsReport.Row row(Group group, Meanwhile meanwhile, boolean isOnRecord) {
      long[] sortedMs = waitsMs.build().sorted().toArray();
      return new WaitsReport.Row(
          group.period(),
          group.cluster(),
          group.partition(),
          group.model(),
          group.account(),
          group.user(),
          group.size(),
          sortedMs.length,
          fromSubmit,
          unknown,
          percentileSeconds(sortedMs, 0.5),
          percentileSeconds(sortedMs, 0.9),
          !isOnRecord || (sortedMs.length == 0 && unknown > 0)
              ? null
              : Rounding.rounded(gpuMs / 1e3),
          Rounding.rounded(meanwhile.idleSeconds()),
          Rounding.rounded(meanwhile.freeSeconds()));
    }
  }

  WaitsReport report(AttemptFilter filter, Division division) {
    TimeRange period = filter.range();
    NavigableMap<Long, Division.Step> steps = new TreeMap<>();
    division.steps(period).forEach(step -> steps.put(step.range().startMs(), step));
    boolean hasPlaces = filter.hasEveryone() && division.model() == null;
    Map<Group, Waits> groups = new HashMap<>();
    Waits all = new Waits();
    Map<Partition, List<TimeRange>> waiting = new HashMap<>();

    tables
        .waits()
        .forEach(
            filter.atAnyTime(),
            new TimeRange(period.startMs(), period.endMs() + (hasPlaces ? LONGEST_WAIT_MS : 0)),
            division.has(Group.By.MODEL) || division.model() != null,
            row -> {
              if (row.startMs() < period.endMs() && division.wants(row.model())) {
                all.add(row);
                Division.Step step =
                    Objects.requireNonNullElse(steps.floorEntry(row.startMs()), steps.firstEntry())
                        .getValue();
                groups
                    .computeIfAbsent(group(division, row).in(step.label()), _ -> new Waits())
                    .add(row);
              }
              if (hasPlaces && row.sinceMs() != null) {
                addIfInPeriod(
                    waiting.computeIfAbsent(
                        Partition.of(row.cluster(), row.partition()), _ -> new ArrayList<>()),
                    new TimeRange(row.sinceMs(), row.startMs()),
                    period);
              }
            });

    boolean rowsHavePlaces =
        hasPlaces && OF_PLACES.containsAll(division.without(Group.By.TIMES).by());
    Map<Group, List<Meanwhile>> places =
        hasPlaces
            ? places(filter, rowsHavePlaces ? division : division.by(List.of()), waiting)
            : Map.of();
    if (rowsHavePlaces) {
      places.keySet().forEach(group -> groups.putIfAbsent(group, new Waits()));
    }
    Meanwhile total = places.isEmpty() ? Meanwhile.UNKNOWN : total(places);
    List<WaitsReport.Row> rows =
        groups.entrySet().stream()
            .map(
                group ->
                    group
                        .getValue()
                        .row(
                            group.getKey(),
                            rowsHavePlaces && places.containsKey(group.getKey())
                                ? Meanwhile.sum(places.getOrDefault(group.getKey(), List.of()))
                                : Meanwhile.UNKNOWN,
                            true))
            .filter(
                row ->
                    row.jobs() + row.jobsWithUnknownWait() > 0
                        || !Objects.equals(row.idleWhileWaitingGpuSeconds(), 0.0)
                        || Objects.requireNonNullElse(row.freeWhileWaitingGpuSeconds(), 0.0) > 0)
            .sorted(
                Comparator.comparing(WaitsReport.Row::group, Group.naturalOrder())
                    .thenComparingDouble(
                        row -> -Objects.requireNonNullElse(row.waitingGpuSeconds(), 0.0))
                    .thenComparing(WaitsReport.Row::toString))
            .toList();
    RecordsBegin begin = RecordsBegin.of(tables, filter);
    WaitsReport.Row sum = all.row(Group.ALL, total, begin.reaches(period));
    boolean isSimulated = tables.gpus().hasSimulated(filter.scope().cluster());
    return new WaitsReport(
        Reports.instant(filter.sinceMs()),
        Reports.instant(filter.untilMs()),
        division.periodLabel(),
        division.words(),
        isSimulated,
        total.isEstimate(),
        rows,
        sum,
        notes(sum, hasPlaces ? total : null, begin.note(period), isSimulated));
  }

  private static void addIfInPeriod(List<TimeRange> waits, TimeRange wait, TimeRange period) {
    if (wait.lengthMs() > 0 && wait.startMs() < period.endMs()) {
      waits.add(wait);
    }
  }

  /**
   * Each step's partitions, under the rows that they belong to where the report goes by nothing
   * else.
   */
  private Map<Group, List<Meanwhile>> places(
      AttemptFilter filter, Division division, Map<Partition, List<TimeRange>> waiting) {
    Map<Partition, TimeSet> whole =
        waiting.entrySet().stream()
            .collect(Collectors.toMap(Map.Entry::getKey, entry -> new TimeSet(entry.getValue())));
    Map<Group, List<Meanwhile>> places = new HashMap<>();
    for (Division.Step step : division.steps(filter.range())) {
      TimeRange range = step.range();
      Map<Partition, TimeSet> inStep =
          whole.entrySet().stream()
              .collect(
                  Collectors.toMap(
                      Map.Entry::getKey,
                      entry ->
                          new TimeSet(entry.getValue().within(range.startMs(), range.endMs()))));
      Meanwhile.of(tables, filter.during(range.startMs(), range.endMs()), inStep, settings, nowMs)
          .forEach(
              (partition, meanwhile) ->
                  places
                      .computeIfAbsent(
                          Group.of(
                                  division.by(),
                                  by ->
                                      by == Group.By.CLUSTER
                                          ? partition.cluster()
                                          : by == Group.By.PARTITION && !partition.name().isEmpty()
                                              ? partition.name()
                                              : null)
                              .in(step.label()),
                          _ -> new ArrayList<>())
                      .add(meanwhile));
    }
    return places;
  }

  private static Meanwhile total(Map<Group, List<Meanwhile>> places) {
    Map<Group, List<Meanwhile>> byStep = new HashMap<>();
    places.forEach(
        (group, own) ->
            byStep
                .computeIfAbsent(Group.ALL.in(group.period()), _ -> new ArrayList<>())
                .addAll(own));
    return Meanwhile.sum(byStep.values().stream().map(Meanwhile::sum).toList());
  }

  private static Group group(Division division, WaitTable.Row row) {
    return Group.of(
        division.by(),
        by ->
            switch (by) {
              case CLUSTER -> row.cluster();
              case PARTITION -> row.partition();
              case ACCOUNT -> row.account();
              case USER -> row.user();
              case MODEL -> row.model();
              case SIZE -> SizeClasses.size(row.gpuCount());
              default -> null;
            });
  }

  /** Between two waits it lies in proportion, as in a spreadsheet. */
  private static @Nullable Double percentileSeconds(long[] sortedMs, double share) {
    if (sortedMs.length == 0) {
      return null;
    }
    double place = share * (sortedMs.length - 1);
    long belowMs = sortedMs[(int) place];
    return Rounding.rounded(
        (belowMs + (place - Math.floor(place)) * (sortedMs[(int) Math.ceil(place)] - belowMs))
            / 1e3);
  }

  private static List<String> notes(
      WaitsReport.Row total,
      @Nullable Meanwhile meanwhile,
      Optional<String> late,
      boolean isSimulated) {
    List<String> notes =
        new ArrayList<>(
            List.of(
                "These are the waits of the jobs that started in this time, from when each became eligible. A job that has not started is not known."));
    late.ifPresent(notes::add);
    if (total.jobsFromSubmit() > 0) {
      notes.add(
          "For "
              + Units.count(total.jobsFromSubmit(), "job")
              + " only the submit time is known, so holds and dependencies count as waiting.");
    }
    if (total.jobsWithUnknownWait() > 0) {
      notes.add(
          "The wait of "
              + Units.count(total.jobsWithUnknownWait(), "job")
              + " is unknown, and left out.");
    }
    if (meanwhile != null && total.jobs() > 0) {
      notes.add(
          "Idle and free are a partition's GPU-hours while at least one job waited for it: held and not used, and held by nobody."
              + (meanwhile.isEstimate() ? " They are estimates, by the hour." : "")
              + (meanwhile.measuredSeconds() < 0.99 * meanwhile.heldSeconds()
                  ? " Only "
                      + Units.percent(100 * meanwhile.measuredSeconds() / meanwhile.heldSeconds())
                      + " of what was held then was measured, and the rest may have been idle too."
                  : "")
              + (meanwhile.freeSeconds() == null
                  ? " Free hours are unknown where the available ones are, and have no total where partitions share nodes."
                  : ""));
    }
    if (isSimulated) {
      notes.add(Caveats.SIMULATED);
    }
    return notes;
  }
}
