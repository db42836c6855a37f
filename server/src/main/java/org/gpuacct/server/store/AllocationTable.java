package org.gpuacct.server.store;

import java.util.List;
import java.util.Optional;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.RunningSum;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The allocations and their totals. */
public final class AllocationTable {
  static final String SELECT =
      "SELECT a.*, g.uuid, g.model, g.slice, g.limitation, coalesce(n.interval_ms, 0) AS interval_ms FROM allocations a "
          + "LEFT JOIN gpus g ON g.id = a.gpu_id LEFT JOIN nodes n ON n.id = g.node_id ";

  private final Handle handle;

  AllocationTable(Handle handle) {
    this.handle = handle;
  }

  /** In the order of a report's rows. */
  public List<AllocationRow> of(long attemptId) {
    return handle
        .select(
            SELECT + "WHERE attempt_id = ? ORDER BY node, g.vendor, a.gpu_index, g.slice, slot",
            attemptId)
        .mapTo(AllocationRow.class)
        .list();
  }

  public Optional<AllocationRow> find(long attemptId, String node, String slot) {
    return handle
        .select(SELECT + "WHERE attempt_id = ? AND node = ? AND slot = ?", attemptId, node, slot)
        .mapTo(AllocationRow.class)
        .findOne();
  }

  public List<AllocationRow> overlapping(long gpuId, long fromMs, long toMs) {
    return handle
        .select(SELECT + "WHERE gpu_id = ? AND end_ms > ? AND start_ms < ?", gpuId, fromMs, toMs)
        .mapTo(AllocationRow.class)
        .list();
  }

  /** Those that hold a GPU now, or a share of it. */
  public List<AllocationRow> holding(long nodeId, String uuid) {
    return handle
        .select(
            SELECT + "WHERE g.node_id = ? AND g.uuid = ? AND end_ms = ?",
            nodeId,
            uuid,
            AllocationRow.OPEN)
        .mapTo(AllocationRow.class)
        .list();
  }

  /** Adds one that has no GPU and no sum yet. */
  public AllocationRow insert(long attemptId, Allocation told) {
    handle.execute(
        "INSERT INTO allocations (attempt_id, node, slot, share, is_shared, counted, start_ms, counts_from_ms, end_observed, end_ms, summed_until_ms) VALUES (?, ?, ?, ?, ?, ?, ?, 0, FALSE, ?, ?)",
        attemptId,
        told.node(),
        told.slot(),
        told.share(),
        told.portion().isShared(),
        told.portion().counted(),
        told.startMs(),
        AllocationRow.OPEN,
        told.startMs());
    return find(attemptId, told.node(), told.slot()).orElseThrow();
  }

  public void removeOf(long attemptId) {
    handle.execute("DELETE FROM allocations WHERE attempt_id = ?", attemptId);
  }

  public void setGpu(long id, long gpuId, int index, Allocation told) {
    handle.execute(
        "UPDATE allocations SET gpu_id = ?, gpu_index = ?, share = ?, is_shared = ?, counted = ?, counts_from_ms = ? WHERE id = ?",
        gpuId,
        index,
        told.share(),
        told.portion().isShared(),
        told.portion().counted(),
        told.countsFromMs(),
        id);
  }

  public void setNodeTimes(long id, long startMs, @Nullable Long nodeEndMs, boolean endObserved) {
    handle.execute(
        "UPDATE allocations SET start_ms = ?, node_end_ms = ?, end_observed = ? WHERE id = ?",
        startMs,
        nodeEndMs,
        endObserved,
        id);
  }

  public void setEnd(long id, long endMs) {
    handle.execute("UPDATE allocations SET end_ms = ? WHERE id = ?", endMs, id);
  }

  public void setSum(long id, RunningSum sum) {
    handle
        .createUpdate(
            """
        UPDATE allocations SET
          summed_until_ms = :untilMs, idle_ms = :idleMs, measured_ms = :measuredMs, busy_us = :busyUs,
          bandwidth_measured_ms = :bandwidthMeasuredMs, bandwidth_busy_us = :bandwidthBusyUs,
              sm_measured_ms = :smMeasuredMs, sm_busy_us = :smBusyUs,
              tensor_measured_ms = :tensorMeasuredMs, tensor_busy_us = :tensorBusyUs,
              used_us = :usedUs, idle_us = :idleUs, undivided_ms = :undividedMs,
          energy_measured_ms = :energyMeasuredMs, energy_estimated_ms = :energyEstimatedMs,
          energy_millijoules = :energyMillijoules, dropped_readings = :droppedReadings, throttled_ms = :throttledMs,
          memory_peak_bytes = :memoryPeakBytes, memory_total_bytes = :memoryTotalBytes,
          temperature_peak_celsius = :temperaturePeakCelsius
        WHERE id = :id
        """)
        .bindMethods(sum.usage())
        .bindMethods(sum)
        .bind("id", id)
        .execute();
  }
}
