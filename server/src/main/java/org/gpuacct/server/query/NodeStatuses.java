package org.gpuacct.server.query;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Rounding;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.AgentStatus;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.server.store.AgentTable;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.PlacementTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/**
 * Every GPU node that a scheduler or an agent has told of, and whether its jobs get their figures.
 */
public record NodeStatuses(Database database, Clocks clocks) {
  static final String NO_AGENT = "no agent has reported from it";

  private static final long USUAL_PERIOD_MS = 24 * 3_600_000;
  private static final long USUAL_INTERVAL_MS = 10_000;
  private static final double MEASURED_SHARE = 0.5;

  /** What is known of one node. */
  private static final class Parts {
    final @Nullable String cluster;
    final String name;
    Optional<SchedulerNode> listed = Optional.empty();
    NodeTable.@Nullable Node node;
    AgentTable.@Nullable Row agent;
    PlacementTable.@Nullable Held held;

    Parts(@Nullable String cluster, String name) {
      this.cluster = cluster;
      this.name = name;
    }
  }

  private record Trouble(NodeStatus.Problem problem, String detail) {}

  /** With the jobs that have run since a time; by default, in the past day. */
  public List<NodeStatus> since(@Nullable Long sinceMs, Scope scope) {
    long nowMs = clocks.wallMs();
    return database.read(
        tables -> {
          Map<String, Parts> nodes = new TreeMap<>();
          Set<String> listedClusters = new HashSet<>();
          for (String cluster : tables.clusters().names(scope.cluster())) {
            if (tables.clusters().stewardHeardMs(cluster).orElse(nowMs) > nowMs - Nodes.FORGET_MS) {
              for (SchedulerNode listed : tables.schedulerNodes().of(cluster)) {
                nodes.computeIfAbsent(
                            cluster + " " + listed.name(), _ -> new Parts(cluster, listed.name()))
                        .listed =
                    Optional.of(listed);
                listedClusters.add(cluster);
              }
            }
          }
          Map<Long, AgentTable.Row> agents = tables.agents().all();
          List<NodeTable.Node> heard = tables.nodes().heardSince(nowMs - Nodes.FORGET_MS);
          for (NodeTable.Node node :
              heard.stream().sorted(Comparator.comparingLong(NodeTable.Node::heardMs)).toList()) {
            Parts parts =
                find(nodes, node.cluster(), node.name())
                    .orElseGet(() -> new Parts(node.cluster(), node.name()));
            parts.node = node;
            parts.agent = agents.get(node.id());
            // A steward may run on a host with no GPU.
            if (parts.agent == null || parts.agent.usualCardCount() > 0) {
              nodes.putIfAbsent(parts.cluster + " " + parts.name, parts);
            }
          }
          long settledMs =
              nowMs
                  - NodeTable.staleAfterMs(
                      heard.stream()
                          .mapToLong(NodeTable.Node::intervalMs)
                          .max()
                          .orElse(USUAL_INTERVAL_MS));
          for (PlacementTable.Held held :
              tables
                  .placements()
                  .since(requireNonNullElse(sinceMs, nowMs - USUAL_PERIOD_MS), settledMs, nowMs)) {
            find(nodes, held.cluster(), held.node())
                .ifPresent(parts -> parts.held = parts.held == null ? held : parts.held.plus(held));
          }
          return nodes.values().stream()
              .filter(parts -> scope.cluster() == null || scope.cluster().equals(parts.cluster))
              .filter(
                  parts ->
                      scope.nodes() == null
                          || (parts.node != null && scope.nodes().contains(parts.node.name())))
              .map(
                  parts ->
                      status(
                          parts,
                          trouble(tables, parts, listedClusters.contains(parts.cluster), nowMs)))
              .toList();
        });
  }

  private static Optional<Parts> find(
      Map<String, Parts> nodes, @Nullable String cluster, String name) {
    return Optional.ofNullable(
        nodes.getOrDefault(
            cluster + " " + name, nodes.get(cluster + " " + PastJob.shortName(name))));
  }

  private static NodeStatus status(Parts parts, Optional<Trouble> trouble) {
    AgentStatus agent = parts.agent == null ? null : parts.agent.status();
    PlacementTable.Held held = parts.held;
    return new NodeStatus(
        parts.cluster,
        parts.name,
        parts.listed.map(SchedulerNode::state).orElse(null),
        parts.listed.map(SchedulerNode::takesJobs).orElse(null),
        parts.listed.map(SchedulerNode::gpuCount).orElse(null),
        agent == null ? null : agent.gpuCount(),
        agent == null || agent.hookMs() == null ? null : Units.toSecond(agent.hookMs()),
        agent == null ? null : agent.version(),
        parts.node == null ? null : Units.toSecond(parts.node.heardMs()),
        held == null ? 0 : Math.round(held.heldMs()) / 1e3,
        held == null
            ? null
            : Rounding.percent(Math.round(held.measuredMs()), Math.round(held.heldMs())),
        trouble.map(one -> one.problem().word()).orElse(null),
        trouble.map(Trouble::detail).orElse(null));
  }

  /** A node that gets no jobs needs no agent. */
  private static Optional<Trouble> trouble(
      Tables tables, Parts parts, boolean hasList, long nowMs) {
    NodeTable.Node node = parts.node;
    if (node == null || node.isSilent(nowMs)) {
      return Optional.of(
              node == null
                  ? new Trouble(NodeStatus.Problem.NO_AGENT, NO_AGENT)
                  : new Trouble(NodeStatus.Problem.SILENT, Gaps.silence(node)))
          .filter(_ -> parts.listed.map(SchedulerNode::takesJobs).orElse(!hasList));
    }
    return Optional.ofNullable(parts.agent)
        .flatMap(agent -> GpuShortage.of(agent, parts.listed))
        .map(missing -> new Trouble(NodeStatus.Problem.MISSING_GPUS, missing.text()))
        .or(
            () ->
                Optional.ofNullable(parts.held)
                    .flatMap(held -> latestUnmeasured(tables, held, nowMs)));
  }

  /** Only the latest job counts, so that a node is in order once it is mended and has run one. */
  private static Optional<Trouble> latestUnmeasured(
      Tables tables, PlacementTable.Held held, long nowMs) {
    if (held.measuredMs() >= held.heldMs()) {
      return Optional.empty();
    }
    AttemptRow attempt = tables.attempts().get(held.latestAttemptId()).orElseThrow();
    List<AllocationRow> rows = tables.allocations().of(attempt.id());
    List<AllocationRow> here = rows.stream().filter(row -> row.node().equals(held.node())).toList();
    if (!here.isEmpty()
        && here.stream()
            .allMatch(row -> row.summed().measuredMs() >= MEASURED_SHARE * row.heldMs(nowMs))) {
      return Optional.empty();
    }
    return new Gaps(tables, nowMs)
        .of(attempt, rows, tables.faults().of(attempt.id())).stream()
            .filter(gap -> gap.node().equals(held.node()))
            .map(
                gap ->
                    new Trouble(
                        NodeStatus.Problem.UNMEASURED,
                        "its latest job, " + attempt.label() + ", went unmeasured: " + gap.cause()))
            .findFirst();
  }
}
