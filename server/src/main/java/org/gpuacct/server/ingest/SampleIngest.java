package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Sample;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AllocationTable;
import org.gpuacct.server.store.GpuTable;
import org.gpuacct.server.store.Tables;

/** Stores new samples, and adds them to the totals of the allocations that they lie in. */
final class SampleIngest {
  private final Tables tables;
  private final AdviceSettings advice;
  private final Map<Long, List<Sample>> byGpu = new LinkedHashMap<>();
  private final Map<Long, AllocationTable.NodeSpan> byNode = new LinkedHashMap<>();
  private final Set<GpuTable.Known> gpus = new LinkedHashSet<>();

  SampleIngest(Tables tables, AdviceSettings advice) {
    this.tables = tables;
    this.advice = advice;
  }

  void add(long nodeId, GpuTable.Known gpu, List<Sample> samples) {
    gpus.add(gpu);
    byGpu.computeIfAbsent(gpu.id(), _ -> new ArrayList<>()).addAll(samples);
    for (Sample sample : samples) {
      byNode.merge(
          nodeId,
          new AllocationTable.NodeSpan(
              nodeId, sample.startMs() - IdlePower.SETTLING_MS, sample.endMs()),
          (one, other) ->
              new AllocationTable.NodeSpan(
                  nodeId,
                  Math.min(one.startMs(), other.startMs()),
                  Math.max(one.endMs(), other.endMs())));
    }
  }

  void save() {
    byGpu.values().forEach(samples -> samples.sort(Comparator.comparingLong(Sample::startMs)));
    tables.chunks().append(byGpu);
    List<AllocationTable.Total> holders =
        tables.allocations().onNodes(List.copyOf(byNode.values()));
    Map<Long, RunningSum> sums = new LinkedHashMap<>();
    Set<Long> endedAttempts = new LinkedHashSet<>();
    for (AllocationTable.Total total : holders) {
      List<Sample> samples =
          total
              .amendments()
              .kept(byGpu.getOrDefault(total.gpuId(), List.of()), total.fromMs(), total.endMs());
      if (!samples.isEmpty()) {
        sums.put(total.id(), total.sum().plus(samples));
        if (total.endMs() != AllocationRow.OPEN) {
          endedAttempts.add(total.attemptId());
        }
      }
    }
    tables.allocations().setSums(sums);
    tables.rollups().dropOf(List.copyOf(endedAttempts));
    new StallDetector(tables, advice).find(byGpu);
    learnIdlePower(holders.stream().collect(Collectors.groupingBy(AllocationTable.Total::gpuId)));
  }

  private void learnIdlePower(Map<Long, List<AllocationTable.Total>> holders) {
    Map<Long, Double> watts = new LinkedHashMap<>();
    for (GpuTable.Known gpu : gpus) {
      IdlePower.news(
              gpu,
              requireNonNull(byGpu.get(gpu.id())).getLast(),
              holders.getOrDefault(gpu.id(), List.of()))
          .ifPresent(free -> watts.put(gpu.id(), free));
    }
    tables.gpus().setFreeWatts(watts);
  }
}
