package org.gpuacct.server.ingest;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.server.store.Tables;

/** Learns what each card draws while it is free, which the policy holds a job's power against. */
final class IdlePowerLearner {
  /** Old drivers count their own reserve as used. */
  private static final long EMPTY_BYTES = 1L << 30;

  /** After a job, the clocks stay up for a while. */
  private static final long SETTLING_MS = 60_000;

  private static final double CHANGE_WORTH_STORING = 0.1;

  private final Map<Long, Double> storedWatts = new ConcurrentHashMap<>();

  void learn(Tables tables, long gpuId, Sample latest) {
    Double watts = latest.ownWatts();
    Double stored = storedWatts.get(gpuId);
    if (watts != null
        && watts > 0
        && latest.measuredMs() > 0
        && latest.usedPermille() == 0
        && latest.getOrZero(Metric.MEMORY_USED_BYTES) < EMPTY_BYTES
        && (stored == null || Math.abs(watts - stored) > CHANGE_WORTH_STORING * stored)
        && tables
            .allocations()
            .overlapping(List.of(gpuId), latest.startMs() - SETTLING_MS, latest.endMs())
            .isEmpty()) {
      tables.nodes().setFreeWatts(gpuId, watts);
      storedWatts.put(gpuId, watts);
    }
  }
}
