package org.gpuacct.cli.view;

import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.report.NodeStatus;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.Units;
import org.jspecify.annotations.Nullable;

/** GPU nodes, a line each, and below them what is wrong with which. */
public final class NodeStatusList {
  private static final NodeStatus BLANK =
      new NodeStatus(null, "", null, null, null, null, null, null, null, 0, null, null, null);

  private NodeStatusList() {}

  public static String render(List<NodeStatus> nodes, Format format) {
    return switch (format) {
      case TABLE -> table(nodes) + problems(nodes);
      case JSON -> Json.write(nodes);
      case CSV -> Json.csv(BLANK, nodes);
    };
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

  private static String table(List<NodeStatus> nodes) {
    Table<NodeStatus> table = new Table<>();
    if (nodes.stream().map(NodeStatus::cluster).distinct().count() > 1) {
      table.text("CLUSTER", node -> Units.text(node.cluster()));
    }
    return table
        .text("NODE", node -> Units.text(node.node()))
        .text("STATE", node -> Units.text(node.state()))
        .figure("GPUS SEEN", NodeStatus::gpus)
        .text("HOOK FIRED", node -> ago(node.hookFired(), node.hookUnknown()))
        .text("AGENT", node -> Units.text(node.agentVersion()))
        .text("HEARD", node -> ago(node.agentHeard(), "never"))
        .figure("MEASURED", node -> Units.percent(node.measuredPct()))
        .text("PROBLEM", node -> Units.text(node.problem()))
        .render(nodes);
  }

  private static String problems(List<NodeStatus> nodes) {
    String text =
        causes(nodes).stream()
            .map(cause -> Units.wrapped("* ", cause + ".", JobView.textWidth()))
            .collect(Collectors.joining());
    return text.isEmpty() ? "" : "\n" + text;
  }

  private static String ago(@Nullable Instant time, String otherwise) {
    return time == null
        ? otherwise
        : Units.span(Math.max(0, Clocks.SYSTEM.wallMs() - time.toEpochMilli()) / 1e3) + " ago";
  }
}
