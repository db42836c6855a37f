package org.gpuacct.schedulers.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.FileHints;
import org.gpuacct.host.text.Lines;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.host.text.Timestamps;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.schedulers.history.CellSplitter;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code sacctmgr show event}: how many GPUs a cluster had, and when nodes were down or
 * drained.
 */
public final class NodeEvents {
  private static final String HOW_TO_GET_ONE =
      "make one with `SLURM_TIME_FORMAT=%s sacctmgr -P show event start=2026-01-01 format=Cluster,NodeName,Start,End,State,TRES`";

  private final TextInput input;
  private final Timestamps timestamps;

  /** An event that has not ended is taken to last this long, as a steward's word is. */
  private final long openEndMs = Clocks.SYSTEM.wallMs() + 3_600_000;

  private final Map<String, List<CapacitySpell>> byCluster = new TreeMap<>();

  private NodeEvents(TextInput input, FileHints hints) {
    this.input = input;
    timestamps = new Timestamps(input, hints);
  }

  /**
   * By the clusters that the file names. A line that cannot be read refuses it, since a lost outage
   * would pass for available time.
   *
   * @param sinceMs the start that sacctmgr was given; with none, the file is whole from its
   *     earliest end
   */
  public static Map<String, List<CapacitySpell>> read(
      TextInput input, FileHints hints, @Nullable Long sinceMs) {
    NodeEvents events = new NodeEvents(input, hints);
    events.readLines();
    if (events.byCluster.values().stream()
        .flatMap(List::stream)
        .noneMatch(spell -> spell.gpuCount() > 0)) {
      throw input.refusal(
          "has no event with GPUs; Slurm records them only where AccountingStorageTRES lists gres/gpu. State them under [[installed]], or "
              + HOW_TO_GET_ONE);
    }
    for (List<CapacitySpell> spells : events.byCluster.values()) {
      long wholeFromMs =
          sinceMs != null
              ? sinceMs
              : spells.stream().mapToLong(CapacitySpell::endMs).min().orElseThrow();
      long latestMs = spells.stream().mapToLong(CapacitySpell::endMs).max().orElseThrow();
      spells.add(CapacitySpell.of(CapacitySpell.Kind.PAST_COMPLETE, wholeFromMs, latestMs));
    }
    return events.byCluster;
  }

  private void readLines() {
    Lines lines = new Lines(input);
    String header =
        Stream.generate(() -> Objects.requireNonNullElse(lines.next(), "none"))
            .filter(line -> !line.isBlank())
            .findFirst()
            .orElseThrow();
    char delimiter =
        Stream.of('|', '\t', ';').filter(one -> header.indexOf(one) >= 0).findFirst().orElse(',');
    List<String> columns =
        CellSplitter.of(header, delimiter).stream()
            .map(name -> name.toLowerCase(Locale.ROOT).replaceAll("^time|\\s", ""))
            .toList();
    if (!columns.containsAll(List.of("nodename", "start", "end", "tres"))) {
      throw input.refusal("has no header with NodeName, Start, End and TRES; " + HOW_TO_GET_ONE);
    }
    for (String line = lines.next(); line != null; line = lines.next()) {
      try {
        if (!line.isBlank() && !line.equals(header)) {
          add(
              columns,
              delimiter == '|' ? List.of(line.split("\\|", -1)) : CellSplitter.of(line, delimiter));
        }
      } catch (BadLine e) {
        throw input.refusal(
            "cannot be read at line "
                + lines.number()
                + ": "
                + e.getMessage()
                + "; "
                + HOW_TO_GET_ONE);
      }
    }
  }

  private void add(List<String> columns, List<String> cells) {
    if (cells.size() != columns.size()) {
      throw new BadLine("its cells do not fit the header");
    }
    UnaryOperator<String> cell =
        name -> columns.contains(name) ? cells.get(columns.indexOf(name)).strip() : "";
    String node = cell.apply("nodename");
    long startMs = timeMs(cell.apply("start"));
    long endMs =
        cell.apply("end").matches("(?i)|unknown|none|0") ? openEndMs : timeMs(cell.apply("end"));
    // A cloud node that is powered down has an event too, and is there for any job that wants it.
    boolean isAsleep =
        cell.apply("state").matches("(?i)(idle|cloud|power)[^*]*")
            && !cell.apply("state").matches("(?i).*(drain|fail|maint).*");
    int gpus = Tres.allocatedGpus(cell.apply("tres"));
    if (node.isEmpty() || !isAsleep) {
      byCluster
          .computeIfAbsent(cell.apply("cluster"), _ -> new ArrayList<>())
          .add(
              new CapacitySpell(
                  node.isEmpty() ? CapacitySpell.Kind.PAST_INSTALLED : CapacitySpell.Kind.PAST_DOWN,
                  node.isEmpty() ? null : node,
                  null,
                  List.of(),
                  gpus,
                  startMs,
                  endMs));
    }
  }

  private long timeMs(String cell) {
    return timestamps.meaningsOfCellMs(cell).stream()
        .findFirst()
        .orElseThrow(() -> new BadLine("one of its times cannot be read"));
  }
}
