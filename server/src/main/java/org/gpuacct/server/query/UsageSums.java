package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.TimeSet;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Sets what was held and used in a period against what was installed and available. */
record UsageSums(Tables tables, CentreSettings settings, long nowMs) {
  private static final List<Group.By> WITHOUT_CAPACITY =
      List.of(Group.By.USER, Group.By.ACCOUNT, Group.By.MEMORY);

  private static final Comparator<UsageReport.Row> ORDER =
      Comparator.comparing(UsageReport.Row::group, Group.naturalOrder())
          .thenComparingDouble(row -> -Objects.requireNonNullElse(row.heldGpuSeconds(), 0.0))
          .thenComparing(UsageReport.Row::toString);

  UsageReport report(AttemptFilter filter, Division division) {
    List<Capacity> capacities = capacities(filter);
    PeriodSums sums =
        PeriodSums.of(tables, filter, division, byCard(capacities, filter.range()), nowMs);
    RecordsBegin begin = RecordsBegin.of(tables, filter);
    boolean hasCapacity = WITHOUT_CAPACITY.stream().noneMatch(division::has);

    List<UsageReport.Row> rows = new ArrayList<>();
    for (Division.Step step : division.steps(filter.range())) {
      Map<Group, Capacity.Seconds> seconds =
          seconds(hasCapacity ? capacities : List.of(), filter, division, step.range());
      Set<Group> groups = new HashSet<>(seconds.keySet());
      sums.groups.keySet().stream()
          .filter(group -> Objects.equals(group.period(), step.label()))
          .forEach(group -> groups.add(group.in(null)));
      if (division.without(Group.By.TIMES).by().isEmpty()) {
        groups.add(Group.ALL);
      }
      groups.forEach(
          group ->
              rows.add(
                  row(
                      group.in(step.label()),
                      sums.groups.get(group.in(step.label())),
                      seconds.get(group),
                      begin.reaches(step.range()))));
    }
    UsageReport.Row total = total(capacities, filter, division, sums, Group.ALL, begin);
    return new UsageReport(
        Reports.instant(filter.sinceMs()),
        Reports.instant(filter.untilMs()),
        division.periodLabel(),
        division.words(),
        sums.simulated,
        rows.stream().sorted(ORDER).toList(),
        total,
        division.period() == null ? null : previous(filter, division, begin).orElse(null),
        notes(capacities, filter, total, hasCapacity ? rows : List.of(), sums, begin));
  }

  private Optional<UsageReport.Row> previous(
      AttemptFilter filter, Division division, RecordsBegin begin) {
    AttemptFilter earlier = division.earlier(filter);
    return begin.timeMs() == null || !division.isOnRecord(earlier.range(), begin.timeMs())
        ? Optional.empty()
        : Optional.of(
            total(
                capacities(earlier),
                earlier,
                division,
                PeriodSums.of(tables, earlier, division.by(List.of()), nowMs),
                Group.ALL.in(Objects.requireNonNull(division.period()).previous().label()),
                begin));
  }

  private UsageReport.Row total(
      List<Capacity> capacities,
      AttemptFilter filter,
      Division division,
      PeriodSums sums,
      Group label,
      RecordsBegin begin) {
    return row(
        label,
        sums.total,
        seconds(capacities, filter, division.by(List.of()), filter.range()).get(Group.ALL),
        begin.reaches(filter.range()));
  }

  /**
   * A slice goes with its card, which is what was bought. A scheduler's word for a model, or none,
   * goes with the only card that it can mean.
   */
  private static PeriodSums.Naming byCard(List<Capacity> capacities, TimeRange range) {
    Set<String> installed =
        capacities.stream()
            .flatMap(capacity -> capacity.spells(range).stream())
            .filter(spell -> spell.kind() != CapacitySpell.Kind.PAST_DOWN)
            .map(spell -> Objects.requireNonNullElse(spell.model(), ""))
            .collect(Collectors.toSet());
    Map<String, String> cards = new HashMap<>();
    return new PeriodSums.Naming(
        model ->
            cards.computeIfAbsent(
                model,
                _ -> {
                  String card = Gpu.cardModel(model);
                  List<String> fitting =
                      installed.stream()
                          .filter(
                              one ->
                                  one.toLowerCase(Locale.ROOT)
                                      .contains(card.toLowerCase(Locale.ROOT).replace('_', ' ')))
                          .toList();
                  return fitting.size() == 1 ? fitting.getFirst() : card;
                }),
        _ -> null);
  }

