package org.gpuacct.server.web;

import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Health;
import org.gpuacct.reports.Limits;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.Ranking;
import org.gpuacct.server.api.PolicyRoutes;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.jspecify.annotations.Nullable;

/**
 * The whole cluster, for staff.
 *
 * @param clusters all that the reader may choose from
 * @param only the one that is shown; null for several
 */
public record ClusterPage(
    List<String> clusters,
    @Nullable String only,
    List<List<NodeGpu>> nodes,
    String trend,
    Ranking waste,
    PolicyReport policy,
    Health health,
    List<NodeStatus> statuses,
    List<FaultLine> faults,
    int faultCount,
    int mostNodes)
    implements Page {
  public static final Set<NodeGpu.State> ALWAYS_IN_KEY =
      Set.of(
          NodeGpu.State.BUSY,
          NodeGpu.State.IDLE,
          NodeGpu.State.FREE,
          NodeGpu.State.SICK,
          NodeGpu.State.STALE);

  private static final int ROWS = 20;
  private static final int NODES = 60;
  private static final Set<String> IN_ORDER =
      Stream.of(NodeGpu.State.BUSY, NodeGpu.State.FREE, NodeGpu.State.DRAINED)
          .map(NodeGpu.State::word)
          .collect(Collectors.toSet());

  static ClusterPage of(Queries queries, PolicyRoutes policy, Request asked) {
    Request period = Period.of(asked, 7, queries.clocks().wallMs());
    // On a large cluster, each of these two takes about a third of the page's time.
    CompletableFuture<List<NodeGpu>> gpus =
        CompletableFuture.supplyAsync(() -> queries.gpus(asked), Thread::startVirtualThread);
    Ranking waste = queries.waste(period.with("limit", rows(asked, "waste")));
    List<FaultLine> faults = FaultLine.of(queries.faults(period), queries.clocks().wallMs());
    List<String> clusters = queries.nodes().clusters(asked.caller().scope().cluster());
    return new ClusterPage(
        clusters,
        clusters.size() == 1 ? clusters.getFirst() : queries.scope(asked).cluster(),
        List.copyOf(
            gpus.join().stream()
                .collect(
                    Collectors.groupingBy(
                        gpu -> gpu.cluster() + " " + gpu.node(),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()),
        Period.trend(period, waste.until(), null),
        waste,
        policy.report(asked.with("limit", rows(asked, "policy"))),
        queries.health(asked),
        queries.statuses().since(null, queries.scope(asked)),
        faults.stream().limit(rows(asked, "faults")).toList(),
        faults.size(),
        "nodes".equals(asked.text("all")) ? Integer.MAX_VALUE : NODES);
  }

  private static int rows(Request asked, String list) {
    return list.equals(asked.text("all")) ? Limits.MAX_LISTED : ROWS;
  }

  /** Of more than a page can show, those with the most GPUs that need a look. */
  public List<List<NodeGpu>> shownNodes() {
    return nodes.size() <= mostNodes
        ? nodes
        : nodes.stream()
            .sorted(
                Comparator.comparingLong(
                    node -> -node.stream().filter(gpu -> !IN_ORDER.contains(gpu.state())).count()))
            .limit(mostNodes)
            .toList();
  }

  /** A node's idle GPUs, by who holds them. */
  public static Collection<List<NodeGpu>> idleByHolder(List<NodeGpu> node) {
    return node.stream()
        .filter(gpu -> gpu.state().equals(NodeGpu.State.IDLE.word()))
        .collect(Collectors.groupingBy(NodeGpu::jobs, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  public long count(String state) {
    return nodes.stream().flatMap(List::stream).filter(gpu -> gpu.state().equals(state)).count();
  }

  /** A node, with its agent's spool and clock if it has one. */
  public record Row(NodeStatus status, Health.@Nullable OfAgent agent) {
    public @Nullable Double spoolPct() {
      return agent == null ? null : agent.spoolPct();
    }
  }

  /** Those that need a look come first. */
  public List<Row> rows() {
    Map<String, Health.OfAgent> agents = new HashMap<>();
    health.agents().forEach(agent -> agents.put(agent.cluster() + " " + agent.node(), agent));
    return statuses.stream()
        .map(status -> new Row(status, agents.get(status.cluster() + " " + status.node())))
        .sorted(
            Comparator.comparing((Row row) -> row.status().problem() == null)
                .thenComparingDouble(row -> -Math.floor(requireNonNullElse(row.spoolPct(), 0.0))))
        .limit(mostNodes)
        .toList();
  }

  public List<String> troubledNodes() {
    return statuses.stream().filter(node -> node.problem() != null).map(NodeStatus::node).toList();
  }

  public static String meaning(String state) {
    return switch (NodeGpu.State.valueOf(state.toUpperCase(Locale.ROOT))) {
      case IDLE -> "held but idle";
      case UNMEASURED -> "held, not measured";
      case UNASSIGNED -> "used without being held";
      case STALE -> "silent";
      case BUSY, FREE, DRAINED, PAUSED, SICK -> state;
    };
  }

  /** So that colour is never the only sign. */
  public static String sign(String state) {
    return switch (NodeGpu.State.valueOf(state.toUpperCase(Locale.ROOT))) {
      case BUSY -> "%";
      case IDLE -> "0";
      case UNMEASURED -> "-";
      case FREE -> "";
      case DRAINED -> "D";
      case PAUSED -> "P";
      case UNASSIGNED -> "U";
      case SICK -> "!";
      case STALE -> "?";
    };
  }

  public static String sign(NodeGpu gpu) {
    Double pct = gpu.live().utilizationPct();
    return pct != null && gpu.state().equals(NodeGpu.State.BUSY.word())
        ? String.valueOf(Math.round(pct))
        : sign(gpu.state());
  }

  public static String describe(NodeGpu gpu) {
    return gpu.node()
        + (gpu.index() == null ? "" : " GPU " + gpu.label())
        + ": "
        + meaning(gpu.state())
        + (gpu.live().utilizationPct() == null
            ? ""
            : ", " + Units.percent(gpu.live().utilizationPct()))
        + (gpu.jobs().isEmpty() ? "" : ", job " + String.join(", ", gpu.jobs()))
        + (gpu.users().isEmpty() ? "" : " (" + String.join(", ", gpu.users()) + ")");
  }

  @Override
  public String template() {
    return "cluster.jte";
  }
}
