package org.gpuacct.server.store;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Chunk;
import org.gpuacct.protocol.format.ChunkStore;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The samples. They arrive in small chunks, which are later merged into sealed ones. */
public final class ChunkTable {
  private static final long SEAL_AFTER_MS = 3_600_000;

  private static final int MAX_FRESH_CHUNKS = 36;

  /**
   * A larger chunk has many samples already, and packing those again at every turn would cost more
   * than ingest.
   */
  private static final int LARGEST_GATHERED_BYTES = 200;

  private static final String OVERLAPPING = " WHERE gpu_id = ? AND end_ms > ? AND start_ms < ?";
  private static final List<String> FRESH = List.of("SELECT end_ms, data, FALSE FROM fresh_chunks");
  private static final List<String> SEALED =
      List.of(
          "SELECT end_ms, chunk_key, TRUE FROM moved_chunks",
          "SELECT end_ms, data, FALSE FROM sealed_chunks");
  private static final List<String> ALL = Stream.concat(SEALED.stream(), FRESH.stream()).toList();

  /** A chunk's bytes, or its key. */
  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  private record Found(long endMs, byte[] data, boolean isKey) {}

  /**
   * Gives the chunks that have moved to a {@link ChunkStore}, in the order of their keys, or
   * nothing if that has to wait.
   */
  interface MovedChunks {
    Optional<List<byte[]>> get(List<UUID> keys);
  }

  /**
   * A GPU whose fresh chunks are old enough to be sealed, or else so many that they should be
   * gathered.
   */
  public record Due(long gpuId, String node, boolean isOld) {}

  /** A chunk's worth of samples, in order of time. */
  private record Part(long gpuId, List<Sample> samples) {
    long day() {
      return Math.floorDiv(samples.getFirst().startMs(), DAY_MS);
    }
  }

  private static final Columns<Part> DATA =
      new Columns<Part>()
          .number("gpu_id", Part::gpuId)
          .bytes("data", part -> Chunk.encode(part.samples()));
  private static final Columns<Part> CHUNK =
      DATA.number("start_ms", part -> part.samples().getFirst().startMs())
          .number(
              "end_ms",
              part -> part.samples().stream().mapToLong(Sample::endMs).max().orElseThrow());
  private static final BulkStatement<Part> ADD_FRESH = CHUNK.insertInto("fresh_chunks", "");
  private static final BulkStatement<Part> ADD_SEALED = CHUNK.insertInto("sealed_chunks", "");
  private static final Columns<Part> DAY = DATA.number("day", Part::day);
  private static final BulkStatement<Part> ADD_COARSE = DAY.insertInto("coarse_chunks", "");
  private static final BulkStatement<Part> TAKE_COARSE =
      DAY.change(
          "DELETE FROM coarse_chunks USING v WHERE coarse_chunks.gpu_id = v.gpu_id AND coarse_chunks.day = v.day RETURNING coarse_chunks.gpu_id, data");
  private static final BulkStatement<Long> TAKE_FRESH = takeFresh("");
  private static final BulkStatement<Long> TAKE_SMALL =
      takeFresh(" AND length(data) <= " + LARGEST_GATHERED_BYTES);
  private static final BulkStatement<GpuSpan> READ =
      GpuSpan.COLUMNS.query(
          ALL.stream()
                  .map(
                      select ->
                          select
                              + " WHERE gpu_id = v.gpu_id AND end_ms > v.start_ms AND start_ms < v.end_ms")
                  .collect(Collectors.joining(" UNION ALL "))
              + " ORDER BY 1");
  private static final BulkStatement<Long> BACKLOG =
      Columns.ofIds()
          .query(
              "SELECT gpu_id, count(*), min(start_ms) FROM fresh_chunks WHERE gpu_id IN (SELECT id FROM gpus WHERE node_id = v.id) GROUP BY gpu_id");

  private static final long DAY_MS = 86_400_000;

  /** An hour's at the usual interval. A look at a few minutes must not open a backlog's days. */
  private static final int SAMPLES_PER_CHUNK = 400;

  private final Handle handle;
  private final MovedChunks store;
  private @Nullable Long expiredMs;

  ChunkTable(Handle handle, MovedChunks store) {
    this.store = store;
    this.handle = handle;
  }

  /** Takes each GPU's samples in order of time. A backlog that fills a chunk is sealed at once. */
  public void append(Map<Long, List<Sample>> byGpu) {
    Map<Long, List<Sample>> full = new LinkedHashMap<>();
    List<Part> fresh = new ArrayList<>();
    byGpu.forEach(
        (gpuId, samples) -> {
          if (samples.size() < SAMPLES_PER_CHUNK) {
            fresh.add(new Part(gpuId, samples));
          } else {
            full.put(gpuId, samples);
          }
        });
    ADD_FRESH.run(handle, fresh);
    addSealed(full);
  }

