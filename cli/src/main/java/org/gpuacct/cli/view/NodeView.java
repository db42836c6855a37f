package org.gpuacct.cli.view;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.output.CsvText;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Json;
import org.gpuacct.reports.output.Table;

/** The nodes' GPUs: a mark for each, or a line. */
public final class NodeView {
  /** How a state is drawn. Its mark tells it without the colour. */
  private record Style(NodeGpu.State state, String mark, String colour, boolean isTrouble) {}

  private static final List<Style> STYLES =
      List.of(
          new Style(NodeGpu.State.BUSY, "#", Canvas.GREEN, false),
          new Style(NodeGpu.State.IDLE, "i", Canvas.YELLOW, false),
          new Style(NodeGpu.State.FREE, ".", "", false),
          new Style(NodeGpu.State.DRAINED, "d", "", false),
          new Style(NodeGpu.State.PAUSED, "p", "", false),
          new Style(NodeGpu.State.UNASSIGNED, "U", Canvas.MAGENTA, true),
          new Style(NodeGpu.State.SICK, "X", Canvas.RED, true),
          new Style(NodeGpu.State.STALE, "?", Canvas.RED, true),
          new Style(NodeGpu.State.UNMEASURED, "-", "", false));

  private NodeView() {}

  public static String render(List<NodeGpu> gpus, Format format, Canvas canvas) {
    return switch (format) {
      case TABLE -> legend(gpus, canvas) + "\n" + String.join("\n", table(gpus, canvas)) + "\n";
      case JSON -> Json.write(gpus);
      case CSV -> csv(gpus);
    };
  }

  /** A line for each node. Where not all fit, those in trouble come first. */
  public static List<String> overview(List<NodeGpu> gpus, int maxNodes, Canvas canvas) {
    if (gpus.isEmpty()) {
      return List.of();
    }
    boolean severalClusters = gpus.stream().map(NodeGpu::cluster).distinct().count() > 1;
    Map<String, List<NodeGpu>> nodes =
        gpus.stream()
            .collect(
                Collectors.groupingBy(
                    gpu -> Units.text((severalClusters ? gpu.cluster() + ": " : "") + gpu.node()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    int width = nodes.keySet().stream().mapToInt(String::length).max().orElseThrow();
    List<String> lines = new ArrayList<>(List.of(legend(gpus, canvas)));
    nodes.entrySet().stream()
        .sorted(
            Comparator.comparing(
                node -> nodes.size() > maxNodes && trouble(node.getValue()).isEmpty()))
        .limit(maxNodes)
        .forEach(
            node ->
                lines.add(
                    ("  "
                            + node.getKey()
                            + " ".repeat(width - node.getKey().length() + 2)
                            + node.getValue().stream()
                                .map(gpu -> canvas.paint(style(gpu).colour(), style(gpu).mark()))
                                .collect(Collectors.joining(" "))
                            + "  "
                            + trouble(node.getValue()))
                        .stripTrailing()));
    lines.add(
        nodes.size() > maxNodes
            ? "  and " + Units.count(nodes.size() - maxNodes, "more node")
            : "");
    return lines;
  }

  public static String legend(List<NodeGpu> gpus, Canvas canvas) {
    if (gpus.isEmpty()) {
      return "No agent has been heard in the past week.";
    }
    Map<Style, Long> counts =
        gpus.stream().collect(Collectors.groupingBy(NodeView::style, Collectors.counting()));
    boolean simulated =
        gpus.stream()
            .anyMatch(
                gpu -> gpu.uuid() != null && gpu.uuid().startsWith(Gpu.SIMULATED_UUID_PREFIX));
    return (simulated ? "Simulated GPUs: " : "GPUs: ")
        + STYLES.stream()
            .filter(counts::containsKey)
            .map(
                style ->
                    counts.get(style)
                        + " "
                        + style.state().word()
                        + " ("
                        + canvas.paint(style.colour(), style.mark())
                        + ")")
            .collect(Collectors.joining(", "));
  }

  /** The headings, and a line for each GPU. */
  public static List<String> table(List<NodeGpu> gpus, Canvas canvas) {
    List<String> lines =
        new Table<NodeGpu>()
            .cluster(NodeGpu::cluster)
            .text("NODE", NodeGpu::node)
            .figure("GPU", NodeGpu::label)
            .text("STATE", NodeView::state)
            .text("JOB", gpu -> names(gpu.jobs()))
            .text("USER", gpu -> names(gpu.users()))
            .figure("UTIL", gpu -> Units.percent(gpu.live().utilizationPct()))
            .figure("MEMORY", gpu -> Units.bytes(gpu.live().memoryUsedBytes()))
            .figure("POWER", gpu -> Units.watts(gpu.live().powerWatts()))
            .text("MODEL", NodeGpu::model)
            .expendable("MODEL", "POWER")
            .render(gpus, canvas.width())
            .lines()
            .toList();
    return IntStream.range(0, lines.size())
        .mapToObj(
            i ->
                i == 0 || style(gpus.get(i - 1)).state() == NodeGpu.State.BUSY
                    ? lines.get(i)
                    : canvas.paint(style(gpus.get(i - 1)).colour(), lines.get(i)))
        .toList();
  }

  private static String trouble(List<NodeGpu> gpus) {
    if (style(gpus.getFirst()).state() == NodeGpu.State.STALE || gpus.getFirst().index() == null) {
      return state(gpus.getFirst());
    }
    return gpus.stream()
        .filter(gpu -> style(gpu).isTrouble())
        .map(gpu -> "GPU " + gpu.label() + " " + state(gpu))
        .collect(Collectors.joining(", "));
  }

  private static String state(NodeGpu gpu) {
    Double seconds =
        style(gpu).state() == NodeGpu.State.IDLE
            ? gpu.live().idleSeconds()
            : gpu.live().stale() ? gpu.live().ageSeconds() : null;
    return Units.text(gpu.state())
        + (seconds != null
            ? " " + Units.span(seconds)
            : gpu.index() == null ? ", no GPU read" : "");
  }

  private static String names(List<String> names) {
    return Units.text(names.isEmpty() ? null : String.join(",", names));
  }

  private static Style style(NodeGpu gpu) {
    return STYLES.stream()
        .filter(style -> style.state().word().equals(gpu.state()))
        .findFirst()
        .orElse(STYLES.getLast());
  }

  private static String csv(List<NodeGpu> gpus) {
    return CsvText.of(
        CsvText.header(
            Live.class,
            "cluster",
            "node",
            "index",
            "slice",
            "uuid",
            "model",
            "state",
            "jobs",
            "users"),
        gpus.stream()
            .map(
                gpu ->
                    CsvText.row(
                        gpu.live(),
                        gpu.cluster(),
                        gpu.node(),
                        gpu.index(),
                        gpu.slice(),
                        gpu.uuid(),
                        gpu.model(),
                        gpu.state(),
                        String.join(" ", gpu.jobs()),
                        String.join(" ", gpu.users()))));
  }
}
