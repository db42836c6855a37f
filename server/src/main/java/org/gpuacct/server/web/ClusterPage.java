package org.gpuacct.server.web;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.gpuacct.core.report.FaultReport;
import org.gpuacct.core.report.Health;
import org.gpuacct.core.report.NodeGpu;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.core.report.Ranking;
import org.gpuacct.core.report.Units;
import org.gpuacct.server.api.PolicyCalls;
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
    List<FaultReport.Hit> faults)
    implements Page {
  private static final int FAULTS_SHOWN = 20;

  static ClusterPage of(Queries queries, PolicyCalls policy, Request asked) {
    Request period = Period.of(asked, 7, queries.clocks().wallMs());
    Ranking waste = queries.waste(period);
    List<String> clusters = queries.nodes().clusters(asked.caller().scope().cluster());
    return new ClusterPage(
        clusters,
        clusters.size() == 1 ? clusters.getFirst() : queries.scope(asked).cluster(),
        List.copyOf(
            queries.gpus(asked).stream()
                .collect(
                    Collectors.groupingBy(
                        gpu -> gpu.cluster() + " " + gpu.node(),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()),
        Period.trend(period, waste.until(), null),
        waste,
        policy.report(asked),
        queries.health(asked),
        queries.faults(period).stream().limit(FAULTS_SHOWN).toList());
  }

  public long count(String state) {
    return nodes.stream().flatMap(List::stream).filter(gpu -> gpu.state().equals(state)).count();
  }

  /** Those that need a look come first. */
  public List<Health.OfAgent> agents() {
    return health.agents().stream()
        .sorted(
            Comparator.comparing((Health.OfAgent agent) -> !agent.silent())
                .thenComparingDouble(
                    agent -> -Math.floor(requireNonNullElse(agent.spoolPct(), 0.0))))
        .toList();
  }

  public static String meaning(String state) {
    return switch (NodeGpu.State.valueOf(state.toUpperCase(Locale.ROOT))) {
      case IDLE -> "held but idle";
      case UNMEASURED -> "held, not measured";
      case UNASSIGNED -> "used without being held";
      case STALE -> "silent";
      case BUSY, FREE, SICK -> state;
    };
  }

  /** So that colour is never the only sign. */
  public static String sign(String state) {
    return switch (NodeGpu.State.valueOf(state.toUpperCase(Locale.ROOT))) {
      case BUSY -> "%";
      case IDLE -> "0";
      case UNMEASURED -> "-";
      case FREE -> "";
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
