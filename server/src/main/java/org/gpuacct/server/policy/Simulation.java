package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Replay;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Replays rules over stored samples, by the spells that the live policy goes by. */
public record Simulation(Database database, Supplier<PolicySettings> source, Clocks clocks) {
  /** An answer covers as many jobs as can be read in this time, and says where to go on. */
  private static final long TURN_MS = 5_000;

  private static final int JOBS_PER_READ = 50;

  /** One GPU's spell, from the age at which it has lasted for the window. */
  private record Due(AllocationRow gpu, long fromAgeMs, long toAgeMs) {
    boolean covers(long ageMs) {
      return fromAgeMs <= ageMs && ageMs < toAgeMs;
    }
  }

  public List<Rule> configured(@Nullable String name) {
    List<Rule> all = source.get().rules();
    List<Rule> named =
        all.stream().filter(rule -> name == null || rule.name().equalsIgnoreCase(name)).toList();
    if (named.isEmpty()) {
      throw new Rejection(
          Rejection.Reason.NOT_FOUND,
          all.isEmpty()
              ? "the server has no rule; try one out with --window 4h"
              : "no rule is named "
                  + name
                  + "; there are "
                  + all.stream().map(Rule::name).collect(Collectors.joining(", ")));
    }
    return named;
  }

  public Replay run(List<Rule> rules, AttemptFilter filter, long afterId) {
    long startedMs = clocks.monotonicMs();
    List<Replay.Hit> hits = new ArrayList<>();
    boolean simulated = false;
    int jobs = 0;
    int withoutSamples = 0;
    Long next = afterId;
    while (next != null && clocks.monotonicMs() - startedMs < TURN_MS) {
      long after = next;
      next = null;
      for (AttemptRow attempt :
          database.read(tables -> tables.search().after(after, filter, JOBS_PER_READ))) {
        List<AllocationRow> rows = database.read(tables -> tables.allocations().of(attempt.id()));
        rules.forEach(
            rule ->
                database
                    .read(tables -> hit(tables, attempt, rows, rule, filter))
                    .ifPresent(hits::add));
        simulated |= rows.stream().anyMatch(AllocationRow::isSimulated);
        jobs++;
        withoutSamples += lacksSamples(attempt, rows) ? 1 : 0;
        next = attempt.id();
        if (clocks.monotonicMs() - startedMs >= TURN_MS) {
          break;
        }
      }
    }
    return new Replay(
        rules.stream().map(Rule::row).toList(), jobs, withoutSamples, hits, simulated, next);
  }

  private boolean lacksSamples(AttemptRow attempt, List<AllocationRow> rows) {
    return attempt.isImported()
        ? rows.stream().allMatch(AllocationRow::isRecorded)
        : database.read(
            tables -> rows.stream().anyMatch(row -> tables.chunks().mayHaveExpired(attempt, row)));
  }

  private Optional<Replay.Hit> hit(
      Tables tables,
      AttemptRow attempt,
      List<AllocationRow> rows,
      Rule rule,
      AttemptFilter filter) {
    PolicySettings settings = source.get();
    int gpus = Observation.gpuCount(attempt, rows);
    int needed = rule.idleGpus().of(gpus);
    List<AllocationRow> candidates = rows.stream().filter(row -> mayHaveSpell(row, rule)).toList();
    if (!rule.reach().covers(attempt, gpus)
        || candidates.size() < needed
        || Exemptions.inForce(tables, settings, clocks.wallMs())
            .of(attempt, peakMemoryPct(rows))
            .isPresent()) {
      return Optional.empty();
    }
    SuspendedAges pauses = new SuspendedAges(tables.pauses().of(attempt.id()));
    List<Due> due = new ArrayList<>();
    int spare = candidates.size() - needed;
    for (AllocationRow row : candidates) {
      List<Due> own =
          activity(tables, row, rule).idle().stream()
              .filter(spell -> GpuActivity.counts(spell, rule))
              .map(
                  spell ->
                      new Due(
                          row,
                          pauses.afterMs(
                              Math.max(spell.startMs(), rule.graceMs()), rule.windowMs()),
                          spell.endMs()))
              .filter(one -> one.fromAgeMs() < one.toAgeMs())
              .toList();
      due.addAll(own);
      if (own.isEmpty() && --spare < 0) {
        return Optional.empty();
      }
    }
    return due.stream()
        .map(Due::fromAgeMs)
        .sorted()
        .filter(ageMs -> due.stream().filter(one -> one.covers(ageMs)).count() >= needed)
        .filter(
            ageMs ->
                attempt.startMs() + ageMs >= requireNonNull(filter.sinceMs())
                    && attempt.startMs() + ageMs < requireNonNull(filter.untilMs()))
        .findFirst()
        .map(
            ageMs ->
                describe(
                    tables,
                    attempt,
                    rows,
                    rule,
                    ageMs,
                    due.stream().filter(one -> one.covers(ageMs)).map(Due::gpu).toList()));
  }

