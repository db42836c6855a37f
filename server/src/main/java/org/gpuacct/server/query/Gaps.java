package org.gpuacct.server.query;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Units;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Gap;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** Finds where and why an attempt was not measured. */
record Gaps(Tables tables, long nowMs) {
  private static final long SHORTEST_MS = 1_000;
  private static final double ENOUGH_SHARE = 0.99;

  List<Gap> of(AttemptRow attempt, List<AllocationRow> rows, List<FaultReport> faults) {
    if (attempt.isImported()) {
      return List.of();
    }
    Set<Gap> gaps = new LinkedHashSet<>();
    for (AllocationRow row : rows) {
      if (row.limitation() == null && hasGap(attempt, row)) {
        gaps.add(new Gap(row.node(), cause(attempt, row, faults)));
      }
    }
    for (String node :
        attempt.unseenGpus(rows) == 0 ? List.<String>of() : tables.placements().of(attempt.id())) {
      if (rows.stream().noneMatch(row -> row.node().equals(node))) {
        whyUntold(attempt, node).ifPresent(cause -> gaps.add(new Gap(node, cause)));
      }
    }
    return List.copyOf(gaps);
  }

  static String silence(NodeTable.Node node) {
    return "its agent has been silent since " + Units.second(Units.toSecond(node.heardMs()));
  }

  private boolean hasGap(AttemptRow attempt, AllocationRow row) {
    long heldMs = row.heldMs(nowMs);
    long measuredMs = row.summed().measuredMs();
    return row.gpuId() == null
        || ((attempt.isFinal() || heldMs > NodeTable.staleAfterMs(row.intervalMs()))
            && measuredMs < ENOUGH_SHARE * heldMs
            && (measuredMs == 0 || heldMs - measuredMs >= SHORTEST_MS));
  }

  private String cause(AttemptRow attempt, AllocationRow row, List<FaultReport> faults) {
    if (row.gpuId() == null) {
      return tables
          .nodes()
          .agentOf(attempt.cluster(), row.node())
          .flatMap(node -> tables.faults().whyUnmapped(node.id(), row.startMs()))
          .orElse(
              "the scheduler did not say which GPU is the job's, and none of its processes was seen on one");
    }
    NodeTable.Node node = tables.nodes().ofGpu(row.gpuId());
    Optional<FaultReport> outage =
        faults.stream()
            .filter(fault -> Objects.equals(fault.uuid(), row.uuid()))
            .filter(
                fault ->
                    Stream.of(GpuFault.Kind.UNREADABLE, GpuFault.Kind.PAUSED)
                        .anyMatch(kind -> kind.word().equals(fault.kind())))
            .findFirst();
    if (outage.isPresent()) {
      return outage.get().text();
    }
    if (node.isSilent(nowMs) && node.throughMs() < row.endMs()) {
      return silence(node);
    }
    return row.fromMs() - row.startMs() >= SHORTEST_MS
        ? "the job's GPU was found only later, by its processes"
        : "its agent was not running, or its driver gave no utilization";
  }

  /** Empty while the node's word may be on its way. */
  private Optional<String> whyUntold(AttemptRow attempt, String name) {
    NodeTable.Node node = tables.nodes().agentOf(attempt.cluster(), name).orElse(null);
    if (node == null) {
      return Optional.of(NodeStatuses.NO_AGENT);
    }
    if (node.isSilent(nowMs)) {
      return Optional.of(silence(node));
    }
    return Optional.of("no hook told its agent of the job; `gpuacct doctor` there checks the hook")
        .filter(_ -> attempt.isFinal() || nowMs - attempt.startMs() > node.staleAfterMs());
  }
}
