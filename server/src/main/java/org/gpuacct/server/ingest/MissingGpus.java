package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.Units;
import org.gpuacct.server.query.GpuShortage;
import org.gpuacct.server.store.AgentTable;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Makes a fault of a node's missing GPUs, and tells the admin once. */
record MissingGpus(Tables tables, long nowMs) {
  /** Where the scheduler does not miss a card either, it was taken out on purpose. */
  private static final long NEW_USUAL_AFTER_MS = 24 * 3_600_000;

  /** After a cluster's list of nodes has come. */
  void check(String cluster) {
    List<NodeTable.Node> nodes =
        tables.nodes().heardSince(nowMs - NEW_USUAL_AFTER_MS).stream()
            .filter(node -> cluster.equals(node.cluster()) && !node.isSilent(nowMs))
            .toList();
    check(nodes);
  }

  /** After their agents' statuses have come. */
  void check(List<NodeTable.Node> nodes) {
    Map<Long, AgentTable.Row> agents =
        tables.agents().of(nodes.stream().map(NodeTable.Node::id).toList());
    Map<Long, SchedulerNode> listed = tables.schedulerNodes().find(nodes);
    List<Lock> locks = new ArrayList<>();
    List<Runnable> changes = new ArrayList<>();
    for (NodeTable.Node node : nodes) {
      AgentTable.Row agent = agents.get(node.id());
      GpuShortage missing =
          agent == null
              ? null
              : GpuShortage.of(agent, Optional.ofNullable(listed.get(node.id()))).orElse(null);
      if (agent != null && (missing != null || agent.missingSinceMs() != null)) {
        locks.add(Lock.onNode(node.name()));
        changes.add(() -> note(node, agent, missing));
      }
    }
    tables.locks().require(locks);
    changes.forEach(Runnable::run);
  }

  private void note(NodeTable.Node node, AgentTable.Row agent, @Nullable GpuShortage missing) {
    if (missing == null) {
      if (agent.status().isCountFinal()) {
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
      tables.tell(
          new AdminNotice(
              node.name()
                  + " has "
                  + missing.seen()
                  + " of "
                  + Units.count(missing.expected(), "GPU"),
              "Look at the kernel's log on "
                  + node.name()
                  + ", and run `gpuacct doctor` there: "
                  + missing.text()
                  + ".\n\n`gpuacct nodes` lists every node."),
          nowMs);
    }
  }
}
