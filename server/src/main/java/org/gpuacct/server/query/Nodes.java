package org.gpuacct.server.query;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Units;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.UnassignedReport;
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
        tables -> new GpuStates(tables, clocks.wallMs()).of(known(tables, cluster).toList()));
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
}
