package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.gpuacct.core.Sample;
import org.gpuacct.core.format.Chunk;
import org.jdbi.v3.core.Handle;

/** The samples. They arrive in small chunks, which are later merged into sealed ones. */
public final class ChunkTable {
  private static final long SEAL_AFTER_MS = 3_600_000;

  private final Handle handle;

  ChunkTable(Handle handle) {
    this.handle = handle;
  }

  /** Takes samples in order of time. */
  public void append(long gpuId, List<Sample> samples) {
    insert("fresh_chunks", gpuId, samples);
  }

  /** Hands over the samples of a period, clipped to it, a chunk's worth at a time. */
  public void read(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    for (String table : List.of("sealed_chunks", "fresh_chunks")) {
      handle
          .select(
              "SELECT data FROM "
                  + table
                  + " WHERE gpu_id = ? AND end_ms > ? AND start_ms < ? ORDER BY end_ms",
              gpuId,
              fromMs,
              toMs)
          .mapTo(byte[].class)
          .forEach(chunk -> reader.accept(Sample.within(Chunk.decode(chunk), fromMs, toMs)));
    }
  }

  /** Where a GPU's latest sample ends; 0 if it has none. */
  public long latestMs(long gpuId) {
    return handle
        .select(
            "SELECT max((SELECT coalesce(max(end_ms), 0) FROM fresh_chunks WHERE gpu_id = ?), (SELECT coalesce(max(end_ms), 0) FROM sealed_chunks WHERE gpu_id = ?))",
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

  public List<Long> gpusToSeal(long nowMs) {
    return handle
        .select(
            "SELECT gpu_id FROM fresh_chunks GROUP BY gpu_id HAVING min(start_ms) < ?",
            nowMs - SEAL_AFTER_MS)
        .mapTo(Long.class)
        .list();
  }

  public void seal(long gpuId) {
    List<Sample> samples = new ArrayList<>();
    handle
        .select("SELECT data FROM fresh_chunks WHERE gpu_id = ?", gpuId)
        .mapTo(byte[].class)
        .forEach(chunk -> samples.addAll(Chunk.decode(chunk)));
    samples.sort(Comparator.comparingLong(Sample::startMs));
    insert("sealed_chunks", gpuId, samples);
    handle.execute("DELETE FROM fresh_chunks WHERE gpu_id = ?", gpuId);
  }

  private void insert(String table, long gpuId, List<Sample> samples) {
    for (int from = 0; from < samples.size(); from += Chunk.MAX_SAMPLES) {
      List<Sample> part = samples.subList(from, Math.min(samples.size(), from + Chunk.MAX_SAMPLES));
      handle.execute(
          "INSERT INTO " + table + " (gpu_id, start_ms, end_ms, data) VALUES (?, ?, ?, ?)",
          gpuId,
          part.getFirst().startMs(),
          part.stream().mapToLong(Sample::endMs).max().orElseThrow(),
          Chunk.encode(part));
    }
  }
}
