package org.gpuacct.server.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.protocol.format.NodeList;
import org.jdbi.v3.core.Handle;

/** The nodes with GPUs, as the stewards last listed them. */
public final class SchedulerNodeTable {
  private static final String SELECT =
      "SELECT name, state, takes_jobs, gpu_count, request FROM scheduler_nodes WHERE cluster = ";

  private static final BulkStatement<NodeTable.Node> FIND =
      new Columns<NodeTable.Node>()
          .text("cluster", NodeTable.Node::cluster)
          .text("name", NodeTable.Node::name)
          .text("short", node -> PastJob.shortName(node.name()))
          .query(SELECT + "v.cluster AND name IN (v.name, v.short) ORDER BY name = v.name");

  private final Handle handle;

  SchedulerNodeTable(Handle handle) {
    this.handle = handle;
  }

  public List<SchedulerNode> of(String cluster) {
    return Statements.list(handle, SchedulerNodeTable::node, SELECT + "?", cluster);
  }

  /** What is listed of agents' nodes, by their ids. An agent may go by its host's full name. */
  public Map<Long, SchedulerNode> find(List<NodeTable.Node> nodes) {
    Map<Long, SchedulerNode> listed = new HashMap<>();
    FIND.forEach(handle, nodes, (item, row) -> listed.put(nodes.get(item).id(), node(row)));
    return listed;
  }

  /** Writes only what has changed, since the whole list comes every minute. */
  public void replace(NodeList list) {
    Set<SchedulerNode> gone = new HashSet<>(of(list.cluster()));
    List<SchedulerNode> fresh =
        list.nodes().stream()
            .map(SchedulerNodeTable::asStored)
            .filter(node -> !gone.remove(node))
            .toList();
    gone.forEach(
        node ->
            Statements.execute(
                handle,
                "DELETE FROM scheduler_nodes WHERE cluster = ? AND name = ?",
                list.cluster(),
                node.name()));
    fresh.forEach(
        node ->
            Statements.execute(
                handle,
                "INSERT INTO scheduler_nodes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                list.cluster(),
                node.name(),
                node.state(),
                node.takesJobs(),
                node.gpuCount(),
                node.request()));
  }

  private static SchedulerNode node(ResultSet row) throws SQLException {
    RowReader next = new RowReader(row);
    return new SchedulerNode(
        next.text(), next.text(), next.flag(), next.count(), next.text(), false, List.of());
  }

  private static SchedulerNode asStored(SchedulerNode node) {
    return new SchedulerNode(
        node.name(),
        node.state(),
        node.takesJobs(),
        node.gpuCount(),
        node.request(),
        false,
        List.of());
  }
}
