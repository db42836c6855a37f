package org.gpuacct.importer.log;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.text.SkippedLines;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.SortedRows;
import org.gpuacct.importer.series.SpillBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Tells the GPUs apart in a log that does not name them: they come in bursts, always in one order.
 */
final class RoundRobinGpus {
  /** nvidia-smi asks one GPU after the other, within milliseconds. */
  static final long LONGEST_STEP_IN_ROUND_MS = 250;

  private static final int ROWS_LOOKED_AT = 4_096;
  private static final int MOST_GPUS = 16;

  private RoundRobinGpus() {}

  static List<SortedRows> split(
      SortedRows all, TextInput input, SkippedLines lines, SpillBuffer spill) {
    Supplier<@Nullable Row> source = all.inOrder();
    List<Row> first = new ArrayList<>();
    for (Row row = source.get(); row != null && first.size() < ROWS_LOOKED_AT; row = source.get()) {
      first.add(row.copy());
    }
    long[] stepsMs =
        IntStream.range(1, first.size())
            .mapToLong(i -> first.get(i).atMs() - first.get(i - 1).atMs())
            .sorted()
            .toArray();
    if (stepsMs.length == 0 || stepsMs[stepsMs.length / 4] > LONGEST_STEP_IN_ROUND_MS) {
      return List.of(all);
    }
    long pauseMs = Math.min(stepsMs[stepsMs.length * 97 / 100] / 2, 2 * LONGEST_STEP_IN_ROUND_MS);
    List<List<Row>> rounds = new ArrayList<>();
    Iterator<Row> rows = first.iterator();
    forEachRound(() -> rows.hasNext() ? rows.next() : null, pauseMs, rounds::add);
    Map<Integer, Integer> rowsBySize =
        rounds.stream()
            .collect(Collectors.toMap(List::size, List::size, Integer::sum, TreeMap::new));
    int gpuCount = Collections.max(rowsBySize.entrySet(), Map.Entry.comparingByValue()).getKey();
    if (gpuCount == 1) {
      return List.of(all);
    }
    if (gpuCount > MOST_GPUS || first.stream().allMatch(row -> row.atMs() % 60_000 == 0)) {
      throw input.refusal(
          "has "
              + gpuCount
              + " rows for each time, and no index column; if those are GPUs, give --gpus "
              + gpuCount
              + ", and if its times have lost their seconds, --interval too");
    }
    if (20
            * IntStream.range(1, rounds.size())
                .filter(i -> isShuffled(rounds.get(i - 1).getLast(), rounds.get(i)))
                .count()
        > rounds.size() + 20) {
      throw input.refusal(
          "has been sorted, and has no index column, so only the order in which it was written tells its GPUs apart; use the original");
    }
    List<SortedRows> gpus = Stream.generate(() -> new SortedRows(spill)).limit(gpuCount).toList();
    forEachRound(
        all.inOrder(),
        pauseMs,
        round -> {
          for (int i = 0; i < round.size(); i++) {
            if (round.size() % gpuCount == 0) {
              gpus.get(i % gpuCount).add(round.get(i));
            } else {
              lines.add(
                  round.get(i).get(Row.LINE),
                  "its round lacks a row, and no index column tells whose");
            }
          }
        });
    return gpus;
  }

  private static void forEachRound(
      Supplier<@Nullable Row> source, long pauseMs, Consumer<List<Row>> reader) {
    List<Row> round = new ArrayList<>();
    for (Row row = source.get(); row != null; row = source.get()) {
      if (!round.isEmpty()
          && (row.atMs() - round.getLast().atMs() > pauseMs || round.size() == ROWS_LOOKED_AT)) {
        reader.accept(round);
        round = new ArrayList<>();
      }
      round.add(row.copy());
    }
    reader.accept(round);
  }

  /**
   * Rows with one time have only their lines to be ordered by, which must then be as they were
   * written.
   */
  private static boolean isShuffled(Row before, List<Row> round) {
    boolean hasTie = false;
    boolean isInPlace = true;
    for (int i = 0; i < round.size(); i++) {
      Row previous = i == 0 ? before : round.get(i - 1);
      long lines = round.get(i).get(Row.LINE) - previous.get(Row.LINE);
      hasTie |= round.get(i).atMs() == previous.atMs() && !round.get(i).readsAs(previous);
      isInPlace &= lines > 0 && lines <= 4;
    }
    return hasTie && !isInPlace;
  }
}
