package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Group;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.RollupTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** The usage inside a period, by group. What crosses the period's edge counts by its part. */
final class PeriodSums {
  private static final int MAX_GROUPS = 500_000;

  /** One group's. */
  static final class Sum {
    GroupSum all = GroupSum.NONE;
    long importedMs;

    private void add(GroupSum more, boolean isImported) {
      all = all.plus(more);
      importedMs += isImported ? more.heldMs() : 0;
    }
  }

  /** What to divide by, and the part of a GPU model's name to keep to, if any. */
  record Division(Set<Group.By> by, @Nullable String model) {
    Division withoutJobs() {
      return new Division(
          by.stream().filter(one -> one != Group.By.JOB).collect(Collectors.toSet()), model);
    }
  }

  final Map<Group, Sum> groups = new HashMap<>();
  final Sum total = new Sum();
  boolean simulated;
  boolean hasImports;

  private final Division division;
  private final AttemptInPeriod inPeriod;

  /** The roll-ups whose attempts must be read after all. */
  private final List<Long> opened = new ArrayList<>();

  /** Of no attempt yet. */
  PeriodSums(AttemptInPeriod inPeriod, Division division) {
    this.inPeriod = inPeriod;
    this.division = division;
  }

  static PeriodSums of(Tables tables, AttemptFilter filter, Division division, long nowMs) {
    PeriodSums sums = new PeriodSums(AttemptInPeriod.of(tables, filter, nowMs), division);
    if (RollupTable.canAnswer(filter) && !division.by().contains(Group.By.JOB)) {
      tables.rollups().forEach(filter, sums::add);
      tables.search().forEachLoose(filter, sums.opened, sums::add);
    } else {
      tables.search().forEach(filter, sums::add);
    }
    return sums;
  }

  private void add(RollupTable.Row row) {
    byte[] hours = row.hours();
    RollupTable.Kind kind = row.kind();
    if (hours == null || !HourlySums.fit(row, inPeriod.sinceMs(), inPeriod.untilMs())) {
      opened.add(row.id());
    } else if (isWanted(kind.model())) {
      GroupSum sum = HourlySums.inside(row, hours, inPeriod.sinceMs(), inPeriod.untilMs());
      if (sum.jobs() > 0) {
        sumOf(group(kind)).add(sum, kind.isImported());
        total.add(sum, kind.isImported());
        simulated |= kind.isSimulated();
        hasImports |= kind.isImported();
      }
    }
  }

  /** Returns what the attempt has added to each of its groups. */
  List<GroupSum> add(AttemptRow attempt, List<AllocationRow> rows) {
    List<AttemptInPeriod.Part> parts = inPeriod.parts(attempt, rows, this::isWanted);
    List<GroupSum> added = new ArrayList<>();
    parts.stream()
        .collect(Collectors.groupingBy(part -> group(attempt, part.model())))
        .forEach(
            (group, own) -> {
              added.add(inPeriod.sum(attempt, rows, own));
              sumOf(group).add(added.getLast(), attempt.isImported());
            });
    total.add(inPeriod.sum(attempt, rows, parts), attempt.isImported());
    simulated |= parts.stream().anyMatch(AttemptInPeriod.Part::isSimulated);
    hasImports |= attempt.isImported();
    return added;
  }

  private Sum sumOf(Group group) {
    Sum sum = groups.computeIfAbsent(group, _ -> new Sum());
    if (groups.size() > MAX_GROUPS) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "that report would have more than " + MAX_GROUPS + " rows; choose a shorter period");
    }
    return sum;
  }

  private Group group(AttemptRow attempt, @Nullable String model) {
    return division.by().contains(Group.By.JOB)
        ? new Group(
            attempt.cluster(),
            attempt.account(),
            attempt.userName(),
            attempt.label(),
            attempt.number(),
            attempt.name(),
            attempt.state().word(),
            Units.toSecond(attempt.startMs()),
            attempt.partitionName(),
            ifBy(Group.By.MODEL, model),
            attempt.id())
        : group(RollupTable.Kind.of(attempt, model, false));
  }

  private Group group(RollupTable.Kind kind) {
    return Group.of(
        ifBy(Group.By.CLUSTER, kind.cluster()),
        ifBy(Group.By.ACCOUNT, kind.account()),
        ifBy(Group.By.USER, kind.user()),
        ifBy(Group.By.PARTITION, kind.partition()),
        ifBy(Group.By.MODEL, kind.model()));
  }

  private @Nullable String ifBy(Group.By by, @Nullable String label) {
    return division.by().contains(by) ? label : null;
  }

  private boolean isWanted(@Nullable String model) {
    return division.model() == null
        || (model != null
            && model.toLowerCase(Locale.ROOT).contains(division.model().toLowerCase(Locale.ROOT)));
  }
}