  private Replay.Hit describe(
      Tables tables,
      AttemptRow attempt,
      List<AllocationRow> rows,
      Rule rule,
      long ageMs,
      List<AllocationRow> idle) {
    long laterBusyUs = 0;
    long busyAgainMs = Long.MAX_VALUE;
    for (AllocationRow row : rows) {
      List<Sample> later = samples(tables, row, row.startMs() + ageMs);
      laterBusyUs += Usage.of(later).weighted(row.share()).usedUs();
      busyAgainMs =
          later.stream()
              .filter(
                  sample ->
                      idle.contains(row)
                          && sample.getOrZero(Metric.UTILIZATION_PERMILLE) >= 10 * rule.belowPct())
              .mapToLong(Sample::startMs)
              .reduce(busyAgainMs, Math::min);
    }
    boolean isStalled =
        idle.size() < rows.size()
            && rows.stream()
                .filter(row -> !idle.contains(row))
                .allMatch(
                    row ->
                        activity(tables, row, rule).stalled().stream()
                            .anyMatch(spell -> spell.startMs() <= ageMs && ageMs < spell.endMs()));
    Action action = isStalled ? Action.NOTIFY : rule.actionOn(attempt.traits());
    int gpus = Observation.gpuCount(attempt, rows);
    long restMs = attempt.untilMs(clocks.wallMs()) - attempt.startMs() - ageMs;
    return new Replay.Hit(
        rule.name(),
        attempt.cluster(),
        attempt.label(),
        attempt.number(),
        attempt.name(),
        attempt.userName(),
        gpus,
        Units.toSecond(attempt.startMs() + ageMs),
        action.word(),
        action == Action.NOTIFY ? 0 : attempt.cards(rows) * Math.max(0, restMs) / 1e3,
        busyAgainMs == Long.MAX_VALUE ? null : Units.toSecond(busyAgainMs),
        laterBusyUs / 1e6,
        attempt.isImported());
  }

  /** Most GPUs' totals show that they have had too little idle time, and no sample need be read. */
  private static boolean mayHaveSpell(AllocationRow row, Rule rule) {
    return row.summed().measuredMs() - row.summed().busyUs() / 1e3
        >= 0.9 * rule.windowMs() * (1 - rule.belowPct() / 100);
  }

  private GpuActivity activity(Tables tables, AllocationRow row, Rule rule) {
    return GpuActivity.of(
        samples(tables, row, 0), row, rule, SecondSignals.of(tables, row, rule), source.get());
  }

  private static List<Sample> samples(Tables tables, AllocationRow row, long fromMs) {
    return tables.held().list(row, fromMs, row.endMs());
  }

  private static @Nullable Double peakMemoryPct(List<AllocationRow> rows) {
    Usage sum = rows.stream().map(AllocationRow::summed).reduce(Usage.NONE, Usage::plus);
    Long peak = sum.memoryPeakBytes();
    Long total = sum.peak(Metric.MEMORY_TOTAL_BYTES);
    return peak == null || total == null ? null : 100.0 * peak / total;
  }
}
