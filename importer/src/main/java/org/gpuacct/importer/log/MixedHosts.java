package org.gpuacct.importer.log;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.gpuacct.importer.series.Row;
import org.gpuacct.importer.series.SortedRows;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether what reads as one GPU is several, as where hosts have written to one file. Each
 * of them then keeps a pace of its own, with the others' rows between its steps.
 */
final class MixedHosts {
  /** Of one GPU. That is a day and a half at a row a second. */
  private static final int MOST_ROWS = 1 << 17;

  /** A value that changes by chance keeps a pace for a few steps. */
  private static final int FEWEST_STEPS_IN_ONE_PACE = 5;

  private static final int FEWEST_TURNS = 8;
  private static final int MOST_HOSTS = 16;
  private static final int MOST_VALUES = 4_096;

  /** A row. Its part is how often the times had gone back before it. */
  private record Seen(long atMs, int part, int readings, List<String> labels) {}

  /**
   * A column whose values tell the GPUs apart.
   *
   * @param isCertain false where all rows together keep one pace too, as if the column only took
   *     turns
   */
  record Column(int position, boolean isCertain) {}

  private final List<Seen> rows = new ArrayList<>();
  private final List<Integer> positions;
  private final int width;
  private final Map<String, String> values = new HashMap<>();
  private final long burstMs;
  private @Nullable SortedRows track;
  private String timeAfterStepBack = "";
  private long lineOfStepBack;
  private int part;

  /** Takes whether rows name their GPUs; else those of one host come in bursts. */
  MixedHosts(RowParser columns, boolean namesGpus) {
    List<ColumnHeading> headings = columns.headings();
    width = headings.size();
    positions =
        IntStream.range(0, headings.size())
            .filter(i -> headings.get(i).mayTellApart())
            .boxed()
            .toList();
    burstMs = namesGpus ? 0 : RoundRobinGpus.LONGEST_STEP_IN_ROUND_MS;
  }

  /** Only the first GPU's rows are looked at. */
  void add(SortedRows its, Row row, RowParser columns) {
    track = track == null ? its : track;
    if (!its.equals(track) || rows.size() == MOST_ROWS) {
      return;
    }
    if (!rows.isEmpty() && row.atMs() < rows.getLast().atMs() && ++part == 1) {
      lineOfStepBack = row.get(Row.LINE);
      timeAfterStepBack = RowTimes.text(columns);
    }
    List<String> labels = new ArrayList<>(positions.size());
    for (int position : positions) {
      String cell = columns.headings().size() == width ? columns.cell(position) : "";
      labels.add(
          values.size() < MOST_VALUES
              ? values.computeIfAbsent(cell, _ -> cell)
              : values.getOrDefault(cell, ""));
    }
    rows.add(new Seen(row.atMs(), part, row.hashOfReadings(), labels));
  }

  /** Where there are several, such as a rack and a host, the one with the most values. */
  Optional<Column> column() {
    List<Seen> sorted = rows.stream().sorted(Comparator.comparingLong(Seen::atMs)).toList();
    return IntStream.range(0, positions.size())
        .mapToObj(i -> Map.entry(positions.get(i), series(sorted, row -> row.labels().get(i))))
        .filter(column -> column.getValue() > 1)
        .max(Map.Entry.comparingByValue())
        .map(column -> new Column(column.getKey(), !hasOnePace(sorted)));
  }

  /** The line from which the log goes through the same times again, with other rows. */
  OptionalLong repeat() {
    Set<List<Long>> known = new HashSet<>();
    List<Seen> sorted =
        rows.stream()
            .filter(row -> known.add(List.of(row.atMs(), (long) row.readings())))
            .sorted(Comparator.comparingLong(Seen::atMs))
            .toList();
    long switches =
        IntStream.range(1, sorted.size())
            .filter(i -> sorted.get(i).part() != sorted.get(i - 1).part())
            .count();
    // A clock that was set back a little does the same to a few rows, and sorting keeps the pace.
    return 10 * switches > sorted.size() && series(sorted, Seen::part) > 1 && !hasOnePace(sorted)
        ? OptionalLong.of(lineOfStepBack)
        : OptionalLong.empty();
  }

