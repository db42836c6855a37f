package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Works out the part of an attempt that lies inside a period. */
record AttemptInPeriod(Tables tables, long sinceMs, long untilMs, long nowMs) {
  /** Of a longer part, the quarter hours are read: a week of 512 GPUs' samples takes 10 s. */
  private static final long LONGEST_RAW_MS = 6 * 3_600_000;

  /** What an attempt did on one model of GPU, which is unknown for those that no node told of. */
  record Part(
      @Nullable String node,
      @Nullable String model,
      boolean isSimulated,
      long heldMs,
      Usage usage) {}

  static AttemptInPeriod of(Tables tables, AttemptFilter period, long nowMs) {
    return new AttemptInPeriod(
        tables, requireNonNull(period.sinceMs()), requireNonNull(period.untilMs()), nowMs);
  }

  /** One for each allocation that is wanted, and was held in the period. */
  List<Part> parts(
      AttemptRow attempt, List<AllocationRow> rows, Predicate<@Nullable String> isWanted) {
    List<Part> parts = new ArrayList<>();
    for (AllocationRow row : rows) {
      long untilHeldMs = Math.min(untilMs, row.heldUntilMs(nowMs));
      if (inside(row.startMs(), untilHeldMs) > 0 && isWanted.test(row.model())) {
        Summary part =
            Summary.of(
                row.share(),
                row.amendments().heldMs(Math.max(sinceMs, row.startMs()), untilHeldMs),
                row.withSuspended(usageInside(row), sinceMs, untilMs, nowMs));
        parts.add(
            new Part(
                row.isRecorded() ? null : row.node(),
                row.model(),
                row.isSimulated(),
                part.heldMs(),
                part.usage()));
      }
    }
    long insideMs = inside(attempt.startMs(), attempt.untilMs(nowMs));
    long unseenMs = Usage.weighted(insideMs, attempt.meanUnseenGpus(rows));
    if (unseenMs > 0 && isWanted.test(null)) {
      parts.add(new Part(null, null, false, unseenMs, attempt.unseenUsage(rows, insideMs, nowMs)));
    }
    return parts;
  }

  /**
   * With short names. What no node told of is divided evenly among those of its nodes that told
   * nothing.
   */
  List<Part> onNodes(AttemptRow attempt, List<AllocationRow> rows, List<Part> parts) {
    List<Part> placed = new ArrayList<>();
    for (Part part : parts) {
      List<String> nodes =
          part.node() == null
              ? silentNodes(tables, attempt, rows)
              : List.of(PastJob.shortName(part.node()));
      if (nodes.isEmpty()) {
        placed.add(part);
      }
      for (int i = 0; i < nodes.size(); i++) {
        placed.add(
            new Part(
                nodes.get(i),
                part.model(),
                part.isSimulated(),
                (part.heldMs() + i) / nodes.size(),
                part.usage().weighted(1.0 / nodes.size())));
      }
    }
    return placed;
  }

  static List<String> silentNodes(Tables tables, AttemptRow attempt, List<AllocationRow> rows) {
    List<String> all = tables.placements().shortNames(attempt.id());
    List<String> silent =
        all.stream()
            .filter(
                node -> rows.stream().noneMatch(row -> PastJob.shortName(row.node()).equals(node)))
            .toList();
    return silent.isEmpty() ? all : silent;
  }

  /** The sum of an attempt's parts, with its GPU time by the scheduler's own records. */
  GroupSum sum(AttemptRow attempt, List<AllocationRow> rows, List<Part> parts) {
    if (parts.isEmpty()) {
      return GroupSum.NONE;
    }
    Usage usage = parts.stream().map(Part::usage).reduce(Usage.NONE, Usage::plus);
    Long startMs = attempt.schedulerStartMs();
    return new GroupSum(
        1,
        parts.stream().mapToLong(Part::heldMs).sum(),
        usage,
        startMs == null ? 0 : schedulerMs(attempt, rows, startMs),
        startMs == null ? 0 : usage.measuredMs());
  }

  /** What the scheduler counts before the nodes' start or after their end goes with that. */
  private long schedulerMs(AttemptRow attempt, List<AllocationRow> rows, long startMs) {
    long ownEndMs = attempt.untilMs(nowMs);
    // A running job's newest sample is on its way, and no gap.
    long latestMs = rows.stream().mapToLong(row -> row.heldUntilMs(nowMs)).max().orElse(ownEndMs);
    long endMs = requireNonNullElse(attempt.schedulerEndMs(), latestMs);
    long fromMs = attempt.startMs() >= sinceMs ? startMs : Math.max(startMs, sinceMs);
    long toMs = ownEndMs <= untilMs ? endMs : Math.min(endMs, untilMs);
    long spanMs = Math.max(0, toMs - fromMs);
    double awayMs =
        attempt.returnedGpuMs() > 0
            ? 0
            : rows.stream()
                .mapToDouble(row -> row.share() * (spanMs - row.amendments().heldMs(fromMs, toMs)))
                .sum();
    return Math.round(attempt.cards(rows) * spanMs - awayMs);
  }

  /** Only an allocation that crosses an edge needs its samples read. */
  Usage usageInside(AllocationRow row) {
    if (row.isRecorded()) {
      return Usage.of(row.evenly(sinceMs, untilMs));
    }
    if (row.startMs() >= sinceMs && row.summedUntilMs() <= untilMs) {
      return row.summed();
    }
    List<Usage> parts = new ArrayList<>();
    long fromMs = Math.max(sinceMs, row.fromMs());
    long toMs = Math.min(untilMs, row.endMs());
    Consumer<List<Sample>> reader = samples -> parts.add(Usage.of(samples));
    if (Math.min(toMs, row.summedUntilMs()) - fromMs > LONGEST_RAW_MS
        || fromMs < tables.chunks().expiredMs()) {
      tables.held().readQuarterHours(row, fromMs, toMs, reader);
    } else {
      tables.held().readMainMetrics(row, fromMs, toMs, reader);
    }
    return parts.stream()
        .reduce(Usage.NONE, Usage::plus)
        .withStalled(
            row.summed().stalledMs() == 0
                ? 0
                : tables
                    .stalls()
                    .msInside(
                        row.gpuId(),
                        row.amendments().held(Math.max(fromMs, row.cardFromMs()), toMs)));
  }

  private long inside(long startMs, long endMs) {
    return Math.max(0, Math.min(endMs, untilMs) - Math.max(startMs, sinceMs));
  }
}
