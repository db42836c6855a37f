package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.SizeClasses;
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

  /**
   * The labels that a report gives in its own way.
   *
   * @param model takes and gives the empty text for an unknown one
   * @param finding by an attempt's id
   */
  record Naming(UnaryOperator<String> model, Function<Long, @Nullable String> finding) {
    static final Naming PLAIN = new Naming(model -> model, _ -> null);
  }

  final Map<Group, Sum> groups = new HashMap<>();
  final Sum total = new Sum();
  boolean simulated;
  boolean hasImports;

  private final Division division;
  private final Naming naming;
  private final AttemptInPeriod inPeriod;

  /** The roll-ups whose attempts must be read after all. */
  private final List<Long> rollupsToReadByAttempt = new ArrayList<>();

  /** Those of which only the whole hours have been added, since an edge cuts another. */
  private final List<Long> rollupsCutByEdge = new ArrayList<>();

  /** Empty sums. It ignores any division by time. */
  PeriodSums(AttemptInPeriod inPeriod, Division division, Naming naming) {
    this.inPeriod = inPeriod;
    this.division = division;
    this.naming = naming;
  }

  static PeriodSums of(Tables tables, AttemptFilter filter, Division division, long nowMs) {
    return of(tables, filter, division, Naming.PLAIN, nowMs);
  }

  static PeriodSums of(
      Tables tables, AttemptFilter filter, Division division, Naming naming, long nowMs) {
    if (!division.hasTime()) {
      return undivided(tables, filter, division, naming, nowMs);
    }
    List<Division.Step> steps = division.steps(filter.range());
    // A job that spans two steps counts in each, and once in the total.
    PeriodSums whole = undivided(tables, filter, division.by(List.of()), naming, nowMs);
    whole.groups.clear();
    for (Division.Step step : steps) {
      undivided(
              tables,
              filter.during(step.range().startMs(), step.range().endMs()),
              division,
              naming,
              nowMs)
          .groups
          .forEach((group, sum) -> whole.groups.put(group.in(step.label()), sum));
      whole.checkSize();
    }
    return whole;
  }

  private static PeriodSums undivided(
      Tables tables, AttemptFilter filter, Division division, Naming naming, long nowMs) {
    PeriodSums sums = new PeriodSums(AttemptInPeriod.of(tables, filter, nowMs), division, naming);
    if (RollupTable.canAnswer(filter)
        && Stream.of(Group.By.JOB, Group.By.NODE, Group.By.FINDING).noneMatch(division::has)) {
      tables.rollups().forEach(filter, sums::add);
      tables.search().forEachLoose(filter, sums.rollupsToReadByAttempt, sums::add);
      sums.addEdges(tables, filter);
    } else {
      tables.search().forEach(filter, sums::add);
    }
    return sums;
  }

  private void add(RollupTable.Row row) {
    byte[] hours = row.hours();
    RollupTable.Kind kind = row.kind();
    boolean fits = HourlySums.fit(row, inPeriod.sinceMs(), inPeriod.untilMs());
    TimeRange taken = fits ? new TimeRange(inPeriod.sinceMs(), inPeriod.untilMs()) : wholeHours();
    if (hours == null
        || taken.endMs() <= taken.startMs()
        || (kind.memoryGib() == null && division.has(Group.By.MEMORY))) {
      rollupsToReadByAttempt.add(row.id());
    } else if (division.wants(kind.model())) {
      GroupSum sum = HourlySums.inside(row, hours, taken.startMs(), taken.endMs());
      if (sum.jobs() > 0) {
        sumOf(Group.of(division.by(), by -> label(kind, by))).add(sum, kind.isImported());
        total.add(sum, kind.isImported());
        simulated |= kind.isSimulated();
        hasImports |= kind.isImported();
      }
      if (!fits) {
        rollupsCutByEdge.add(row.id());
      }
    }
  }

  private TimeRange wholeHours() {
    long firstMs = HourlySums.startOf(inPeriod.sinceMs() + HourlySums.HOUR_MS - 1);
    return new TimeRange(firstMs, Math.max(firstMs, HourlySums.startOf(inPeriod.untilMs())));
  }

  /** Adds what the cut roll-ups have outside the whole hours. Only that needs samples. */
  private void addEdges(Tables tables, AttemptFilter filter) {
    TimeRange whole = wholeHours();
    for (AttemptFilter edge :
        List.of(
            filter.during(inPeriod.sinceMs(), whole.startMs()),
            filter.during(whole.endMs(), inPeriod.untilMs()))) {
      AttemptInPeriod inEdge = AttemptInPeriod.of(tables, edge, inPeriod.nowMs());
      tables
          .search()
          .forEachRolledUp(
              edge,
              rollupsCutByEdge,
              (attempt, rows) ->
                  add(
                      inEdge,
                      attempt,
                      rows,
                      attempt.startMs() < whole.endMs() && attempt.untilMs(0) > whole.startMs()));
    }
  }

  /** Returns what the attempt has added to each of its groups. */
  List<GroupSum> add(AttemptRow attempt, List<AllocationRow> rows) {
    return add(inPeriod, attempt, rows, /* isAlreadyCounted= */ false);
  }

  private List<GroupSum> add(
      AttemptInPeriod period,
      AttemptRow attempt,
      List<AllocationRow> rows,
      boolean isAlreadyCounted) {
    List<AttemptInPeriod.Part> parts = period.parts(attempt, rows, division::wants);
    Function<List<AttemptInPeriod.Part>, GroupSum> summed =
        own -> {
          GroupSum sum = period.sum(attempt, rows, own);
          return isAlreadyCounted ? sum.withJobs(0) : sum;
        };
    List<GroupSum> added = new ArrayList<>();
    (division.has(Group.By.NODE) ? period.onNodes(attempt, rows, parts) : parts)
        .stream()
            .collect(Collectors.groupingBy(part -> group(attempt, rows, part)))
            .forEach(
                (group, own) -> {
                  added.add(summed.apply(own));
                  sumOf(group).add(added.getLast(), attempt.isImported());
                });
    total.add(summed.apply(parts), attempt.isImported());
    simulated |= parts.stream().anyMatch(AttemptInPeriod.Part::isSimulated);
    hasImports |= attempt.isImported();
    return added;
  }

  private Sum sumOf(Group group) {
    Sum sum = groups.computeIfAbsent(group, _ -> new Sum());
    checkSize();
    return sum;
  }

  private void checkSize() {
    if (groups.size() > MAX_GROUPS) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "that report would have more than " + MAX_GROUPS + " rows; choose a shorter period");
    }
  }

  private Group group(AttemptRow attempt, List<AllocationRow> rows, AttemptInPeriod.Part part) {
    RollupTable.Kind kind = RollupTable.Kind.of(attempt, rows, part.model(), false);
    Function<Group.By, @Nullable String> labels =
        by ->
            switch (by) {
              case NODE -> part.node();
              case FINDING -> naming.finding().apply(attempt.id());
              default -> label(kind, by);
            };
    return division.has(Group.By.JOB)
        ? Group.of(
                division
                    .and(Group.By.CLUSTER, Group.By.ACCOUNT, Group.By.USER, Group.By.PARTITION)
                    .by(),
                labels)
            .of(
                new Group.Job(
                    attempt.label(),
                    attempt.number(),
                    attempt.name(),
                    attempt.state().word(),
                    Units.toSecond(attempt.startMs()),
                    attempt.id()))
        : Group.of(division.by(), labels);
  }

  private @Nullable String label(RollupTable.Kind kind, Group.By by) {
    return switch (by) {
      case CLUSTER -> kind.cluster();
      case ACCOUNT -> kind.account();
      case USER -> kind.user();
      case PARTITION -> kind.partition();
      case MODEL ->
          Optional.of(naming.model().apply(Objects.requireNonNullElse(kind.model(), "")))
              .filter(name -> !name.isEmpty())
              .orElse(null);
      case MEMORY -> SizeClasses.memory(kind.memoryGib());
      default -> null;
    };
  }
}
