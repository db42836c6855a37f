package org.gpuacct.server.query;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.Units;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.UnassignedReport;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.NodeTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Every GPU of the clusters, and what has become of it. */
public final class Nodes {
  /** A node or a GPU that has been silent for longer is taken to have been removed. */
  static final long FORGET_MS = 7 * 24 * 3_600_000L;

  /** A steward reports every three intervals, and rests up to this long for a slow controller. */
  private static final long STEWARDS_REST_MS = 60_000;

  private final Database database;
  private final Clocks clocks;

  public Nodes(Database database, Clocks clocks) {
    this.database = database;
    this.clocks = clocks;
  }

  public List<NodeGpu> gpus(@Nullable String cluster) {
    return database.read(
        tables -> {
          LiveReadings present = new LiveReadings(tables, clocks.wallMs());
          return known(tables, cluster).flatMap(node -> gpusOf(present, node).stream()).toList();
        });
  }

  public Health health(@Nullable String cluster) {
    long nowMs = clocks.wallMs();
    return database.read(
        tables -> {
          List<NodeTable.Node> nodes = known(tables, cluster).toList();
          return new Health(
              nodes.stream().map(node -> agent(node, nowMs)).toList(),
              tables.clusters().names(cluster).stream()
                  .flatMap(name -> steward(tables, name, nodes, nowMs).stream())
                  .toList());
        });
  }

  /** Those on record, or only the one that is named. */
  public List<String> clusters(@Nullable String only) {
    return database.read(tables -> tables.clusters().names(only));
  }

  /** A cluster that was only imported, or is gone, needs none. */
  private static Optional<Health.OfSteward> steward(
      Tables tables, String cluster, List<NodeTable.Node> nodes, long nowMs) {
    Optional<Long> heardMs = tables.clusters().stewardHeardMs(cluster);
    long silenceMs =
        STEWARDS_REST_MS
            + 3
                * nodes.stream()
                    .filter(node -> cluster.equals(node.cluster()))
                    .mapToLong(NodeTable.Node::intervalMs)
                    .max()
                    .orElse(STEWARDS_REST_MS);
    return heardMs.filter(ms -> ms > nowMs - FORGET_MS).isEmpty()
            && nodes.stream().noneMatch(node -> cluster.equals(node.cluster()))
        ? Optional.empty()
        : Optional.of(
            new Health.OfSteward(
                cluster,
                heardMs.filter(ms -> nowMs - ms <= silenceMs).isEmpty(),
                heardMs.map(Units::toSecond).orElse(null)));
  }

  public List<UnassignedReport> unassigned(long sinceMs, @Nullable String cluster) {
    return database.read(tables -> tables.unassigned().since(sinceMs, cluster, Limits.MAX_LISTED));
  }

  public List<FaultReport.Hit> faults(long sinceMs, long untilMs, @Nullable String cluster) {
    return database.read(
        tables -> tables.faults().since(sinceMs, untilMs, cluster, Limits.MAX_LISTED));
  }

  private Stream<NodeTable.Node> known(Tables tables, @Nullable String cluster) {
    return tables.nodes().heardSince(clocks.wallMs() - FORGET_MS).stream()
        .filter(node -> cluster == null || cluster.equals(node.cluster()));
  }

  /** A spool fills just when its agent cannot say so. */
  private static Health.OfAgent agent(NodeTable.Node node, long nowMs) {
    long silenceMs = nowMs - node.heardMs();
    boolean isSilent = node.isSilent(nowMs);
    long gatheredBytes = isSilent ? Math.round(node.spoolBytesPerHour() * (silenceMs / 3.6e6)) : 0;
    boolean hasTold = node.spoolLimitBytes() > 0;
    return new Health.OfAgent(
        node.cluster(),
        node.name(),
        isSilent,
        Units.toSecond(node.heardMs()),
        node.clockErrorMs() / 1e3,
        hasTold ? Math.min(node.spoolLimitBytes(), node.spoolBytes() + gatheredBytes) : null,
        hasTold ? node.spoolLimitBytes() : null);
  }

  private static List<NodeGpu> gpusOf(LiveReadings present, NodeTable.Node node) {
    boolean isHeard = node.clockMs(present.nowMs()) - node.throughMs() <= node.staleAfterMs();
    boolean isPaused =
        present
            .tables()
            .agents()
            .of(node.id())
            .filter(agent -> agent.status().isPaused())
            .isPresent();
    NodeGpu.State unread =
        !isHeard ? NodeGpu.State.STALE : isPaused ? NodeGpu.State.PAUSED : NodeGpu.State.SICK;
    NodeGpu.State unheld =
        present.tables().schedulerNodes().find(node).map(SchedulerNode::takesJobs).orElse(true)
            ? NodeGpu.State.FREE
            : NodeGpu.State.DRAINED;
    // A card that has been replaced, or sliced anew, gives way to what has its number now.
    Map<String, List<NodeTable.Card>> cards = new LinkedHashMap<>();
    Map<String, Long> latestMs = new HashMap<>();
    for (NodeTable.Card card : present.tables().nodes().gpus(node.id())) {
      String place = card.vendor() + card.gpuIndex();
      long sampledMs = present.tables().chunks().latestMs(card.id());
      long othersMs = latestMs.getOrDefault(place, node.throughMs() - FORGET_MS);
      if (sampledMs > othersMs) {
        latestMs.put(place, sampledMs);
        cards.put(place, new ArrayList<>(List.of(card)));
      } else if (sampledMs == othersMs && card.slice() != null) {
        cards.computeIfAbsent(place, _ -> new ArrayList<>()).add(card);
      }
    }
    if (cards.isEmpty()) {
      return List.of(
          new NodeGpu(
              node.cluster(),
              node.name(),
              null,
              null,
              null,
              null,
              unread.word(),
              List.of(),
              List.of(),
              Live.UNKNOWN));
    }
    return cards.values().stream()
        .flatMap(List::stream)
        .map(card -> gpu(present, node, card, unread, unheld))
        .toList();
  }

  /** Takes the states of this node's GPUs that give no reading, and that nobody holds. */
  private static NodeGpu gpu(
      LiveReadings present,
      NodeTable.Node node,
      NodeTable.Card card,
      NodeGpu.State unread,
      NodeGpu.State unheld) {
    Tables tables = present.tables();
    List<AllocationRow> holders = tables.allocations().holding(node.id(), card.uuid());
    List<AttemptRow> jobs =
        holders.stream().map(row -> tables.attempts().get(row.attemptId()).orElseThrow()).toList();
    List<String> unassigned =
        tables.unassigned().usersOn(card.id(), node.clockMs(present.nowMs()) - node.staleAfterMs());
    Live live =
        present.of(
            node,
            card.id(),
            0,
            holders.stream().mapToLong(AllocationRow::idleMs).min().orElse(0),
            0);
    Double pct = live.utilizationPct();
    NodeGpu.State state;
    if (live.stale() || unread == NodeGpu.State.PAUSED) {
      state = unread;
    } else if (!unassigned.isEmpty()) {
      state = NodeGpu.State.UNASSIGNED;
    } else if (holders.isEmpty()) {
      state = unheld;
    } else if (pct == null
        || holders.stream().allMatch(row -> row.summedUntilMs() <= row.fromMs())) {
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
        jobs.stream().map(AttemptRow::label).toList(),
        Stream.concat(jobs.stream().map(AttemptRow::userName), unassigned.stream())
            .distinct()
            .toList(),
        live);
  }
}
