package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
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

  private static final long DAY_MS = 86_400_000;

  /** An hour's at the usual interval. A look at a few minutes must not open a backlog's days. */
  private static final int SAMPLES_PER_CHUNK = 400;

  private final Handle handle;
  private final ChunkStore store;
  private @Nullable Long expiredMs;

  ChunkTable(Handle handle, ChunkStore store) {
    this.store = store;
    this.handle = handle;
  }

  /** Takes samples in order of time. A backlog that fills a chunk is sealed at once. */
  public void append(long gpuId, List<Sample> samples) {
    if (samples.size() < SAMPLES_PER_CHUNK) {
      insert("fresh_chunks", gpuId, samples);
    } else {
      seal(gpuId, samples);
    }
  }

  /** Hands over the samples of a period, clipped to it, a chunk's worth at a time. */
  public void read(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(ALL, Metric.EVERY, gpuId, fromMs, toMs, reader);
  }

  /** The same with only {@link QuarterHours#METRICS}, which takes half as long. */
  public void readPlainly(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(ALL, QuarterHours.METRICS, gpuId, fromMs, toMs, reader);
  }

  /**
   * The same with {@link QuarterHours} samples where there are some, in no order. The period's ends
   * are read as they are, since their quarter hours may hold another job's work.
   */
  public void readCoarsely(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    long firstMs = Math.ceilDiv(fromMs, QuarterHours.STEP_MS) * QuarterHours.STEP_MS;
    long lastMs = Math.floorDiv(toMs, QuarterHours.STEP_MS) * QuarterHours.STEP_MS;
    if (firstMs >= lastMs) {
      readPlainly(gpuId, fromMs, toMs, reader);
      return;
    }
    read(SEALED, QuarterHours.METRICS, gpuId, fromMs, firstMs, reader);
    coarse(gpuId, firstMs, lastMs)
        .forEach(chunk -> reader.accept(Sample.within(Chunk.decode(chunk), firstMs, lastMs)));
    read(SEALED, QuarterHours.METRICS, gpuId, lastMs, toMs, reader);
    read(FRESH, QuarterHours.METRICS, gpuId, fromMs, toMs, reader);
  }

  /** Where a GPU's latest sample ends; 0 if it has none. */
  public long latestMs(long gpuId) {
    return handle
        .select(
            "SELECT coalesce(max(end_ms), 0) FROM (SELECT max(end_ms) AS end_ms FROM fresh_chunks WHERE gpu_id = ? UNION ALL SELECT max(end_ms) FROM sealed_chunks WHERE gpu_id = ? UNION ALL SELECT max(end_ms) FROM moved_chunks WHERE gpu_id = ?) AS ends",
            gpuId,
            gpuId,
            gpuId)
        .mapTo(Long.class)
        .one();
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

  public List<Long> gpusToSeal(long nowMs) {
    return handle
        .select(
            "SELECT gpu_id FROM fresh_chunks GROUP BY gpu_id HAVING min(start_ms) < ?",
            nowMs - SEAL_AFTER_MS)
        .mapTo(Long.class)
        .list();
  }

  public List<Long> gpusToGather() {
    return handle
        .select(
            "SELECT gpu_id FROM fresh_chunks GROUP BY gpu_id HAVING count(*) > ?", MAX_FRESH_CHUNKS)
        .mapTo(Long.class)
        .list();
  }

  /**
   * Makes few fresh chunks of many, since opening one takes as long as reading dozens of samples.
   */
  public void gather(long gpuId) {
    append(gpuId, takeFresh(gpuId, LARGEST_GATHERED_BYTES));
  }

  public void seal(long gpuId) {
    seal(gpuId, takeFresh(gpuId, Integer.MAX_VALUE));
  }

  private void seal(long gpuId, List<Sample> samples) {
    insert("sealed_chunks", gpuId, samples);
    QuarterHours.merge(samples).stream()
        .collect(Collectors.groupingBy(sample -> Math.floorDiv(sample.startMs(), DAY_MS)))
        .forEach((day, more) -> addCoarse(gpuId, day, more));
  }

  private List<Sample> takeFresh(long gpuId, int mostBytes) {
    List<Sample> samples = new ArrayList<>();
    Statements.list(
            handle,
            row -> row.getBytes(1),
            "DELETE FROM fresh_chunks WHERE gpu_id = ? AND length(data) <= ? RETURNING data",
            gpuId,
            mostBytes)
        .forEach(chunk -> samples.addAll(Chunk.decode(chunk)));
    samples.sort(Comparator.comparingLong(Sample::startMs));
    return samples;
  }

  private void addCoarse(long gpuId, long day, List<Sample> more) {
    List<Sample> all = new ArrayList<>(more);
    coarse(gpuId, day * DAY_MS, (day + 1) * DAY_MS)
        .forEach(chunk -> all.addAll(Chunk.decode(chunk)));
    List<Sample> merged = QuarterHours.merge(all);
    Statements.execute(
        handle, "DELETE FROM coarse_chunks WHERE gpu_id = ? AND day = ?", gpuId, day);
    // A GPU whose readings come and go has many more than a day's quarter hours.
    for (List<Sample> part : parts(merged)) {
      Statements.execute(
          handle, "INSERT INTO coarse_chunks VALUES (?, ?, ?)", gpuId, day, Chunk.encode(part));
    }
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
            row -> new Found(row.getLong(1), row.getBytes(2), row.getBoolean(3)),
            String.join(OVERLAPPING + " UNION ALL ", selects) + OVERLAPPING,
            selects.stream().flatMap(_ -> Stream.of(gpuId, fromMs, toMs)).toArray());
    found.sort(Comparator.comparingLong(Found::endMs));
    List<UUID> keys =
        found.stream().filter(Found::isKey).map(one -> MovedTable.key(one.data())).toList();
    Iterator<byte[]> fetched = (keys.isEmpty() ? List.<byte[]>of() : store.get(keys)).iterator();
    for (Found one : found) {
      byte[] chunk = one.isKey() ? fetched.next() : one.data();
      reader.accept(Sample.within(Chunk.decode(chunk, fromMs, toMs, metrics), fromMs, toMs));
    }
  }

  private void insert(String table, long gpuId, List<Sample> samples) {
    for (List<Sample> part : parts(samples)) {
      Statements.execute(
          handle,
          "INSERT INTO " + table + " (gpu_id, start_ms, end_ms, data) VALUES (?, ?, ?, ?)",
          gpuId,
          part.getFirst().startMs(),
          part.stream().mapToLong(Sample::endMs).max().orElseThrow(),
          Chunk.encode(part));
    }
  }

  private static List<List<Sample>> parts(List<Sample> samples) {
    return samples.stream().gather(Gatherers.windowFixed(SAMPLES_PER_CHUNK)).toList();
  }
}