  /** Takes each GPU's samples in order of time. */
  public void addSealed(Map<Long, List<Sample>> byGpu) {
    ADD_SEALED.run(
        handle,
        byGpu.entrySet().stream().flatMap(gpu -> parts(gpu.getKey(), gpu.getValue())).toList());
    Map<Long, List<Sample>> coarse = new LinkedHashMap<>();
    byGpu.forEach((gpuId, samples) -> coarse.put(gpuId, QuarterHours.merge(samples)));
    take(TAKE_COARSE, days(coarse).toList())
        .forEach((gpuId, known) -> requireNonNull(coarse.get(gpuId)).addAll(known));
    coarse.replaceAll((_, samples) -> QuarterHours.merge(samples));
    // A GPU whose readings come and go has many more than a day's quarter hours.
    ADD_COARSE.run(handle, days(coarse).flatMap(day -> parts(day.gpuId(), day.samples())).toList());
  }

  /**
   * Hands over the samples of each span, clipped to it and a chunk's worth at a time, with the
   * span's place in the list.
   */
  public void readAll(List<GpuSpan> spans, ObjIntConsumer<List<Sample>> reader) {
    READ.forEach(
        handle,
        spans,
        (item, row) -> {
          GpuSpan span = spans.get(item);
          if (span.startMs() < span.endMs()) {
            decode(
                List.of(found(row)),
                Metric.EVERY,
                span.startMs(),
                span.endMs(),
                samples -> reader.accept(samples, item));
          }
        });
  }

  /** Hands over the samples of a period, clipped to it, a chunk's worth at a time. */
  public void read(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(ALL, Metric.EVERY, gpuId, fromMs, toMs, reader);
  }

  /** The same with only {@link QuarterHours#METRICS}, which takes half as long. */
  public void readMainMetrics(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(ALL, QuarterHours.METRICS, gpuId, fromMs, toMs, reader);
  }

  /**
   * The same with {@link QuarterHours} samples where there are some, in no order. The period's ends
   * are read as they are, since their quarter hours may hold another job's work.
   */
  public void readQuarterHours(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    long firstMs = Math.ceilDiv(fromMs, QuarterHours.STEP_MS) * QuarterHours.STEP_MS;
    long lastMs = Math.floorDiv(toMs, QuarterHours.STEP_MS) * QuarterHours.STEP_MS;
    if (firstMs >= lastMs) {
      readMainMetrics(gpuId, fromMs, toMs, reader);
      return;
    }
    read(SEALED, QuarterHours.METRICS, gpuId, fromMs, firstMs, reader);
    coarse(gpuId, firstMs, lastMs)
        .forEach(chunk -> reader.accept(Sample.within(Chunk.decode(chunk), firstMs, lastMs)));
    read(SEALED, QuarterHours.METRICS, gpuId, lastMs, toMs, reader);
    read(FRESH, QuarterHours.METRICS, gpuId, fromMs, toMs, reader);
  }

  /** Three columns: where a GPU's latest chunk of each kind ends. */
  static String latestEnds(String gpuId) {
    return Stream.of("fresh", "sealed", "moved")
        .map(kind -> "(SELECT max(end_ms) FROM " + kind + "_chunks WHERE gpu_id = " + gpuId + ")")
        .collect(Collectors.joining(", "));
  }

  /** The samples of a short period, clipped to it, in order of time. */
  public List<Sample> list(long gpuId, long fromMs, long toMs) {
    List<Sample> samples = new ArrayList<>();
    read(gpuId, fromMs, toMs, samples::addAll);
    samples.sort(Comparator.comparingLong(Sample::startMs));
    return samples;
  }

  /**
   * Deletes the sealed samples that end before a time, but for those of a job whose figures may
   * still change.
   */
  public void expire(long gpuId, long beforeMs) {
    long limitMs =
        handle
            .select(
                "SELECT min(a.start_ms) FROM allocations a JOIN attempts j ON j.id = a.attempt_id WHERE a.gpu_id = ? AND a.end_ms >= ? AND NOT j.is_final",
                gpuId,
                beforeMs)
            .mapTo(Long.class)
            .findOne()
            .filter(ms -> ms < beforeMs)
            .orElse(beforeMs);
    int deleted =
        new MovedTable(handle).drop(gpuId, limitMs)
            + handle.execute(
                "DELETE FROM sealed_chunks WHERE gpu_id = ? AND end_ms <= ?", gpuId, limitMs);
    if (deleted > 0 && limitMs > expiredMs()) {
      handle.execute("DELETE FROM expiry");
      handle.execute("INSERT INTO expiry VALUES (?)", limitMs);
      expiredMs = limitMs;
    }
  }

