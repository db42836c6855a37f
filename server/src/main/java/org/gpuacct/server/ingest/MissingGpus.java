package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.Units;
import org.gpuacct.server.query.GpuShortage;
import org.gpuacct.server.store.AgentTable;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;

/** Makes a fault of a node's missing GPUs, and tells the admin once. */
record MissingGpus(Tables tables, long nowMs, Consumer<AdminNotice> admin) {
  /** Where the scheduler does not miss a card either, it was taken out on purpose. */
  private static final long NEW_USUAL_AFTER_MS = 24 * 3_600_000;

  /** After a cluster's list of nodes has come. */
  void check(String cluster) {
    Map<Long, AgentTable.Row> agents = tables.agents().all();
    Map<String, SchedulerNode> listed = new HashMap<>();
    tables.schedulerNodes().of(cluster).forEach(node -> listed.put(node.name(), node));
    for (NodeTable.Node node : tables.nodes().heardSince(nowMs - NEW_USUAL_AFTER_MS)) {
      AgentTable.Row agent = agents.get(node.id());
      if (agent != null && cluster.equals(node.cluster()) && !node.isSilent(nowMs)) {
        check(
            node,
            agent,
            Optional.ofNullable(listed.get(node.name()))
                .or(() -> tables.schedulerNodes().find(node)));
      }
    }
  }

  /** After an agent's status has come. */
  void check(NodeTable.Node node) {
    check(node, tables.agents().of(node.id()).orElseThrow(), tables.schedulerNodes().find(node));
  }

  private void check(NodeTable.Node node, AgentTable.Row agent, Optional<SchedulerNode> listed) {
    GpuShortage missing = GpuShortage.of(agent, listed).orElse(null);
    if (missing == null) {
      if (agent.missingSinceMs() != null && agent.status().isCountFinal()) {
        tables.agents().setMissing(node.id(), null, agent.usualCardCount());
      }
      return;
    }
    long sinceMs = requireNonNullElse(agent.missingSinceMs(), nowMs);
    GpuFault fault = new GpuFault(null, sinceMs, GpuFault.Kind.MISSING, null, true, missing.text());
    tables
        .faults()
        .put(node.id(), agent.missingSinceMs() == null ? fault : fault.lastingUntil(nowMs));
    tables
        .agents()
        .setMissing(
            node.id(),
            sinceMs,
            nowMs - sinceMs > NEW_USUAL_AFTER_MS
                ? agent.status().cardCount()
                : agent.usualCardCount());
    if (agent.missingSinceMs() == null) {
      admin.accept(
          new AdminNotice(
              node.name()
                  + " has "
                  + missing.seen()
                  + " of "
                  + Units.count(missing.expected(), "GPU"),
              "On "
                  + node.name()
                  + ", "
                  + missing.text()
                  + ".\n\nSee its kernel's log, and run `gpuacct doctor` there. `gpuacct nodes` lists every node."));
    }
  }
}
