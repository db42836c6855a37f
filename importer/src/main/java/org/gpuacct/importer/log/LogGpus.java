package org.gpuacct.importer.log;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.text.BadLine;
import org.gpuacct.host.text.SkippedLines;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.importer.series.LoggedGpu;
import org.gpuacct.importer.series.SortedRows;
import org.gpuacct.importer.series.SpillBuffer;
import org.gpuacct.reports.HeldGpu;
import org.jspecify.annotations.Nullable;

/** The GPUs of a log, and which of them a row is of. */
final class LogGpus {
  static final String NUMBERED_GPU = "(?i)(gpu|nvidia|card|cuda:?) ?\\d{1,4}";

  private static final int MAX_GPUS = 4_096;
  private static final List<LogField> IDENTITIES =
      List.of(LogField.UUID, LogField.INDEX, LogField.BUS, LogField.SERIAL);
  private static final List<LogField> PLACES =
      List.of(
          LogField.CLUSTER,
          LogField.JOB,
          LogField.ATTEMPT,
          LogField.RECORD,
          LogField.NODE,
          LogField.GROUP,
          LogField.SLICE,
          LogField.TILE);

  /** What tells one GPU from the others. Its name is empty where the log has no column for that. */
  private record Key(String place, String name) {}

  private final TextInput input;
  private final SpillBuffer spill;
  private final int turns;
  private final Map<Key, LoggedGpu> gpus = new LinkedHashMap<>();

  /** By their cells as they stand, so that those are made sense of only once. */
  private final Map<List<String>, SortedRows> byCells = new HashMap<>();

  private RowParser columns;
  private int[] positions = {};
  private boolean namesGpus;
  private long rows;

  /** Takes how many GPUs take turns where rows name none, or 0 to go by their times. */
  LogGpus(TextInput input, SpillBuffer spill, RowParser columns, int turns) {
    this.input = input;
    this.spill = spill;
    this.turns = turns;
    this.columns = columns;
    use(columns);
  }

  void use(RowParser others) {
    columns = others;
    namesGpus = IDENTITIES.stream().anyMatch(others::has);
    positions =
        Stream.concat(IDENTITIES.stream(), PLACES.stream())
            .filter(others::has)
            .mapToInt(others::position)
            .toArray();
    byCells.clear();
  }

  /** That of the line which the columns have taken. */
  SortedRows trackOfRow() {
    String turn = namesGpus || turns == 0 ? "" : String.valueOf(rows % turns);
    List<String> cells = new ArrayList<>(positions.length + 1);
    cells.add(turn);
    for (int position : positions) {
      cells.add(columns.cell(position));
    }
    SortedRows track = byCells.get(cells);
    if (track == null) {
      track = find(cells, turn);
    }
    rows++;
    return track;
  }

  boolean namesGpus() {
    return namesGpus;
  }

  /** A line that cannot be read was some GPU's turn all the same. */
  void missRow() {
    rows += rows > 0 ? 1 : 0;
  }

  List<SortedRows> tracks() {
    return gpus.values().stream().map(LoggedGpu::rows).toList();
  }

  List<LoggedGpu> finish(SkippedLines lines, Consumer<String> warn) {
    List<LoggedGpu> all = new ArrayList<>();
    gpus.entrySet().stream()
        .sorted(
            Comparator.comparing((Map.Entry<Key, LoggedGpu> one) -> one.getKey().place())
                .thenComparing(one -> requireNonNullElse(one.getValue().index(), 0))
                .thenComparing(one -> one.getKey().name()))
        .forEach(
            one -> {
              LoggedGpu gpu = one.getValue();
              List<SortedRows> tracks =
                  one.getKey().name().isEmpty()
                      ? RoundRobinGpus.split(gpu.rows(), input, lines, spill)
                      : List.of(gpu.rows());
              if (tracks.size() > 1) {
                warn.accept(
                    "it has no index column; its rows come in rounds of "
                        + tracks.size()
                        + ", and are read as that many GPUs; --gpus says otherwise");
              }
              for (SortedRows track : tracks) {
                int position =
                    (int)
                        all.stream()
                            .filter(other -> Objects.equals(other.node(), gpu.node()))
                            .count();
                all.add(
                    gpu.with(
                        gpu.node(),
                        gpu.index() != null || gpu.job() != null
                            ? gpu.index()
                            : Integer.valueOf(position),
                        track));
              }
            });
    return columns.has(LogField.TILE)
        ? all.stream().map(tile -> withItsShare(tile, all)).toList()
        : all;
  }

