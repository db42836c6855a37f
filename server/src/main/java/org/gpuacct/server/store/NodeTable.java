package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.protocol.format.Shipment;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The hosts that have sent samples, and their GPUs. */
public final class NodeTable {
  /** A row of {@code nodes}; the migration describes the columns. */
  public record Node(
      long id,
      String name,
      @Nullable String cluster,
      @Nullable String address,
      long heardMs,
      long intervalMs,
      long clockErrorMs,
      long throughMs,
      long spoolBytes,
      long spoolLimitBytes,
      long spoolBytesPerHour) {
    /** Its clock may be wrong, so ages are taken on it. */
    public long clockMs(long serverMs) {
      return serverMs + clockErrorMs;
    }

    public boolean isSilent(long serverMs) {
      return serverMs - heardMs > staleAfterMs();
    }

    public long staleAfterMs() {
      return NodeTable.staleAfterMs(intervalMs);
    }
  }

  /** How old a latest sample may be: one may be missing, and the next on its way. */
  public static long staleAfterMs(long intervalMs) {
    return 2 * intervalMs + 5_000;
  }

  /** A row of {@code gpus}. */
  public record Card(
      long id, String uuid, String model, String vendor, int gpuIndex, @Nullable Integer slice) {}

  private static final String SELECT =
      "SELECT id, name, cluster, address, heard_ms, interval_ms, clock_error_ms, through_ms, spool_bytes, spool_limit_bytes, spool_bytes_per_hour FROM nodes WHERE ";
  private static final String SAME_GPU =
      "SELECT id FROM gpus WHERE node_id = ? AND uuid = ? AND lane = ? AND gpu_index = ? AND slice IS NOT DISTINCT FROM ? AND limitation IS NOT DISTINCT FROM ?";

  private final Handle handle;

  NodeTable(Handle handle) {
    this.handle = handle;
  }

  public Optional<Node> find(String realm, String name) {
    return Statements.first(
        handle, NodeTable::node, SELECT + "realm = ? AND name = ?", realm, name);
  }

  /** The agent of a cluster's node, with a token or on the server's own host. */
  public Optional<Node> agentOf(String cluster, String name) {
    return Statements.first(
        handle,
        NodeTable::node,
        SELECT + "realm IN (?, '') AND name = ? AND cluster = ? ORDER BY heard_ms DESC",
        cluster,
        name,
        cluster);
  }

  public Node ofGpu(long gpuId) {
    return Statements.first(
            handle, NodeTable::node, SELECT + "id = (SELECT node_id FROM gpus WHERE id = ?)", gpuId)
        .orElseThrow();
  }

  public List<String> namesAt(String realm, String address) {
    return handle
        .select("SELECT name FROM nodes WHERE address = ? AND realm = ?", address, realm)
        .mapTo(String.class)
        .list();
  }

  public List<Node> heardSince(long sinceMs) {
    return Statements.list(
        handle,
        NodeTable::node,
        SELECT + "heard_ms >= ? AND interval_ms > 0 ORDER BY cluster, name",
        sinceMs);
  }

  /** Returns its id. */
  public long heard(String realm, String name, @Nullable String address, long nowMs) {
    // Setting an address, even to what it was, would write a page of its index.
    return Statements.number(
            handle,
            "UPDATE nodes SET heard_ms = ? WHERE realm = ? AND name = ? AND address IS NOT DISTINCT FROM ? RETURNING id",
            nowMs,
            realm,
            name,
            address)
        .or(
            () ->
                Statements.number(
                    handle,
                    "INSERT INTO nodes (realm, name, address, heard_ms) VALUES (?, ?, ?, ?) ON CONFLICT (realm, name) DO UPDATE SET address = excluded.address, heard_ms = excluded.heard_ms RETURNING id",
                    realm,
                    name,
                    address,
                    nowMs))
        .orElseThrow();
  }

  public void setProgress(
      long id,
      @Nullable String cluster,
      long intervalMs,
      long clockErrorMs,
      long throughMs,
      Shipment.Backlog spool) {
    Statements.execute(
        handle,
        "UPDATE nodes SET cluster = coalesce(?, cluster), interval_ms = ?, clock_error_ms = ?, through_ms = coalesce(nullif(?, 0), through_ms), spool_bytes = ?, spool_limit_bytes = ?, spool_bytes_per_hour = ? WHERE id = ?",
        cluster,
        intervalMs,
        clockErrorMs,
        throughMs,
        spool.bytes(),
        spool.limitBytes(),
        spool.bytesPerHour(),
        id);
  }

  public List<Card> gpus(long nodeId) {
    return handle
        .select(
            "SELECT * FROM gpus WHERE node_id = ? AND lane = 0 ORDER BY vendor, gpu_index, slice",
            nodeId)
        .mapTo(Card.class)
        .list();
  }

