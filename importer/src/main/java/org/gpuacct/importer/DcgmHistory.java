package org.gpuacct.importer;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.host.Log;
import org.gpuacct.host.text.Progress;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.SortedRows;
import org.gpuacct.importer.series.SpillBuffer;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Metric;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.reports.HeldGpu;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Imports what Prometheus has scraped from dcgm-exporter, node by node and in pages of time. It
 * asks for the readings themselves, since a query over steps would fill gaps of up to five minutes.
 */
public final class DcgmHistory {
  private static final long LONGEST_PAGE_MS = 12 * 3_600_000;
  private static final long SHORTEST_PAGE_MS = 60_000;
  private static final List<String> NODE_LABELS = List.of("Hostname", "hostname", "instance");

  /** Where a metric goes, what one of it comes to, and the most that can be true. */
  private record Reading(int slot, double factor, double most) {}

  /** A node, and the label that has its name. */
  private record Node(String label, String name) {}

  private static final int USED = Row.slot(Metric.MEMORY_USED_BYTES);
  private static final int TOTAL = Row.slot(Metric.MEMORY_TOTAL_BYTES);

  private static final int UTILIZATION = Row.slot(Metric.UTILIZATION_PERMILLE);

  /** The places, behind those of a row, of what goes into a row's figures. */
  private static final int FREE = Row.WIDTH;

  private static final int RESERVED = FREE + 1;
  private static final int ENGINE = FREE + 2;

  private static final Map<String, Reading> METRICS =
      Map.ofEntries(
          Map.entry("DCGM_FI_DEV_GPU_UTIL", new Reading(UTILIZATION, 10, 100)),
          Map.entry("DCGM_FI_PROF_GR_ENGINE_ACTIVE", new Reading(ENGINE, 1e3, 1)),
          Map.entry(
              "DCGM_FI_DEV_MEM_COPY_UTIL",
              new Reading(Row.slot(Metric.BANDWIDTH_PERMILLE), 10, 100)),
          Map.entry("DCGM_FI_DEV_FB_USED", new Reading(USED, 0x1p20, 1e7)),
          Map.entry("DCGM_FI_DEV_FB_FREE", new Reading(FREE, 0x1p20, 1e7)),
          Map.entry("DCGM_FI_DEV_FB_RESERVED", new Reading(RESERVED, 0x1p20, 1e7)),
          Map.entry("DCGM_FI_DEV_FB_TOTAL", new Reading(TOTAL, 0x1p20, 1e7)),
          Map.entry("DCGM_FI_DEV_POWER_USAGE", new Reading(Row.POWER_MILLIWATTS, 1e3, 1e4)),
          Map.entry(
              "DCGM_FI_DEV_GPU_TEMP", new Reading(Row.slot(Metric.TEMPERATURE_CELSIUS), 1, 200)),
          Map.entry("DCGM_FI_PROF_SM_ACTIVE", new Reading(Row.slot(Metric.SM_PERMILLE), 1e3, 1)),
          Map.entry(
              "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
              new Reading(Row.slot(Metric.TENSOR_PERMILLE), 1e3, 1)));

  private final Prometheus prometheus;
  private final TimeRange period;
  private final String matchers;
  private final Set<String> warnings = new LinkedHashSet<>();
  private long pageMs = LONGEST_PAGE_MS;
  private volatile double share;
  private boolean hasUtilization;

  /** Takes label matchers, such as {@code cluster="a"}, or the empty text. */
  public DcgmHistory(Prometheus prometheus, TimeRange period, String select) {
    this.prometheus = prometheus;
    this.period = period;
    String own = select.strip().replaceAll("^\\{|}$", "");
    this.matchers =
        "__name__=~\""
            + String.join("|", new TreeSet<>(METRICS.keySet()))
            + "\""
            + (own.isEmpty() ? "" : "," + own);
  }

  public void deliver(ImportSender sender, String cluster, @Nullable String nodeLabel)
      throws IOException {
    List<String> labels = nodeLabel == null ? NODE_LABELS : List.of(nodeLabel);
    // The exporter has renamed its label, so a period may have both. The address is the last
    // resort.
    List<Node> nodes = new ArrayList<>();
    for (String label : labels) {
      if (nodes.isEmpty() || !label.equals("instance")) {
        prometheus
            .ask(
                "label/" + label + "/values",
                QueryString.NONE
                    .with("match%5B%5D", "{" + matchers + "}")
                    .with("start", seconds(period.startMs()))
                    .with("end", seconds(period.endMs())),
                warnings::add)
            .forEach(value -> nodes.add(new Node(label, value.asString(""))));
      }
    }
    if (nodes.isEmpty()) {
      throw new Failure(
          prometheus
              + " has no series of dcgm-exporter with the label "
              + String.join(" or ", labels)
              + " in that period; check --since, --select and --node-label");
    }
    try (Progress _ =
        new Progress(
            "reading " + Units.count(nodes.size(), "node") + " from " + prometheus, () -> share)) {
      for (int i = 0; i < nodes.size(); i++) {
        try (SpillBuffer spill = new SpillBuffer()) {
          int done = i;
          read(nodes.get(i), spill, part -> share = (done + part) / nodes.size())
              .forEach(gpu -> sender.send(cluster, gpu));
        }
      }
    }
    warnings.forEach(warning -> Log.say(prometheus + ": " + warning));
  }

