package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.server.store.AgentTable;
import org.gpuacct.server.store.AllocationTable;
import org.gpuacct.server.store.GpuTable;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;
import org.gpuacct.server.store.UnassignedTable;
import org.jspecify.annotations.Nullable;

/** Works out the state of each GPU of some nodes, in a few queries for all of them. */
record GpuStates(Tables tables, long nowMs) {
  /** The states of a node's GPUs that give no reading, and that nobody holds. */
  private record Defaults(NodeGpu.State unread, NodeGpu.State unheld) {}

  List<NodeGpu> of(List<NodeTable.Node> nodes) {
    List<Long> ids = nodes.stream().map(NodeTable.Node::id).toList();
    Map<Long, AgentTable.Row> agents = tables.agents().all();
    Map<Long, SchedulerNode> listed = tables.schedulerNodes().find(nodes);
    Iterator<List<GpuTable.Sampled>> cards = tables.gpus().sampledOn(ids).iterator();
    Iterator<List<AllocationTable.Holder>> holders = tables.allocations().holdersOn(ids).iterator();
    Map<Long, List<UnassignedTable.Use>> unassigned =
        tables
            .unassigned()
            .lastingUntil(nodes.stream().mapToLong(this::freshSinceMs).min().orElse(nowMs))
            .stream()
            .collect(Collectors.groupingBy(UnassignedTable.Use::gpuId));
    List<LiveReadings.Asked> asked = new ArrayList<>();
    List<Function<Iterator<Live>, NodeGpu>> rows = new ArrayList<>();
    for (NodeTable.Node node : nodes) {
      Defaults defaults = defaults(node, agents.get(node.id()), listed.get(node.id()));
      List<GpuTable.Sampled> present = present(node, cards.next());
      List<AllocationTable.Holder> onNode = holders.next();
      if (present.isEmpty()) {
        rows.add(
            _ ->
                new NodeGpu(
                    node.cluster(),
                    node.name(),
                    null,
                    null,
                    null,
                    null,
                    defaults.unread().word(),
                    List.of(),
                    List.of(),
                    Live.UNKNOWN));
      }
      for (GpuTable.Sampled gpu : present) {
        List<AllocationTable.Holder> own =
            onNode.stream()
                .filter(holder -> !holder.isAway() && holder.uuid().equals(gpu.card().uuid()))
                .toList();
        List<String> others =
            unassigned.getOrDefault(gpu.card().id(), List.of()).stream()
                .filter(use -> use.endMs() >= freshSinceMs(node))
                .map(UnassignedTable.Use::user)
                .toList();
        asked.add(
            new LiveReadings.Asked(
                node,
                gpu,
                0,
                own.stream().mapToLong(AllocationTable.Holder::idleMs).min().orElse(0)));
        rows.add(lives -> gpu(node, gpu.card(), own, others, lives.next(), defaults));
      }
    }
    Iterator<Live> lives = new LiveReadings(tables, nowMs).of(asked, 0).iterator();
    return rows.stream().map(row -> row.apply(lives)).toList();
  }

  private long freshSinceMs(NodeTable.Node node) {
    return node.clockMs(nowMs) - node.staleAfterMs();
  }

  private Defaults defaults(
      NodeTable.Node node, AgentTable.@Nullable Row agent, @Nullable SchedulerNode listed) {
    return new Defaults(
        node.throughMs() < freshSinceMs(node)
            ? NodeGpu.State.STALE
            : agent != null && agent.status().isPaused()
                ? NodeGpu.State.PAUSED
                : NodeGpu.State.SICK,
        listed == null || listed.takesJobs() ? NodeGpu.State.FREE : NodeGpu.State.DRAINED);
  }

  /** A card that has been replaced, or sliced anew, gives way to what has its number now. */
  private static List<GpuTable.Sampled> present(NodeTable.Node node, List<GpuTable.Sampled> all) {
    Map<String, List<GpuTable.Sampled>> byPlace = new LinkedHashMap<>();
    for (GpuTable.Sampled gpu : all) {
      String place = gpu.card().vendor() + gpu.card().gpuIndex();
      List<GpuTable.Sampled> others = byPlace.get(place);
      long othersMs =
          others == null ? node.throughMs() - Nodes.FORGET_MS : others.getFirst().latestMs();
      if (gpu.latestMs() > othersMs) {
        byPlace.put(place, new ArrayList<>(List.of(gpu)));
      } else if (gpu.latestMs() == othersMs && gpu.card().slice() != null) {
        byPlace.computeIfAbsent(place, _ -> new ArrayList<>()).add(gpu);
      }
    }
    return byPlace.values().stream().flatMap(List::stream).toList();
  }

  private static NodeGpu gpu(
      NodeTable.Node node,
      GpuTable.Card card,
      List<AllocationTable.Holder> holders,
      List<String> unassigned,
      Live live,
      Defaults defaults) {
    Double pct = live.utilizationPct();
    NodeGpu.State state;
    if (live.stale() || defaults.unread() == NodeGpu.State.PAUSED) {
      state = defaults.unread();
    } else if (!unassigned.isEmpty()) {
      state = NodeGpu.State.UNASSIGNED;
    } else if (holders.isEmpty()) {
      state = defaults.unheld();
    } else if (pct == null || holders.stream().noneMatch(AllocationTable.Holder::hasSamples)) {
      state = NodeGpu.State.UNMEASURED;
    } else {
      state = pct < RunningSum.IDLE_BELOW_PCT ? NodeGpu.State.IDLE : NodeGpu.State.BUSY;
    }
    return new NodeGpu(
        node.cluster(),
        node.name(),
        card.gpuIndex(),
        card.slice(),
        card.uuid(),
        card.model(),
        state.word(),
        holders.stream().map(AllocationTable.Holder::job).toList(),
        Stream.concat(holders.stream().map(AllocationTable.Holder::user), unassigned.stream())
            .distinct()
            .toList(),
        live);
  }
}
