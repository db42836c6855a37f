package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gpuacct.protocol.format.Shipment;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The hosts that have sent samples. */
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

  private static final String SELECT =
      "SELECT id, name, cluster, address, heard_ms, interval_ms, clock_error_ms, through_ms, spool_bytes, spool_limit_bytes, spool_bytes_per_hour FROM nodes WHERE ";

  /** A node as a sender names it, with the sender's address. */
  public record Name(String realm, String name, @Nullable String address) {}

  /** What a shipment tells of its node. {@code throughMs} is 0 where it does not tell that. */
  public record Progress(
      long id,
      long heardMs,
      @Nullable String cluster,
      long intervalMs,
      long clockErrorMs,
      long throughMs,
      Shipment.Backlog spool) {}

  private static final Columns<Name> NAME =
      new Columns<Name>()
          .text("realm", Name::realm)
          .text("name", Name::name)
          .text("address", Name::address);
  private static final BulkStatement<Long> WITH_ID = Columns.ofIds().query(SELECT + "id = v.id");

  private static final BulkStatement<Name> FIND =
      NAME.query(SELECT + "realm = v.realm AND name = v.name");
  private static final BulkStatement<Map.Entry<Name, Long>> PUT =
      new Columns<Map.Entry<Name, Long>>()
          .text("realm", one -> one.getKey().realm())
          .text("name", one -> one.getKey().name())
          .text("address", one -> one.getKey().address())
          .number("heard_ms", Map.Entry::getValue)
          .insertInto(
              "nodes",
              "ON CONFLICT (realm, name) DO UPDATE SET address = excluded.address, heard_ms = excluded.heard_ms");
  private static final BulkStatement<Map.Entry<Long, Long>> SET_HEARD =
      new Columns<Map.Entry<Long, Long>>()
          .number("heard_ms", Map.Entry::getValue)
          .update("nodes", Map.Entry::getKey);
  private static final BulkStatement<Progress> SET_PROGRESS =
      new Columns<Progress>()
          .number("id", Progress::id)
          .number("heard_ms", Progress::heardMs)
          .text("cluster", Progress::cluster)
          .number("interval_ms", Progress::intervalMs)
          .number("error_ms", Progress::clockErrorMs)
          .number("through_ms", Progress::throughMs)
          .number("bytes", one -> one.spool().bytes())
          .number("limit_bytes", one -> one.spool().limitBytes())
          .number("bytes_per_hour", one -> one.spool().bytesPerHour())
          .change(
              "UPDATE nodes SET heard_ms = v.heard_ms, cluster = coalesce(v.cluster, nodes.cluster), interval_ms = v.interval_ms, clock_error_ms = v.error_ms, through_ms = coalesce(nullif(v.through_ms, 0), nodes.through_ms), spool_bytes = v.bytes, spool_limit_bytes = v.limit_bytes, spool_bytes_per_hour = v.bytes_per_hour FROM v WHERE nodes.id = v.id");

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

  public Map<Long, Node> byId(List<Long> ids) {
    return WITH_ID.list(handle, ids, NodeTable::node).stream()
        .collect(Collectors.toMap(Node::id, node -> node));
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

  /** Whatever their addresses are. */
  public List<Optional<Node>> find(List<Name> names) {
    return FIND.grouped(handle, names, NodeTable::node).stream()
        .map(found -> found.stream().findFirst())
        .toList();
  }

  /** Adds them, or changes their addresses. */
  public List<Node> put(List<Name> names, long nowMs) {
    PUT.run(handle, names.stream().map(name -> Map.entry(name, nowMs)).toList());
    return FIND.list(handle, names, NodeTable::node);
  }

  public void setHeard(List<Long> ids, long nowMs) {
    SET_HEARD.run(handle, ids.stream().map(id -> Map.entry(id, nowMs)).toList());
  }

  public void setProgress(List<Progress> told) {
    SET_PROGRESS.run(handle, told);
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