  private Collection<LoggedGpu> read(Node node, SpillBuffer spill, DoubleConsumer progress) {
    String selector =
        "{"
            + matchers
            + ","
            + node.label()
            + "="
            + JsonMapper.shared().writeValueAsString(node.name())
            + "}";
    Map<String, LoggedGpu> gpus = new TreeMap<>();
    hasUtilization = false;
    for (long fromMs = period.startMs(); fromMs < period.endMs(); ) {
      long toMs = Math.min(period.endMs(), fromMs + pageMs);
      try {
        JsonNode page =
            prometheus.ask(
                "query",
                QueryString.NONE
                    .with("query", selector + "[" + Math.ceilDiv(toMs - fromMs, 1000) + "s]")
                    .with("time", seconds(toMs)),
                warnings::add);
        add(
            page.path("result"),
            fromMs,
            gpus,
            labels ->
                new LoggedGpu(
                    null,
                    node.name(),
                    labels.path("gpu").asInt(0),
                    uuid(labels),
                    labels.path("modelName").asString("unknown"),
                    HeldGpu.Part.WHOLE,
                    new SortedRows(spill)));
        fromMs = toMs;
        progress.accept((double) (toMs - period.startMs()) / period.lengthMs());
      } catch (Prometheus.TooMuch e) {
        if (pageMs <= SHORTEST_PAGE_MS) {
          throw new Failure(
              e.getMessage()
                  + ", even for a minute of one node; try again later, or raise its limits",
              e);
        }
        pageMs /= 2;
      }
    }
    if (!hasUtilization && !gpus.isEmpty()) {
      warnings.add(
          "warning: some nodes have no utilization of whole GPUs, so their jobs stay unmeasured; the exporter needs DCGM_FI_DEV_GPU_UTIL or DCGM_FI_PROF_GR_ENGINE_ACTIVE");
    }
    return gpus.values();
  }

  /** A scrape's values have one time. A GPU that jobs share has the same series once for each. */
  private void add(
      JsonNode page,
      long afterMs,
      Map<String, LoggedGpu> gpus,
      Function<JsonNode, LoggedGpu> maker) {
    Map<SortedRows, NavigableMap<Long, Map<Integer, Long>>> rows = new HashMap<>();
    for (JsonNode series : page) {
      JsonNode labels = series.path("metric");
      Reading reading = METRICS.get(labels.path("__name__").asString(""));
      boolean isSlice = labels.has("GPU_I_ID");
      if (isSlice) {
        warnings.add(
            "of a card that is divided into slices, only the power and temperature are imported");
      }
      if (reading != null
          && labels.has("gpu")
          && (!isSlice || labels.path("__name__").asString("").matches(".*(POWER_USAGE|TEMP)"))) {
        SortedRows track =
            gpus.computeIfAbsent(
                    labels.path("gpu").asString("") + " " + uuid(labels), _ -> maker.apply(labels))
                .rows();
        NavigableMap<Long, Map<Integer, Long>> own =
            rows.computeIfAbsent(track, _ -> new TreeMap<>());
        series
            .path("values")
            .forEach(
                point ->
                    set(
                        own.computeIfAbsent(
                            Math.round(point.path(0).asDouble(0) * 1000), _ -> new HashMap<>()),
                        reading,
                        point.path(1).asDouble(Double.NaN)));
      }
    }
    rows.forEach(
        (track, own) ->
            own.tailMap(afterMs, false)
                .forEach(
                    (atMs, values) -> {
                      Row row = row(atMs, values);
                      hasUtilization |= row.get(UTILIZATION) != Row.UNKNOWN;
                      track.add(row);
                    }));
  }

  /** The memory that the driver keeps for itself is neither used nor free. */
  private static Row row(long atMs, Map<Integer, Long> values) {
    if (values.containsKey(USED) && values.containsKey(FREE)) {
      values.putIfAbsent(
          TOTAL,
          Stream.of(USED, FREE, RESERVED).mapToLong(slot -> values.getOrDefault(slot, 0L)).sum());
    }
    values.putIfAbsent(UTILIZATION, values.getOrDefault(ENGINE, Row.UNKNOWN));
    Row row = new Row();
    row.set(Row.AT_MS, atMs);
    values.forEach(
        (slot, value) -> {
          if (slot < Row.WIDTH) {
            row.set(slot, value);
          }
        });
    return row;
  }

  /** The exporter lets its markers for a blank value out, which lie near 9.2e18. */
  private static void set(Map<Integer, Long> values, Reading reading, double value) {
    if (value >= 0 && value <= reading.most()) {
      values.put(reading.slot(), Math.round(value * reading.factor()));
    } else if (!Double.isNaN(value)) {
      values.merge(Row.slot(Metric.DROPPED_READINGS), 1L, Long::sum);
    }
  }

  private static @Nullable String uuid(JsonNode labels) {
    return labels.path(labels.has("UUID") ? "UUID" : "uuid").stringValue(null);
  }

  private static String seconds(long ms) {
    return BigDecimal.valueOf(ms, 3).toPlainString();
  }
}
