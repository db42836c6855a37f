package org.gpuacct.server.ingest;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.store.AllocationTable;
import org.gpuacct.server.store.GpuSpan;
import org.gpuacct.server.store.StallTable;
import org.gpuacct.server.store.Tables;

/** Finds the stalls that new samples are part of. No order of the samples changes the result. */
record StallDetector(Tables tables, AdviceSettings settings) {
  /** Takes each GPU's samples that are stored by now, in order of time. */
  void find(Map<Long, List<Sample>> fresh) {
    List<GpuSpan> suspects = new ArrayList<>();
    fresh.forEach(
        (gpuId, samples) -> {
          List<TimeRange> spells = spells(samples);
          if (!spells.isEmpty()) {
            suspects.add(
                new GpuSpan(
                    gpuId,
                    spells.getFirst().startMs() - settings.stallMs(),
                    spells.getLast().endMs() + settings.stallMs()));
          }
        });
    Map<Long, List<Sample>> around = new LinkedHashMap<>();
    tables
        .chunks()
        .readAll(
            suspects,
            (samples, place) ->
                around
                    .computeIfAbsent(suspects.get(place).gpuId(), _ -> new ArrayList<>())
                    .addAll(samples));
    List<GpuSpan> stalls = new ArrayList<>();
    around.forEach(
        (gpuId, samples) -> {
          samples.sort(Comparator.comparingLong(Sample::startMs));
          spells(samples).stream()
              .filter(spell -> spell.lengthMs() >= settings.stallMs())
              .forEach(stall -> stalls.add(new GpuSpan(gpuId, stall.startMs(), stall.endMs())));
        });
    tables.stalls().add(stalls);
    List<AllocationTable.Total> holders = tables.allocations().onGpus(stalls);
    tables
        .stalls()
        .recount(
            holders.stream()
                .map(
                    one ->
                        new StallTable.Holder(
                            one.id(),
                            one.gpuId(),
                            one.amendments().held(one.fromMs(), one.endMs()),
                            one.sum().usage().stalledMs()))
                .toList());
    tables
        .rollups()
        .dropOf(holders.stream().map(AllocationTable.Total::attemptId).distinct().toList());
  }

  /** Without a power limit, a sample could only be judged by all the others of its job. */
  private List<TimeRange> spells(List<Sample> samples) {
    return TimeRange.stalled(
        samples.stream().filter(sample -> sample.has(Metric.POWER_LIMIT_MILLIWATTS)).toList(),
        settings.stallPowerPct());
  }
}
