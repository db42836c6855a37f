package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.SchedulerSyntax;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The GPUs that nodes have told of. */
public final class GpuTable {
  /** A row of {@code gpus}. */
  public record Card(
      long id, String uuid, String model, String vendor, int gpuIndex, @Nullable Integer slice) {}

  /** A GPU, or the part of one of those who share it. */
  public record Key(long nodeId, String uuid, int lane) {
    public static Key of(long nodeId, Gpu gpu, int lane) {
      return new Key(nodeId, Statements.storable(gpu.uuid()), lane);
    }
  }

  /** What a node says of one, with the size of its memory where a sample has told that. */
  public record Told(Key key, Gpu gpu, @Nullable Long totalBytes) {}

  /** What is stored of one. */
  public record Known(
      long id,
      int index,
      @Nullable Integer slice,
      @Nullable String limitation,
      @Nullable Long totalBytes,
      @Nullable Long freeMilliwatts) {
    boolean agreesWith(Told told) {
      return index == told.gpu().index()
          && Objects.equals(slice, told.gpu().sliceNumber())
          && Objects.equals(limitation, told.gpu().limitation())
          && (told.totalBytes() == null || told.totalBytes().equals(totalBytes));
    }
  }

  /** A card, and where its latest sample ends; 0 if it has none. */
  public record Sampled(long nodeId, Card card, long latestMs) {}

  private static final String SAMPLED =
      "SELECT node_id, id, uuid, model, vendor, gpu_index, slice, "
          + ChunkTable.latestEnds("g.id")
          + " FROM gpus g WHERE ";
  private static final BulkStatement<Long> SAMPLED_ON_NODE =
      Columns.ofIds()
          .query(SAMPLED + "node_id = v.id AND lane = 0 ORDER BY vendor, gpu_index, slice");
  private static final BulkStatement<Long> SAMPLED_WITH_ID =
      Columns.ofIds().query(SAMPLED + "id = v.id");

  private static final BulkStatement<Long> OF_NODE =
      Columns.ofIds()
          .query(
              "SELECT uuid, lane, id, gpu_index, slice, limitation, memory_total_bytes, free_milliwatts FROM gpus WHERE node_id = v.id");
  private static final BulkStatement<Told> PUT =
      new Columns<Told>()
          .number("node_id", one -> one.key().nodeId())
          .text("uuid", one -> one.key().uuid())
          .number("lane", one -> one.key().lane())
          .number("gpu_index", one -> one.gpu().index())
          .number("slice", one -> one.gpu().sliceNumber())
          .text("limitation", one -> one.gpu().limitation())
          .text("model", one -> one.gpu().model())
          .text("vendor", one -> one.gpu().vendor())
          .number("memory_total_bytes", Told::totalBytes)
          .insertInto(
              "gpus",
              "ON CONFLICT (node_id, uuid, lane) DO UPDATE SET gpu_index = excluded.gpu_index, slice = excluded.slice, limitation = excluded.limitation, memory_total_bytes = coalesce(excluded.memory_total_bytes, gpus.memory_total_bytes)");
  private static final BulkStatement<Long> HOST =
      Columns.ofIds()
          .query("SELECT name FROM gpus g JOIN nodes n ON n.id = g.node_id WHERE g.id = v.id");
  private static final BulkStatement<Map.Entry<Long, Double>> SET_FREE =
      new Columns<Map.Entry<Long, Double>>()
          .number("free_milliwatts", one -> Math.round(one.getValue() * 1000))
          .update("gpus", Map.Entry::getKey);

  private final Handle handle;

  GpuTable(Handle handle) {
    this.handle = handle;
  }

  /** Stores the last word on each, and returns all GPUs of their nodes. */
  public Map<Key, Known> put(List<Told> told) {
    Map<Key, Told> latest = new LinkedHashMap<>();
    told.forEach(one -> latest.put(one.key(), one));
    Map<Key, Known> known = onNodesOf(told);
    List<Told> news =
        latest.values().stream()
            .filter(
                one ->
                    Optional.ofNullable(known.get(one.key()))
                        .filter(stored -> stored.agreesWith(one))
                        .isEmpty())
            .toList();
    PUT.run(handle, news);
    known.putAll(onNodesOf(news));
    return known;
  }

  /** By their ids. */
  public void setFreeWatts(Map<Long, Double> watts) {
    SET_FREE.run(handle, List.copyOf(watts.entrySet()));
  }

  public List<Card> of(long nodeId) {
    return handle
        .select(
            "SELECT * FROM gpus WHERE node_id = ? AND lane = 0 ORDER BY vendor, gpu_index, slice",
            nodeId)
        .mapTo(Card.class)
        .list();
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
  public boolean hasSimulated(@Nullable String cluster) {
    return Statements.number(
            handle,
            "SELECT 1 FROM gpus g JOIN nodes n ON n.id = g.node_id WHERE uuid LIKE ? AND cluster = coalesce(?, cluster) LIMIT 1",
            Gpu.SIMULATED_UUID_PREFIX + "%",
            cluster)
        .isPresent();
  }

  /** It tells at once about how many there are. */
  public long highestId() {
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

  /** The ids of a node's GPUs and of their lanes. */
  public List<Long> idsOf(long nodeId) {
    return Statements.list(
        handle, row -> row.getLong(1), "SELECT id FROM gpus WHERE node_id = ?", nodeId);
  }

  /** For each node. */
  public List<List<Sampled>> sampledOn(List<Long> nodeIds) {
    return SAMPLED_ON_NODE.grouped(handle, nodeIds, GpuTable::sampled);
  }

  public List<Sampled> sampled(List<Long> gpuIds) {
    return SAMPLED_WITH_ID.list(handle, gpuIds, GpuTable::sampled);
  }

  private static Sampled sampled(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new Sampled(
        next.number(),
        new Card(
            next.number(),
            next.text(),
            next.text(),
            next.text(),
            next.count(),
            next.optionalCount()),
        Math.max(row.getLong(8), Math.max(row.getLong(9), row.getLong(10))));
  }

  List<Lock> nodeLocks(List<Long> gpuIds) {
    return HOST.list(handle, gpuIds, row -> Lock.onNode(row.getString(1)));
  }

  private Map<Key, Known> onNodesOf(List<Told> told) {
    List<Long> nodeIds = told.stream().map(one -> one.key().nodeId()).distinct().toList();
    Map<Key, Known> known = new HashMap<>();
    OF_NODE.forEach(
        handle,
        nodeIds,
        (item, row) -> {
          RowReader next = new RowReader(row);
          known.put(
              new Key(nodeIds.get(item), next.text(), next.count()),
              new Known(
                  next.number(),
                  next.count(),
                  next.optionalCount(),
                  next.optionalText(),
                  next.optionalNumber(),
                  next.optionalNumber()));
        });
    return known;
  }
}
