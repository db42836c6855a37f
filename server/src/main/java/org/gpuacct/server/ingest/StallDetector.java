package org.gpuacct.server.ingest;

import java.util.List;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.store.AllocationTable;
import org.gpuacct.server.store.Tables;

/** Finds the stalls that new samples are part of. No order of the samples changes the result. */
record StallDetector(Tables tables, AdviceSettings settings) {
  /** Takes samples that are stored by now, in order of time. */
  void find(long gpuId, List<Sample> fresh) {
    List<TimeRange> suspects = spells(fresh);
    if (suspects.isEmpty()) {
      return;
    }
    long fromMs = suspects.getFirst().startMs() - settings.stallMs();
    long toMs = suspects.getLast().endMs() + settings.stallMs();
    for (TimeRange stall : spells(tables.chunks().list(gpuId, fromMs, toMs))) {
      if (stall.lengthMs() >= settings.stallMs()) {
        tables.stalls().add(gpuId, stall);
        for (AllocationTable.Total holder :
            tables.allocations().overlapping(List.of(gpuId), stall.startMs(), stall.endMs())) {
          tables
              .stalls()
              .recount(
                  holder.id(), gpuId, holder.amendments().held(holder.fromMs(), holder.endMs()));
          tables.rollups().dropOf(holder.attemptId());
        }
      }
    }
  }

  /** Without a power limit, a sample could only be judged by all the others of its job. */
  private List<TimeRange> spells(List<Sample> samples) {
    return TimeRange.stalled(
        samples.stream().filter(sample -> sample.has(Metric.POWER_LIMIT_MILLIWATTS)).toList(),
        settings.stallPowerPct());
  }
}