  /** None for a filter that leaves out some of those who use the GPUs. */
  private List<Capacity> capacities(AttemptFilter filter) {
    return !filter.hasEveryone()
        ? List.of()
        : tables.clusters().names(filter.scope().cluster()).stream()
            .map(cluster -> new Capacity(tables, cluster, settings, filter.range(), nowMs))
            .toList();
  }

  /** A group's capacity is unknown if that of any cluster is in which it may lie. */
  private Map<Group, Capacity.Seconds> seconds(
      List<Capacity> capacities, AttemptFilter filter, Division division, TimeRange range) {
    Map<Group, Capacity.Seconds> all = new HashMap<>();
    Capacity.Seconds doubt = Capacity.Seconds.NONE;
    for (Capacity capacity : capacities) {
      CapacityRows rows = new CapacityRows(capacity, division, filter.partition(), range);
      rows.groups().forEach(group -> all.merge(group, rows.of(group), Capacity.Seconds::plus));
      if (rows.isUnknown()
          && !division.has(Group.By.CLUSTER)
          && wasInUse(capacity, filter, range)) {
        doubt = Capacity.Seconds.UNKNOWN;
      }
    }
    Capacity.Seconds missing = doubt;
    all.replaceAll((_, seconds) -> seconds.plus(missing));
    return all;
  }

  private boolean wasInUse(Capacity capacity, AttemptFilter filter, TimeRange range) {
    return !capacity.spells(range).isEmpty()
        || !tables
            .search()
            .list(
                AttemptFilter.all(filter.scope().inCluster(capacity.cluster()))
                    .during(range.startMs(), range.endMs()),
                Listing.newest(1))
            .isEmpty();
  }

  private static UsageReport.Row row(
      Group group,
      PeriodSums.@Nullable Sum sum,
      Capacity.@Nullable Seconds capacity,
      boolean isOnRecord) {
    GroupSum all = sum == null ? GroupSum.NONE : sum.all;
    Capacity.Seconds seconds = Objects.requireNonNullElse(capacity, Capacity.Seconds.UNKNOWN);
    return UsageReport.Row.of(
        group,
        all.jobs(),
        seconds.installed(),
        seconds.available(),
        all.heldMs(),
        isOnRecord ? all.usage() : null);
  }

  private List<String> notes(
      List<Capacity> capacities,
      AttemptFilter filter,
      UsageReport.Row total,
      List<UsageReport.Row> rows,
      PeriodSums sums,
      RecordsBegin begin) {
    List<String> notes = new ArrayList<>(begin.note(filter.range()).stream().toList());
    List<String> causes =
        capacities.stream()
            .filter(
                capacity ->
                    total.availableGpuSeconds() == null
                        && wasInUse(capacity, filter, filter.range()))
            .flatMap(capacity -> whyUnknown(capacity, filter.range()).stream())
            .toList();
    notes.addAll(causes);
    if (!filter.hasEveryone()) {
      notes.add("Installed and available hours are shown to staff, where all users' jobs count.");
    } else if (causes.isEmpty()
        && Stream.concat(rows.stream(), Stream.of(total))
            .anyMatch(row -> row.availableGpuSeconds() == null)) {
      notes.add(
          "Capacity is unknown for a partition, model or node that the records of the GPUs or of their outages do not name. Hours held there may be on the GPUs of another row.");
    }
    Caveats.ofUnknownShares(Reports.withUnknownShare(tables, filter, sums)).ifPresent(notes::add);
    if (sums.simulated) {
      notes.add(Caveats.SIMULATED);
    }
    return notes;
  }

  private static Optional<String> whyUnknown(Capacity capacity, TimeRange range) {
    Capacity.Seconds known = capacity.blank(TimeSet.of(range));
    TimeRange watched = capacity.watched();
    if (known.available() != null) {
      return Optional.empty();
    }
    String opening =
        "What was "
            + (known.installed() == null ? "installed" : "available")
            + " on "
            + Units.text(capacity.cluster())
            + " is unknown: ";
    if (watched != null && watched.startMs() <= range.startMs()) {
      return Optional.of(opening + "its steward was silent for a part of this time.");
    }
    return Optional.of(
        opening
            + (watched == null
                ? "no steward has listed its nodes. "
                : "its nodes are on record from " + Units.toSecond(watched.startMs() + 999) + ". ")
            + (known.installed() == null
                ? "The admin can state the past under [[installed]], or run"
                : "The admin can run")
            + " `gpuacct import slurm-events`.");
  }
}