  /** Before this time, there may be quarter hours only. */
  public long expiredMs() {
    if (expiredMs == null) {
      expiredMs =
          handle.select("SELECT coalesce(max(before_ms), 0) FROM expiry").mapTo(Long.class).one();
    }
    return expiredMs;
  }

  /**
   * Whether the first samples of an allocation may be gone, which those of a running job never are.
   */
  public boolean mayHaveExpired(AttemptRow attempt, AllocationRow row) {
    return attempt.isFinal() && row.fromMs() < expiredMs();
  }

  public List<Due> due(List<NodeTable.Node> nodes, long nowMs) {
    List<Due> due = new ArrayList<>();
    BACKLOG.forEach(
        handle,
        nodes.stream().map(NodeTable.Node::id).toList(),
        (item, row) -> {
          boolean isOld = row.getLong(3) < nowMs - SEAL_AFTER_MS;
          if (isOld || row.getLong(2) > MAX_FRESH_CHUNKS) {
            due.add(new Due(row.getLong(1), nodes.get(item).name(), isOld));
          }
        });
    return due;
  }

  /**
   * Makes few fresh chunks of many, since opening one takes as long as reading dozens of samples.
   */
  public void gather(List<Long> gpuIds) {
    append(take(TAKE_SMALL, gpuIds));
  }

  public void seal(List<Long> gpuIds) {
    addSealed(take(TAKE_FRESH, gpuIds));
  }

  private static BulkStatement<Long> takeFresh(String condition) {
    return Columns.ofIds()
        .change(
            "DELETE FROM fresh_chunks USING v WHERE gpu_id = v.id"
                + condition
                + " RETURNING gpu_id, data");
  }

  /** The samples of the chunks that a statement deletes, by GPU and in order of time. */
  private <T> Map<Long, List<Sample>> take(BulkStatement<T> delete, List<T> items) {
    Map<Long, List<Sample>> byGpu = new LinkedHashMap<>();
    delete
        .list(handle, items, row -> new Part(row.getLong(1), Chunk.decode(row.getBytes(2))))
        .forEach(
            part ->
                byGpu.computeIfAbsent(part.gpuId(), _ -> new ArrayList<>()).addAll(part.samples()));
    byGpu.values().forEach(samples -> samples.sort(Comparator.comparingLong(Sample::startMs)));
    return byGpu;
  }

  private static Stream<Part> days(Map<Long, List<Sample>> byGpu) {
    return byGpu.entrySet().stream()
        .flatMap(
            gpu ->
                gpu.getValue().stream()
                    .collect(
                        Collectors.groupingBy(sample -> Math.floorDiv(sample.startMs(), DAY_MS)))
                    .values()
                    .stream()
                    .map(samples -> new Part(gpu.getKey(), samples)));
  }

  private List<byte[]> coarse(long gpuId, long fromMs, long toMs) {
    return Statements.list(
        handle,
        row -> row.getBytes(1),
        "SELECT data FROM coarse_chunks WHERE gpu_id = ? AND day BETWEEN ? AND ?",
        gpuId,
        Math.floorDiv(fromMs, DAY_MS),
        Math.floorDiv(toMs - 1, DAY_MS));
  }

  private void read(
      List<String> selects,
      Set<Metric> metrics,
      long gpuId,
      long fromMs,
      long toMs,
      Consumer<List<Sample>> reader) {
    if (fromMs >= toMs) {
      return;
    }
    List<Found> found =
        Statements.list(
            handle,
            ChunkTable::found,
            String.join(OVERLAPPING + " UNION ALL ", selects) + OVERLAPPING,
            selects.stream().flatMap(_ -> Stream.of(gpuId, fromMs, toMs)).toArray());
    found.sort(Comparator.comparingLong(Found::endMs));
    decode(found, metrics, fromMs, toMs, reader);
  }

  private static Found found(ResultSet row) throws SQLException {
    return new Found(row.getLong(1), row.getBytes(2), row.getBoolean(3));
  }

  private void decode(
      List<Found> found,
      Set<Metric> metrics,
      long fromMs,
      long toMs,
      Consumer<List<Sample>> reader) {
    List<UUID> keys =
        found.stream().filter(Found::isKey).map(one -> MovedTable.key(one.data())).toList();
    Optional<List<byte[]>> moved = keys.isEmpty() ? Optional.of(List.of()) : store.get(keys);
    if (moved.isEmpty()) {
      return;
    }
    Iterator<byte[]> fetched = moved.get().iterator();
    for (Found one : found) {
      byte[] chunk = one.isKey() ? fetched.next() : one.data();
      reader.accept(Sample.within(Chunk.decode(chunk, fromMs, toMs, metrics), fromMs, toMs));
    }
  }

  private static Stream<Part> parts(long gpuId, List<Sample> samples) {
    return samples.stream()
        .gather(Gatherers.windowFixed(SAMPLES_PER_CHUNK))
        .map(part -> new Part(gpuId, part));
  }
}
