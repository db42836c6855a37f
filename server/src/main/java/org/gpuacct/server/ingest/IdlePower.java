package org.gpuacct.server.ingest;

import java.util.List;
import java.util.Optional;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.server.store.AllocationTable;
import org.gpuacct.server.store.GpuTable;

/** What a card draws while it is free, which the policy holds a job's power against. */
final class IdlePower {
  /** After a job, the clocks stay up for a while. */
  static final long SETTLING_MS = 60_000;

  /** Old drivers count their own reserve as used. */
  private static final long EMPTY_BYTES = 1L << 30;

  private static final double CHANGE_WORTH_STORING = 0.1;

  private IdlePower() {}

  /**
   * The watts, where a GPU's latest sample shows them and they are not stored yet. Takes its recent
   * holders.
   */
  static Optional<Double> news(
      GpuTable.Known gpu, Sample latest, List<AllocationTable.Total> holders) {
    boolean isFree =
        latest.measuredMs() > 0
            && latest.usedPermille() == 0
            && latest.getOrZero(Metric.MEMORY_USED_BYTES) < EMPTY_BYTES
            && holders.stream()
                .allMatch(holder -> holder.endMs() <= latest.startMs() - SETTLING_MS);
    Long stored = gpu.freeMilliwatts();
    return Optional.ofNullable(latest.ownWatts())
        .filter(
            watts ->
                isFree
                    && watts > 0
                    && (stored == null
                        || Math.abs(watts * 1000 - stored) > CHANGE_WORTH_STORING * stored));
  }
}
