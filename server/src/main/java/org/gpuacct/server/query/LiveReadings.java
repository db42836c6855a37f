package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Live;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** What GPUs are doing now, by their latest samples. */
record LiveReadings(Tables tables, long nowMs) {
  private static final long STEP_MS = 10_000;
  private static final int STEPS = 30;

  /** Null for an allocation that has ended. */
  @Nullable Live of(AllocationRow row) {
    if (row.endMs() != AllocationRow.OPEN || row.amendments().isAway()) {
      return null;
    }
    Long gpuId = row.gpuId();
    return gpuId == null
        ? Live.UNKNOWN
        : of(
            tables.nodes().ofGpu(gpuId),
            gpuId,
            row.amendments().held(row.cardFromMs(), row.endMs()).getLast().startMs(),
            row.idleMs(),
            STEPS);
  }

  /** Looks back so many steps, and not before a time. */
  Live of(NodeTable.Node node, long gpuId, long fromMs, long idleMs, int steps) {
    long latestMs = tables.chunks().latestMs(gpuId);
    if (latestMs == 0) {
      return Live.UNKNOWN;
    }
    long ageMs = Math.max(0, node.clockMs(nowMs) - latestMs);
    boolean isStale = ageMs > node.staleAfterMs();
    long untilMs = isStale ? node.clockMs(nowMs) : latestMs;
    List<Sample> samples =
        tables
            .chunks()
            .list(
                gpuId,
                Math.max(fromMs, untilMs - Math.max(steps * STEP_MS, node.intervalMs())),
                untilMs);
    List<@Nullable Double> recent = new ArrayList<>();
    for (long stepMs = untilMs - steps * STEP_MS; stepMs < untilMs; stepMs += STEP_MS) {
      Double pct = Usage.of(Sample.within(samples, stepMs, stepMs + STEP_MS)).utilizationPct();
      recent.add(Rounding.tenths(pct));
    }
    return isStale
        ? Live.stale(ageMs / 1e3, recent)
        : Live.of(
            Usage.of(Sample.within(samples, latestMs - node.intervalMs(), latestMs)),
            ageMs / 1e3,
            idleMs,
            recent);
  }
}
