package org.gpuacct.reports;

import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * Whether one GPU node's jobs get their figures. Its components, in snake case, are the JSON
 * fields.
 *
 * @param state in its scheduler's words; null, as are the next two, where no steward lists it
 * @param hookFired when its hook last left an event
 * @param gpuSeconds that its jobs of the period held
 * @param problem one of {@link Problem}; null if there is none
 * @param detail the problem's cause
 */
public record NodeStatus(
    @Nullable String cluster,
    String node,
    @Nullable String state,
    @Nullable Boolean takesJobs,
    @Nullable Integer gpusConfigured,
    @Nullable Integer gpusSeen,
    @Nullable Instant hookFired,
    @Nullable String agentVersion,
    @Nullable Instant agentHeard,
    double gpuSeconds,
    @Nullable Double measuredPct,
    @Nullable String problem,
    @Nullable String detail) {

  /** A node has the first that applies. */
  public enum Problem {
    NO_AGENT,
    SILENT,
    MISSING_GPUS,
    UNMEASURED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public boolean has(Problem kind) {
    return kind.word().equals(problem);
  }

  /** Such as "7 of 8". */
  public String gpus() {
    return Units.text(gpusSeen) + (gpusConfigured == null ? "" : " of " + gpusConfigured);
  }

  /** For a node whose hook is not known to have fired. */
  public String hookUnknown() {
    return agentVersion == null ? Units.UNKNOWN : "never";
  }

  /** A sentence for each cause, with the nodes that have it. */
  public static List<String> causes(List<NodeStatus> nodes) {
    Map<String, List<String>> names = new LinkedHashMap<>();
    for (NodeStatus node : nodes) {
      if (node.detail() != null) {
        names.computeIfAbsent(node.detail(), _ -> new ArrayList<>()).add(node.node());
      }
    }
    return names.entrySet().stream()
        .map(cause -> Units.text(Units.some(cause.getValue()) + ": " + cause.getKey()))
        .toList();
  }

  public static Table<NodeStatus> table(long nowMs) {
    return new Table<NodeStatus>()
        .cluster(NodeStatus::cluster)
        .text("NODE", NodeStatus::node)
        .text("STATE", NodeStatus::state)
        .figure("GPUS SEEN", NodeStatus::gpus)
        .text("HOOK FIRED", node -> ago(node.hookFired, nowMs, node.hookUnknown()))
        .text("AGENT", NodeStatus::agentVersion)
        .text("HEARD", node -> ago(node.agentHeard, nowMs, "never"))
        .figure("MEASURED", node -> Units.percent(node.measuredPct))
        .text("PROBLEM", NodeStatus::problem);
  }

  private static String ago(@Nullable Instant time, long nowMs, String otherwise) {
    return time == null
        ? otherwise
        : Units.span(Math.max(0, nowMs - time.toEpochMilli()) / 1e3) + " ago";
  }
}
