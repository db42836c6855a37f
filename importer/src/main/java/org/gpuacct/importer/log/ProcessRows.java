package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.SortedRows;
import org.gpuacct.model.Metric;
import org.jspecify.annotations.Nullable;

/** Makes a GPU's rows of those of its processes, for a log that has a row for each. */
final class ProcessRows {
  private static final int MEMORY = Row.slot(Metric.MEMORY_USED_BYTES);
  private static final int MAX_PROCESSES = 100_000;

  private final TextInput input;
  private final BiConsumer<SortedRows, Row> reader;

  /** By process: those of the latest moment, or all that have ended. */
  private final Map<SortedRows, Map<String, Row>> waiting = new HashMap<>();

  private final boolean areTotals;

  /** Takes whether each row has the means over a process's whole life. */
  ProcessRows(TextInput input, boolean areTotals, BiConsumer<SortedRows, Row> reader) {
    this.input = input;
    this.areTotals = areTotals;
    this.reader = reader;
  }

  /** A list of totals that is printed again has the same processes again, and the latest counts. */
  void add(SortedRows track, @Nullable String pid, Row row) {
    Map<String, Row> rows = waiting.computeIfAbsent(track, _ -> new LinkedHashMap<>());
    if (!areTotals && !rows.isEmpty()) {
      long stepMs = Math.abs(row.atMs() - rows.values().iterator().next().atMs());
      if (stepMs > RoundRobinGpus.LONGEST_STEP_IN_ROUND_MS
          || (rows.containsKey(pid) && stepMs > 0)) {
        finish(track, rows);
      }
    }
    if (rows.size() == MAX_PROCESSES) {
      throw input.refusal(
          "has more than the limit of " + MAX_PROCESSES + " processes on a GPU; split it");
    }
    if (!areTotals && rows.containsKey(pid) && !requireNonNull(rows.get(pid)).readsAs(row)) {
      throw input.refusal(
          "has one process twice at one time, as in line "
              + row.get(Row.LINE)
              + "; add gpu_uuid to --query-compute-apps, which tells its GPUs apart");
    }
    rows.put(requireNonNullElse(pid, "line " + row.get(Row.LINE)), row.copy());
  }

  void finish() {
    waiting.forEach(this::finish);
  }

  private void finish(SortedRows track, Map<String, Row> rows) {
    if (areTotals) {
      long atMs = 0;
      for (Row row : rows.values()) {
        atMs += row.get(Row.SPAN_MS);
        row.set(Row.AT_MS, atMs);
        reader.accept(track, row);
      }
    } else {
      Row sum = rows.values().iterator().next();
      sum.set(
          MEMORY,
          rows.values().stream()
              .mapToLong(row -> row.get(MEMORY))
              .filter(bytes -> bytes >= 0)
              .reduce(Long::sum)
              .orElse(Row.UNKNOWN));
      reader.accept(track, sum);
    }
    rows.clear();
  }
}
