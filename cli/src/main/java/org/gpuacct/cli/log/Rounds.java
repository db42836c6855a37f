package org.gpuacct.cli.log;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tells the GPUs apart in a log that does not name them: they come in bursts, always in one order.
 */
final class Rounds {
  /** nvidia-smi asks one GPU after the other, within milliseconds. */
  private static final long LONGEST_STEP_IN_ROUND_MS = 250;

  private Rounds() {}

  /** Takes rows in order of time, and returns those of each GPU. */
  static List<List<Row>> split(List<Row> rows, LogLines lines) {
    long[] stepsMs = SmiLog.sortedStepsMs(rows);
    long pauseMs = stepsMs.length == 0 ? 0 : stepsMs[stepsMs.length * 97 / 100];
    List<List<Row>> rounds = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      if (i == 0
          || rows.get(i).atMs() - rows.get(i - 1).atMs()
              > Math.min(pauseMs / 2, LONGEST_STEP_IN_ROUND_MS * 2)) {
        rounds.add(new ArrayList<>());
      }
      rounds.getLast().add(rows.get(i));
    }
    Map<Integer, Integer> rowsBySize =
        rounds.stream()
            .collect(Collectors.toMap(List::size, List::size, Integer::sum, TreeMap::new));
    int gpuCount = Collections.max(rowsBySize.entrySet(), Map.Entry.comparingByValue()).getKey();
    if (gpuCount == 1 || stepsMs[stepsMs.length / 4] > LONGEST_STEP_IN_ROUND_MS) {
      return List.of(rows);
    }
    List<List<Row>> gpus = Stream.<List<Row>>generate(ArrayList::new).limit(gpuCount).toList();
    for (List<Row> round : rounds) {

      for (int i = 0; i < round.size(); i++) {
        if (round.size() % gpuCount == 0) {
          gpus.get(i % gpuCount).add(round.get(i));
        } else {
          lines.skip(round.get(i).line(), "its round lacks a row, and no index column tells whose");
        }
      }
    }
    return gpus;
  }
}
