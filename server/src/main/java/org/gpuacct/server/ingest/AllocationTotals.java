package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AllocationTable;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** Keeps each allocation's total equal to the sum of the stored samples inside it. */
final class AllocationTotals {
  /**
   * A node that was down runs its Epilog when it returns. The job did not hold its GPUs meanwhile.
   */
  private static final long LONGEST_CLEAN_UP_MS = 5 * 60_000;

  private final Tables tables;

  AllocationTotals(Tables tables) {
    this.tables = tables;
  }

  /** A GPU, or the part of one of those who share it. */
  record Lane(Gpu gpu, int number) {}

  /** Returns them by their GPUs' ids, in order of time. */
  Map<Long, List<Sample>> addSamples(long nodeId, Map<Lane, List<Sample>> lanes) {
    Map<Long, List<Sample>> byGpu = new LinkedHashMap<>();
    lanes.forEach(
        (lane, samples) -> {
          Long totalBytes = samples.getLast().get(Metric.MEMORY_TOTAL_BYTES);
          long gpuId = tables.nodes().sampledGpuId(nodeId, lane.gpu(), lane.number(), totalBytes);
          byGpu.computeIfAbsent(gpuId, _ -> new ArrayList<>()).addAll(samples);
        });
    long fromMs = Long.MAX_VALUE;
    long toMs = Long.MIN_VALUE;
    for (Map.Entry<Long, List<Sample>> gpu : byGpu.entrySet()) {
      List<Sample> samples = gpu.getValue();
      samples.sort(Comparator.comparingLong(Sample::startMs));
      tables.chunks().append(gpu.getKey(), samples);
      fromMs = Math.min(fromMs, samples.getFirst().startMs());
      toMs = Math.max(toMs, samples.getLast().endMs());
    }
    for (AllocationTable.Total total :
        tables.allocations().overlapping(List.copyOf(byGpu.keySet()), fromMs, toMs)) {
      add(
          total,
          total
              .amendments()
              .kept(requireNonNull(byGpu.get(total.gpuId())), total.fromMs(), total.endMs()));
    }
    return byGpu;
  }

  private void add(AllocationTable.Total total, List<Sample> samples) {
    if (!samples.isEmpty()) {
      tables.allocations().setSum(total.id(), total.sum().plus(samples));
      if (total.endMs() != AllocationRow.OPEN) {
        tables.rollups().dropOf(total.attemptId());
      }
    }
  }

  /** It belongs to the run that it was taken in. */
  void addHostSample(HostSample sample) {
    runOn(sample.key(), sample.node(), sample.endMs())
        .ifPresent(attempt -> tables.hosts().add(attempt.id(), sample));
  }

  void addMark(Batch.Mark mark) {
    Phase phase = mark.phase();
    runOn(phase.key(), mark.node(), phase.startMs() + 1)
        .ifPresent(
            attempt ->
                tables
                    .phases()
                    .put(attempt.id(), Phase.mark(phase.key(), phase.name(), phase.startMs())));
  }

  /** Where runs are not counted, it is the latest one that had begun on that node. */
  private Optional<AttemptRow> runOn(AttemptKey key, String node, long beforeMs) {
    return tables.attempts().withRawId(key.cluster(), key.rawId()).reversed().stream()
        .filter(attempt -> attempt.key().agreesWith(key))
        .filter(attempt -> tables.allocations().beganOn(attempt.id(), node, beforeMs))
        .findFirst();
  }

  /** Merges a node's word with what is stored. No order of the messages changes the result. */
  void addAllocation(AttemptRow attempt, Allocation told, long nodeId) {
    AllocationTable table = tables.allocations();
    AllocationRow before =
        table
            .find(attempt.id(), told.node(), told.slot())
            .orElseGet(() -> table.insert(attempt.id(), told));
    int newer = Integer.compare(told.amendments().revision(), before.amendments().revision());
    if (newer > 0) {
      table.setAmendments(before.id(), told.amendments());
    }
    if (told.gpu() != null && (newer > 0 || (newer == 0 && before.gpuId() == null))) {
      long gpuId = tables.nodes().gpuId(nodeId, told.gpu(), told.portion().lane());
      table.setGpu(before.id(), gpuId, told.gpu().index(), told);
      if (before.gpuId() == null) {
        tables.pauses().anchor(attempt.id(), tables.nodes().ofGpu(gpuId).heardMs());
      }
    } else if (newer > 0) {
      table.setGpu(before.id(), null, null, told);
    }
    boolean betterEnd =
        told.endMs() != null
            && (before.nodeEndMs() == null
                || (told.endObserved() == before.endObserved()
                    ? told.endMs() < before.nodeEndMs()
                    : told.endObserved()));
    // A hook's time is later than the scheduler's start, which stands in where the hook was missed.
    table.setNodeTimes(
        before.id(),
        Math.max(before.startMs(), told.startMs()),
        betterEnd ? told.endMs() : before.nodeEndMs(),
        betterEnd ? told.endObserved() : before.endObserved());
    update(attempt, before, table.find(attempt.id(), told.node(), told.slot()).orElseThrow());
  }

  /** Ends the allocations that their nodes have not, now that the scheduler has given an end. */
  void applySchedulerEnd(AttemptRow attempt) {
    tables.allocations().of(attempt.id()).forEach(row -> update(attempt, row, row));
  }

  private void update(AttemptRow attempt, AllocationRow before, AllocationRow row) {
    long endMs = Math.max(row.startMs(), endMs(attempt, row));
    tables.allocations().setEnd(row.id(), endMs);
    tables.stalls().recount(row.id(), row.gpuId(), row.amendments().held(row.cardFromMs(), endMs));
    boolean sameSamples =
        Objects.equals(before.gpuId(), row.gpuId())
            && before.startMs() == row.startMs()
            && before.amendments().equals(row.amendments())
            && endMs >= before.summedUntilMs()
            && endMs <= before.endMs();
    // Once its samples may be gone, the total is all that is left of them.
    if (!sameSamples
        && (row.gpuId() != null || row.amendments().revision() > 0)
        && !(tables.chunks().mayHaveExpired(attempt, row) && before.summed().measuredMs() > 0)) {
      AtomicReference<RunningSum> sum = new AtomicReference<>(RunningSum.from(row.startMs()));
      tables
          .held()
          .read(
              tables.allocations().find(row.attemptId(), row.node(), row.slot()).orElseThrow(),
              row.startMs(),
              endMs,
              samples -> sum.updateAndGet(part -> part.plus(samples)));
      tables.allocations().setSum(row.id(), requireNonNull(sum.get()));
    }
  }

  private static long endMs(AttemptRow attempt, AllocationRow row) {
    long schedulerMs = requireNonNullElse(attempt.schedulerEndMs(), AllocationRow.OPEN);
    if (row.nodeEndMs() == null) {
      return schedulerMs;
    }
    boolean schedulerGuessed = attempt.schedulerState() == JobState.ENDED;
    // The node's clock may be ahead of the scheduler's, by as much as their starts differ.
    long aheadMs =
        Math.max(0, row.startMs() - requireNonNullElse(attempt.schedulerStartMs(), row.startMs()));
    boolean hookCounts =
        row.endObserved()
            && (!attempt.schedulerIsFirm()
                || row.nodeEndMs() - aheadMs - LONGEST_CLEAN_UP_MS <= schedulerMs);
    return schedulerGuessed || hookCounts
        ? row.nodeEndMs()
        : Math.min(row.nodeEndMs(), schedulerMs);
  }
}
