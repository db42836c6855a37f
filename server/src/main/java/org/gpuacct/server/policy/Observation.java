package org.gpuacct.server.policy;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Usage;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/**
 * What a running attempt's GPUs have been doing up to now, in its ages. A GPU whose latest sample
 * is not fresh is neither idle nor stalled.
 *
 * @param idle the spell that lasts on as many GPUs as the rule asks for; null if none does
 * @param idleGpus how many have been idle for all of it
 * @param stall the one in which some GPUs spin and the rest are idle
 * @param ageMs now, which is later than the latest sample
 * @param isWhole whether every GPU has a fresh sample
 * @param isCurrent whether no sample of an idle GPU is overdue
 * @param memoryPct on the fullest GPU; null if any is unknown
 * @param signals the signals that bear the utilization out on every idle GPU
 */
record Observation(
    @Nullable TimeRange idle,
    int idleGpus,
    int gpus,
    @Nullable TimeRange stall,
    long ageMs,
    boolean isWhole,
    boolean isCurrent,
    @Nullable Double memoryPct,
    List<String> signals,
    List<SignalConflict> doubts) {
  private static final long FIRST_LOOK_BACK_MS = 60_000;

  /** A clock's error is known only to within the time that a shipment takes. */
  private static final long CLOCK_SLACK_MS = 5_000;

  private record Gpu(
      @Nullable TimeRange idle,
      @Nullable TimeRange stall,
      long ageMs,
      boolean isCurrent,
      @Nullable Double memoryPct,
      List<String> signals,
      Optional<SignalConflict> doubt) {}

  /** A node's backlog may yet show a long spell. */
  boolean mayBeIdle() {
    return idle != null || !isWhole;
  }

  /** Also those that no node has told of, which can never be idle. */
  static int gpuCount(AttemptRow attempt, List<AllocationRow> rows) {
    return rows.size() + attempt.unseenGpus(rows);
  }

  static Observation of(
      Tables tables,
      AttemptRow attempt,
      List<AllocationRow> rows,
      Rule rule,
      PolicySettings settings,
      long nowMs) {
    List<AllocationRow> held =
        rows.stream().filter(row -> row.endMs() == AllocationRow.OPEN).toList();
    int count = gpuCount(attempt, rows) - (rows.size() - held.size());
    List<Gpu> gpus =
        held.stream().flatMap(row -> read(tables, row, rule, settings, nowMs).stream()).toList();
    List<TimeRange> idle =
        gpus.stream()
            .flatMap(gpu -> Stream.ofNullable(gpu.idle()))
            .filter(spell -> GpuActivity.counts(spell, rule))
            .sorted(Comparator.comparingLong(TimeRange::startMs))
            .toList();
    List<TimeRange> still =
        gpus.stream()
            .flatMap(gpu -> Stream.ofNullable(gpu.stall() != null ? gpu.stall() : gpu.idle()))
            .toList();
    List<Double> memory = gpus.stream().flatMap(gpu -> Stream.ofNullable(gpu.memoryPct())).toList();
    int needed = rule.idleGpus().of(count);
    TimeRange common = idle.size() < needed ? null : shared(idle.subList(0, needed));
    return new Observation(
        common,
        (int)
            idle.stream()
                .filter(spell -> common == null || spell.startMs() <= common.startMs())
                .count(),
        count,
        still.size() == count && gpus.stream().anyMatch(gpu -> gpu.stall() != null)
            ? shared(still)
            : null,
        gpus.stream().mapToLong(Gpu::ageMs).max().orElse(0),
        gpus.size() == count,
        gpus.stream().allMatch(gpu -> gpu.idle() == null || gpu.isCurrent()),
        memory.isEmpty() || memory.size() < count ? null : Collections.max(memory),
        gpus.stream()
            .filter(gpu -> gpu.idle() != null)
            .map(Gpu::signals)
            .reduce((some, others) -> some.stream().filter(others::contains).toList())
            .orElse(List.of()),
        gpus.stream().flatMap(gpu -> gpu.doubt().stream()).toList());
  }

  private static TimeRange shared(List<TimeRange> spells) {
    return new TimeRange(
        spells.stream().mapToLong(TimeRange::startMs).max().orElseThrow(),
        spells.stream().mapToLong(TimeRange::endMs).min().orElseThrow());
  }

  /** Looks back only as far as the present spell reaches, which for a busy GPU is nowhere. */
  private static Optional<Gpu> read(
      Tables tables, AllocationRow row, Rule rule, PolicySettings settings, long nowMs) {
    Long gpuId = row.gpuId();
    if (gpuId == null) {
      return Optional.empty();
    }
    NodeTable.Node node = tables.nodes().ofGpu(gpuId);
    long latestMs = tables.gpus().sampled(List.of(gpuId)).getFirst().latestMs();
    long lagMs = node.clockMs(nowMs) - latestMs;
    if (lagMs > node.staleAfterMs() || lagMs < -CLOCK_SLACK_MS || latestMs <= row.fromMs()) {
      return Optional.empty();
    }
    SecondSignals signals = SecondSignals.of(tables, row, rule);
    for (long backMs = FIRST_LOOK_BACK_MS; ; backMs *= 8) {
      long fromMs = Math.max(row.fromMs(), latestMs - backMs);
      List<Sample> samples = tables.held().list(row, fromMs, latestMs);
      GpuActivity activity = GpuActivity.of(samples, row, rule, signals, settings);
      TimeRange idle = lasting(activity.idle(), latestMs - row.startMs());
      TimeRange stall = lasting(activity.stalled(), latestMs - row.startMs());
      TimeRange readsIdle = lasting(TimeRange.idle(samples, rule.belowPct()), latestMs);
      boolean goesFurtherBack =
          readsIdle != null
              ? readsIdle.startMs() <= fromMs
              : stall != null && stall.startMs() <= fromMs - row.startMs();
      if (!goesFurtherBack || fromMs == row.fromMs()) {
        Usage last = Usage.of(Sample.within(samples, latestMs - node.staleAfterMs(), latestMs));
        Long used = last.memoryPeakBytes();
        Long total = last.peak(Metric.MEMORY_TOTAL_BYTES);
        return Optional.of(
            new Gpu(
                idle,
                stall,
                Math.max(latestMs, node.clockMs(nowMs)) - row.startMs(),
                lagMs < Math.max(node.intervalMs(), CLOCK_SLACK_MS),
                used == null || total == null ? null : 100.0 * used / total,
                samples.stream()
                    .map(sample -> signals.present(sample, row))
                    .max(Comparator.comparingInt(List::size))
                    .orElse(List.of()),
                readsIdle == null
                    ? Optional.empty()
                    : SignalConflict.in(readsIdle, samples, signals, rule, node, row)));
      }
    }
  }

  private static @Nullable TimeRange lasting(List<TimeRange> spells, long untilMs) {
    return spells.isEmpty() || spells.getLast().endMs() < untilMs ? null : spells.getLast();
  }
}
