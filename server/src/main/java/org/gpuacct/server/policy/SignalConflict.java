package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** A GPU whose utilization has read idle for a while, and another of its signals has not. */
record SignalConflict(
    long nodeId, String node, Gpu gpu, long heldSinceMs, TimeRange time, String objection) {
  /** Power lags behind the work, so a moment of it tells of no fault. */
  private static final long LEAST_MS = 60_000;

  /** Takes the spell in which the utilization has read idle, on the node's clock. */
  static Optional<SignalConflict> in(
      TimeRange time,
      List<Sample> samples,
      SecondSignals signals,
      Rule rule,
      NodeTable.Node node,
      AllocationRow row) {
    List<Sample> objecting =
        samples.stream()
            .filter(
                sample -> sample.startMs() > time.startMs() && signals.objection(sample) != null)
            .toList();
    if (objecting.isEmpty()
        || objecting.stream().mapToLong(Sample::durationMs).sum()
            < Math.min(LEAST_MS, rule.windowMs() / 2)) {
      return Optional.empty();
    }
    Gpu gpu =
        new Gpu(
            requireNonNull(row.uuid()),
            requireNonNull(row.model()),
            requireNonNull(row.gpuIndex()),
            null,
            "",
            row.slice() == null ? null : new Gpu.Slice(row.slice(), row.share()),
            null);
    return Optional.of(
        new SignalConflict(
            node.id(),
            node.name(),
            gpu,
            row.startMs(),
            new TimeRange(time.startMs(), objecting.getLast().endMs()),
            requireNonNull(signals.objection(objecting.getLast()))));
  }

  /** As one fault for each job, however long it lasts and however often it returns. */
  void report(Tables tables, long nowMs) {
    GpuFault fault =
        new GpuFault(
            gpu,
            time.startMs(),
            time.endMs(),
            GpuFault.Kind.DOUBTED,
            null,
            true,
            "its utilization is in doubt: that reads idle, but "
                + objection
                + "; the policy does not count it as idle");
    if (tables.faults().join(nodeId, fault, heldSinceMs)) {
      AdminNotice notice =
          new AdminNotice(
              "A reading on " + node + " is in doubt",
              "Run `gpuacct doctor --hardware` on "
                  + node
                  + ", which compares its readings with the vendor's tool.\n\nGPU "
                  + Units.gpu(gpu.index(), gpu.sliceNumber())
                  + " ("
                  + gpu.uuid()
                  + "): "
                  + fault.text()
                  + ".\n\n`gpuacct faults` names its jobs.");
      boolean _ = tables.messages().add(notice, nowMs);
    }
  }
}