  /** Those of agents, and not those that were imported. */
  public List<Long> sampledGpus() {
    return handle
        .select("SELECT g.id FROM gpus g JOIN nodes n ON n.id = g.node_id WHERE interval_ms > 0")
        .mapTo(Long.class)
        .list();
  }

  /** As {@link #gpuId}, and it notes the size of the memory where a sample has told it. */
  public long sampledGpuId(long nodeId, Gpu gpu, int lane, @Nullable Long totalBytes) {
    Optional<Long> same =
        Statements.number(
            handle,
            SAME_GPU
                + " AND memory_total_bytes IS NOT DISTINCT FROM coalesce(?, memory_total_bytes)",
            nodeId,
            gpu.uuid(),
            lane,
            gpu.index(),
            gpu.sliceNumber(),
            gpu.limitation(),
            totalBytes);
    if (same.isPresent()) {
      return same.get();
    }
    long id = gpuId(nodeId, gpu, lane);
    Statements.execute(
        handle,
        "UPDATE gpus SET memory_total_bytes = coalesce(?, memory_total_bytes) WHERE id = ?",
        totalBytes,
        id);
    return id;
  }

  public void setFreeWatts(long gpuId, double watts) {
    Statements.execute(
        handle,
        "UPDATE gpus SET free_milliwatts = ? WHERE id = ?",
        Math.round(watts * 1000),
        gpuId);
  }

  /** What it drew when it was free, or else the others of its model. */
  public @Nullable Double freeWatts(long gpuId) {
    long milliwatts =
        Statements.number(
                handle,
                "SELECT coalesce(free_milliwatts, (SELECT CAST(avg(free_milliwatts) AS BIGINT) FROM gpus WHERE model = g.model), 0) FROM gpus g WHERE id = ?",
                gpuId)
            .orElse(0L);
    return milliwatts == 0 ? null : milliwatts / 1e3;
  }

  /** In one cluster, or with null in any. */
  public boolean hasSimulatedGpus(@Nullable String cluster) {
    return Statements.number(
            handle,
            "SELECT 1 FROM gpus g JOIN nodes n ON n.id = g.node_id WHERE uuid LIKE ? AND cluster = coalesce(?, cluster) LIMIT 1",
            Gpu.SIMULATED_UUID_PREFIX + "%",
            cluster)
        .isPresent();
  }

  /** It tells at once about how many there are. */
  public long highestGpuId() {
    return handle.select("SELECT coalesce(max(id), 0) FROM gpus").mapTo(Long.class).one();
  }

  /**
   * The models on the nodes that have been heard since a time. A request is empty where the
   * scheduler has told none.
   */
  public List<SchedulerSyntax.GpuType> models(String cluster, long sinceMs) {
    return handle
        .select(
            "SELECT model, min(memory_total_bytes), coalesce(min(nullif(request, '')), '') FROM gpus g JOIN nodes n ON n.id = g.node_id LEFT JOIN scheduler_nodes s ON s.cluster = n.cluster AND s.name = n.name "
                + "WHERE n.cluster = ? AND heard_ms >= ? AND lane = 0 AND (slice IS NULL OR model LIKE '%MIG %') AND memory_total_bytes > 0 GROUP BY model",
            cluster, sinceMs)
        .map(
            (row, _) ->
                new SchedulerSyntax.GpuType(row.getString(1), row.getLong(2), row.getString(3)))
        .list();
  }

  public long gpuId(long nodeId, Gpu gpu, int lane) {
    return Statements.number(
            handle,
            SAME_GPU,
            nodeId,
            gpu.uuid(),
            lane,
            gpu.index(),
            gpu.sliceNumber(),
            gpu.limitation())
        .or(
            () ->
                Statements.number(
                    handle,
                    """
                        INSERT INTO gpus (node_id, uuid, lane, gpu_index, slice, limitation, model, vendor)
                        VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (node_id, uuid, lane) DO UPDATE
                        SET gpu_index = excluded.gpu_index, slice = excluded.slice, limitation = excluded.limitation
                        RETURNING id
                        """,
                    nodeId,
                    gpu.uuid(),
                    lane,
                    gpu.index(),
                    gpu.sliceNumber(),
                    gpu.limitation(),
                    gpu.model(),
                    gpu.vendor()))
        .orElseThrow();
  }

  private static Node node(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Node(
        next.number(),
        next.text(),
        next.optionalText(),
        next.optionalText(),
        next.number(),
        next.number(),
        next.number(),
        next.number(),
        next.number(),
        next.number(),
        next.number());
  }
}