  /**
   * How many paces take turns in the rows, if they are several. One host's steps are alike, but for
   * the rounding of its times to seconds.
   */
  OptionalInt interleavedPaces() {
    long[] timesMs = rows.stream().mapToLong(Seen::atMs).sorted().distinct().toArray();
    IntToLongFunction stepMs = i -> timesMs[i] - timesMs[i - 1];
    IntPredicate repeatsAfter =
        count ->
            timesMs.length >= FEWEST_TURNS * count
                && 10
                        * IntStream.range(count + 1, timesMs.length)
                            .filter(
                                i ->
                                    Math.abs(stepMs.applyAsLong(i) - stepMs.applyAsLong(i - count))
                                        <= 200)
                            .count()
                    >= 9L * (timesMs.length - count - 1);
    long uneven =
        IntStream.range(2, timesMs.length)
            .filter(i -> Math.abs(stepMs.applyAsLong(i) - stepMs.applyAsLong(i - 1)) > 1_200)
            .count();
    return burstMs > 0 || 5 * uneven < timesMs.length
        ? OptionalInt.empty()
        : IntStream.rangeClosed(2, MOST_HOSTS).filter(repeatsAfter).findFirst();
  }

  /** The time to which rows that are otherwise in order go back. */
  Optional<String> onlyStepBack() {
    return part == 1 ? Optional.of(timeAfterStepBack) : Optional.empty();
  }

  /** How many of the groups of rows keep a pace of their own around the rows of others. */
  private long series(List<Seen> sorted, Function<Seen, Object> label) {
    Map<Object, List<Integer>> groups = new HashMap<>();
    for (int i = 0; i < sorted.size(); i++) {
      List<Integer> group =
          groups.computeIfAbsent(label.apply(sorted.get(i)), _ -> new ArrayList<>());
      if (group.isEmpty() || sorted.get(i).atMs() - sorted.get(group.getLast()).atMs() > burstMs) {
        group.add(i);
      }
    }
    int fewest = hasOnePace(sorted) ? FEWEST_STEPS_IN_ONE_PACE : 2;
    List<List<Integer>> series =
        groups.values().stream()
            .filter(
                group -> {
                  List<Integer> steady = steadySteps(group.stream().map(sorted::get).toList());
                  Object own = label.apply(sorted.get(group.getFirst()));
                  long around =
                      steady.stream()
                          .map(group::get)
                          .filter(i -> !label.apply(sorted.get(i - 1)).equals(own))
                          .filter(
                              i ->
                                  burstMs == 0
                                      || sorted.get(i).atMs() - sorted.get(i - 1).atMs() > burstMs)
                          .count();
                  return 10L * steady.size() >= 8L * (group.size() - 1) && around >= fewest;
                })
            .toList();
    // A label with many values has a few that look so by chance.
    return 5 * series.stream().mapToInt(List::size).sum()
            > 4 * groups.values().stream().mapToInt(List::size).sum()
        ? series.size()
        : 0;
  }

  private boolean hasOnePace(List<Seen> sorted) {
    return 10L * steadySteps(sorted).size() >= 8L * (sorted.size() - 1);
  }

  /** The positions of the rows that come the usual time after the one before. */
  private static List<Integer> steadySteps(List<Seen> rows) {
    IntToLongFunction stepMs = i -> rows.get(i).atMs() - rows.get(i - 1).atMs();
    long[] stepsMs = IntStream.range(1, rows.size()).mapToLong(stepMs).sorted().toArray();
    long usualMs = stepsMs.length == 0 ? 0 : stepsMs[stepsMs.length / 2];
    return IntStream.range(1, rows.size())
        .filter(i -> usualMs > 0 && 4 * Math.abs(stepMs.applyAsLong(i) - usualMs) <= usualMs)
        .boxed()
        .toList();
  }
}
