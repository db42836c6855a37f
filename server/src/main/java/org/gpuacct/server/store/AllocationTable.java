package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.RunningSum;
import org.gpuacct.core.Usage;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The allocations and their totals. */
public final class AllocationTable {
  static final String SELECT =
      "SELECT a.*, g.uuid, g.model, g.slice, g.limitation, coalesce(n.interval_ms, 0) AS interval_ms FROM allocations a "
          + "LEFT JOIN gpus g ON g.id = a.gpu_id LEFT JOIN nodes n ON n.id = g.node_id ";

  /** In the order of {@link Usage}'s components. */
  private static final List<String> USAGE =
      List.of(
          "measured_ms",
          "busy_us",
          "bandwidth_measured_ms",
          "bandwidth_busy_us",
          "sm_measured_ms",
          "sm_busy_us",
          "tensor_measured_ms",
          "tensor_busy_us",
          "used_us",
          "idle_us",
          "undivided_ms",
          "energy_measured_ms",
          "energy_estimated_ms",
          "energy_millijoules",
          "dropped_readings",
          "throttled_ms",
          "memory_peak_bytes",
          "memory_total_bytes",
          "temperature_peak_celsius");

  private static final String OVERLAPPING =
      "SELECT attempt_id, id, start_ms, counts_from_ms, end_ms, summed_until_ms, idle_ms, "
          + String.join(", ", USAGE)
          + " FROM allocations WHERE gpu_id = ? AND end_ms > ? AND start_ms < ?";
  private static final String SET_SUM =
      "UPDATE allocations SET summed_until_ms = ?, idle_ms = ?, "
          + String.join(" = ?, ", USAGE)
          + " = ? WHERE id = ?";

  /** What adding samples needs of an allocation. */
  public record Total(long attemptId, long id, long fromMs, long endMs, RunningSum sum) {}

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

  public List<Total> overlapping(long gpuId, long fromMs, long toMs) {
    return Statements.list(
        handle,
        row ->
            new Total(
                row.getLong(1),
                row.getLong(2),
                Math.max(row.getLong(3), row.getLong(4)),
                row.getLong(5),
                new RunningSum(usage(row, 8), row.getLong(6), row.getLong(7))),
        OVERLAPPING,
        gpuId,
        fromMs,
        toMs);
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
    new RollupTable(handle).dropOf(attemptId);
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
    Usage usage = sum.usage();
    Statements.execute(
        handle,
        SET_SUM,
        sum.untilMs(),
        sum.idleMs(),
        usage.measuredMs(),
        usage.busyUs(),
        usage.bandwidthMeasuredMs(),
        usage.bandwidthBusyUs(),
        usage.smMeasuredMs(),
        usage.smBusyUs(),
        usage.tensorMeasuredMs(),
        usage.tensorBusyUs(),
        usage.usedUs(),
        usage.idleUs(),
        usage.undividedMs(),
        usage.energyMeasuredMs(),
        usage.energyEstimatedMs(),
        usage.energyMillijoules(),
        usage.droppedReadings(),
        usage.throttledMs(),
        usage.memoryPeakBytes(),
        usage.memoryTotalBytes(),
        usage.temperaturePeakCelsius(),
        id);
  }

  private static Usage usage(ResultSet row, int first) throws SQLException {
    int at = first;
    return new Usage(
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        row.getLong(at++),
        Statements.optionalLong(row, at++),
        Statements.optionalLong(row, at++),
        Statements.optionalLong(row, at));
  }
}