  private static LoggedGpu withItsShare(LoggedGpu tile, List<LoggedGpu> all) {
    long tiles =
        all.stream()
            .filter(
                other ->
                    Objects.equals(other.node(), tile.node())
                        && Objects.equals(other.index(), tile.index()))
            .count();
    return new LoggedGpu(
        null,
        tile.node(),
        tile.index(),
        tile.uuid(),
        tile.model(),
        new HeldGpu.Part(tile.part().slice(), 1.0 / tiles, false, null),
        tile.rows());
  }

  private SortedRows find(List<String> cells, String turn) {
    Integer index =
        columns.has(LogField.INDEX)
            ? whole(LogField.INDEX)
            : turn.isEmpty() ? null : Integer.valueOf(turn);
    String name =
        IDENTITIES.stream()
            .filter(field -> columns.text(field) != null)
            .findFirst()
            .map(
                field ->
                    field == LogField.INDEX
                        ? String.valueOf(index)
                        : requireNonNull(columns.text(field)).toLowerCase(Locale.ROOT))
            .orElse(turn);
    boolean isUnseen = name.isEmpty() && columns.isSaved();
    if (name.isEmpty()
        && namesGpus
        && !isUnseen
        && (columns.has(LogField.INDEX) || columns.has(LogField.UUID))) {
      throw new BadLine("it names no GPU");
    }
    if (gpus.size() == MAX_GPUS || byCells.size() == 4 * MAX_GPUS) {
      throw input.refusal(
          "has more than the limit of "
              + MAX_GPUS
              + " GPUs; split it, or if its index only counts rows, leave that out with --columns");
    }
    // Saved samples have a row with no name for each GPU that no agent reported.
    Key key =
        new Key(
            PLACES.stream()
                .filter(field -> field != LogField.SLICE && field != LogField.TILE)
                .map(field -> requireNonNullElse(columns.text(field), ""))
                .collect(Collectors.joining("\0")),
            isUnseen
                ? "~" + rows
                : name + (columns.has(LogField.TILE) ? "." + whole(LogField.TILE) : ""));
    SortedRows track =
        gpus.computeIfAbsent(
                gpus.containsKey(key) ? key : earlier(key, index), _ -> describe(index))
            .rows();
    if (!isUnseen) {
      byCells.put(cells, track);
    }
    return track;
  }

  /** A log that is restarted with other fields may gain or lose its UUIDs, and keep its GPUs. */
  private Key earlier(Key key, @Nullable Integer index) {
    if (index == null || columns.isSaved()) {
      return key;
    }
    boolean hasUuid = columns.text(LogField.UUID) != null;
    List<Key> alike =
        gpus.entrySet().stream()
            .filter(one -> one.getKey().place().equals(key.place()))
            .filter(one -> index.equals(one.getValue().index()))
            .filter(one -> hasUuid != (one.getValue().uuid() != null))
            .map(Map.Entry::getKey)
            .toList();
    return alike.size() == 1 ? alike.getFirst() : key;
  }

  private LoggedGpu describe(@Nullable Integer index) {
    String job = columns.text(LogField.JOB);
    String written = requireNonNullElse(columns.text(LogField.SHARE), "1").replace(',', '.');
    double share = written.matches("1(\\.0*)?|0?\\.\\d+") ? Double.parseDouble(written) : 0;
    if (share == 0) {
      throw new BadLine("its share is not above 0 and at most 1");
    }
    Integer slice = whole(columns.has(LogField.TILE) ? LogField.TILE : LogField.SLICE);
    String node =
        Stream.of(LogField.NODE, LogField.GROUP)
            .flatMap(field -> Stream.ofNullable(columns.text(field)))
            .collect(Collectors.joining("/"));
    return new LoggedGpu(
        job == null
            ? null
            : new LoggedGpu.Job(
                job,
                requireNonNullElse(whole(LogField.ATTEMPT), 1),
                columns.text(LogField.USER),
                columns.text(LogField.ACCOUNT),
                columns.text(LogField.CLUSTER),
                columns.text(LogField.RECORD)),
        node.isEmpty() ? null : node,
        index,
        columns.text(LogField.UUID),
        columns.text(LogField.NAME),
        new HeldGpu.Part(slice, share, share < 1 && slice == null, null),
        new SortedRows(spill));
  }

  private @Nullable Integer whole(LogField field) {
    String text = columns.text(field);
    if (text != null && text.matches("GPU-C?I \\d+")) {
      throw new BadLine("it is of a MIG instance, whose share of its GPU the log does not tell");
    }
    if (text != null && !text.matches(NUMBERED_GPU + "|\\d{1,4}([.,]0*)?")) {
      throw new BadLine("its " + field.word + " is no whole number");
    }
    return text == null ? null : Integer.valueOf(text.replaceAll("^\\D+|[.,].*", ""));
  }
}
