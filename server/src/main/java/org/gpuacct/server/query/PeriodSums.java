package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.report.Group;
import org.gpuacct.core.report.Summary;
import org.gpuacct.core.report.Units;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** The usage inside a period, by group. What crosses the period's edge counts by its part. */
final class PeriodSums {
  private static final int MAX_GROUPS = 500_000;

  /** Of a longer part, the quarter hours are read: a week of 512 GPUs' samples takes 10 s. */
  private static final long LONGEST_RAW_MS = 6 * 3_600_000;

  /** One group's. */
  static final class Sum {
    int jobs;
    long heldMs;
    long importedMs;
    Usage usage = Usage.NONE;
    private long lastAttemptId = -1;

    private void add(AttemptRow attempt, long ms, Usage more) {
      jobs += attempt.id() == lastAttemptId ? 0 : 1;
      lastAttemptId = attempt.id();
      heldMs += ms;
      importedMs += attempt.isImported() ? ms : 0;
      usage = usage.plus(more);
    }
  }

  /** What to divide by, and the part of a GPU model's name to keep to, if any. */
  record Division(Set<Group.By> by, @Nullable String model) {}

  final Map<Group, Sum> groups = new LinkedHashMap<>();
  final Sum total = new Sum();
  boolean simulated;

  /** The GPU time by the scheduler's own records, and the measured time of the same jobs. */
  long schedulerMs;

  long schedulerMeasuredMs;

  private final Tables tables;
  private final Division division;
  private final long sinceMs;
  private final long untilMs;
  private final long nowMs;

  PeriodSums(Tables tables, AttemptFilter filter, Division division, long nowMs) {
    this.tables = tables;
    this.division = division;
    this.sinceMs = requireNonNull(filter.sinceMs());
    this.untilMs = requireNonNull(filter.untilMs());
    this.nowMs = nowMs;
    tables.attempts().forEach(filter, this::add);
  }

  private void add(AttemptRow attempt, List<AllocationRow> rows) {
    long measuredBeforeMs = total.usage.measuredMs();
    for (AllocationRow row : rows) {
      long heldMs = inside(row.startMs(), Jobs.heldUntilMs(row, nowMs));
      if (heldMs > 0 && isWanted(row.model())) {
        Summary part = Summary.of(row.share(), heldMs, usageInside(row));
        add(attempt, row.model(), part.heldMs(), part.usage());
        simulated |= row.uuid() != null && row.uuid().startsWith(Gpu.SIMULATED_UUID_PREFIX);
      }
    }
    long endMs = requireNonNullElse(attempt.endMs(), nowMs);
    long unseenMs = attempt.unseenGpus(rows) * inside(attempt.startMs(), endMs);
    if (unseenMs > 0 && isWanted(null)) {
      add(attempt, null, unseenMs, Usage.NONE);
    }
    if (attempt.schedulerStartMs() != null && division.model() == null) {
      // A running job's newest sample is on its way, and no gap.
      long latestMs =
          rows.stream().mapToLong(row -> Jobs.heldUntilMs(row, nowMs)).max().orElse(endMs);
      schedulerMs +=
          Math.round(
              attempt.cards(rows)
                  * inside(
                      attempt.schedulerStartMs(),
                      requireNonNullElse(attempt.schedulerEndMs(), latestMs)));
      schedulerMeasuredMs += total.usage.measuredMs() - measuredBeforeMs;
    }
  }

  private void add(AttemptRow attempt, @Nullable String model, long heldMs, Usage usage) {
    groups.computeIfAbsent(group(attempt, model), _ -> new Sum()).add(attempt, heldMs, usage);
    total.add(attempt, heldMs, usage);
    if (groups.size() > MAX_GROUPS) {
      throw new Refusal(
          Refusal.BAD_REQUEST,
          "that report would have more than " + MAX_GROUPS + " rows; choose a shorter period");
    }
  }

  private Group group(AttemptRow attempt, @Nullable String model) {
    Set<Group.By> by = division.by();
    boolean byJob = by.contains(Group.By.JOB);
    return new Group(
        byJob || by.contains(Group.By.CLUSTER) ? attempt.cluster() : null,
        byJob || by.contains(Group.By.ACCOUNT) ? attempt.account() : null,
        byJob || by.contains(Group.By.USER) ? attempt.userName() : null,
        byJob ? attempt.label() : null,
        byJob ? Integer.valueOf(attempt.number()) : null,
        byJob ? attempt.name() : null,
        byJob ? attempt.state().word() : null,
        byJob ? Units.toSecond(attempt.startMs()) : null,
        byJob || by.contains(Group.By.PARTITION) ? attempt.partitionName() : null,
        by.contains(Group.By.MODEL) ? model : null,
        byJob ? Long.valueOf(attempt.id()) : null);
  }

  private boolean isWanted(@Nullable String model) {
    return division.model() == null
        || (model != null
            && model.toLowerCase(Locale.ROOT).contains(division.model().toLowerCase(Locale.ROOT)));
  }

  /** Only an allocation that crosses an edge needs its samples read. */
  private Usage usageInside(AllocationRow row) {
    if (row.isRecorded()) {
      return Usage.of(row.evenly(sinceMs, untilMs));
    }
    if (row.gpuId() == null || (row.startMs() >= sinceMs && row.summedUntilMs() <= untilMs)) {
      return row.usage();
    }
    List<Usage> parts = new ArrayList<>();
    long fromMs = Math.max(sinceMs, row.fromMs());
    long toMs = Math.min(untilMs, row.endMs());
    Consumer<List<Sample>> reader = samples -> parts.add(Usage.of(samples));
    if (Math.min(toMs, row.summedUntilMs()) - fromMs > LONGEST_RAW_MS
        || fromMs < tables.chunks().expiredMs()) {
      tables.chunks().readCoarsely(row.gpuId(), fromMs, toMs, reader);
    } else {
      tables.chunks().read(row.gpuId(), fromMs, toMs, reader);
    }
    return parts.stream().reduce(Usage.NONE, Usage::plus);
  }

  private long inside(long startMs, long endMs) {
    return Math.max(0, Math.min(endMs, untilMs) - Math.max(startMs, sinceMs));
  }
}
