package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;

/** Reads the samples that stand for an allocation, clipped to it and to a period. */
public record HeldSamples(ChunkTable chunks) {
  public static final long LONGEST_IMPORTED_MS = 2 * 3_600_000;

  /** One of {@link ChunkTable}'s ways to read. */
  private interface ChunkRead {
    void read(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader);
  }

  public void read(AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    readAround(
        chunks::read,
        row,
        fromMs,
        toMs,
        samples -> reader.accept(Sample.shownWithin(samples, fromMs, toMs)));
  }

  public void readMainMetrics(
      AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    readAround(
        chunks::readMainMetrics,
        row,
        fromMs,
        toMs,
        samples -> reader.accept(Sample.shownWithin(samples, fromMs, toMs)));
  }

  public void readQuarterHours(
      AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(chunks::readQuarterHours, row, fromMs, toMs, reader);
  }

  /** Those of a short period, in order of time. */
  public List<Sample> list(AllocationRow row, long fromMs, long toMs) {
    List<Sample> samples = new ArrayList<>();
    read(row, fromMs, toMs, samples::addAll);
    samples.sort(Comparator.comparingLong(Sample::startMs));
    return samples;
  }

  /** Those that reach into a period, whole and in order of time. */
  public List<Sample> overlapping(AllocationRow row, long fromMs, long toMs) {
    List<Sample> samples = new ArrayList<>();
    readAround(chunks::read, row, fromMs, toMs, samples::addAll);
    samples.removeIf(sample -> sample.endMs() <= fromMs || sample.startMs() >= toMs);
    samples.sort(Comparator.comparingLong(Sample::startMs));
    return samples;
  }

  /** Reads one more sample at each end, since one that the store cuts may lose its memory peak. */
  private static void readAround(
      ChunkRead way, AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    long longestMs = row.intervalMs() == 0 ? LONGEST_IMPORTED_MS : 2 * row.intervalMs();
    read(
        way,
        row,
        Math.max(fromMs, row.startMs()) - longestMs,
        Math.min(toMs, Long.MAX_VALUE - longestMs) + longestMs,
        reader);
  }

  private static void read(
      ChunkRead way, AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    long untilMs = Math.min(toMs, row.endMs());
    List<Sample> idle = row.amendments().idleSamples(Math.max(fromMs, row.startMs()), untilMs);
    if (!idle.isEmpty()) {
      reader.accept(idle);
    }
    if (row.gpuId() != null) {
      for (TimeRange part : row.amendments().held(Math.max(fromMs, row.cardFromMs()), untilMs)) {
        way.read(row.gpuId(), part.startMs(), part.endMs(), reader);
      }
    }
  }
}
