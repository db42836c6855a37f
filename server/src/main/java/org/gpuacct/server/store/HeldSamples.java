package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Spell;

/** Reads the samples that stand for an allocation, clipped to it and to a period. */
public record HeldSamples(ChunkTable chunks) {
  /** One of {@link ChunkTable}'s ways to read. */
  private interface Way {
    void read(long gpuId, long fromMs, long toMs, Consumer<List<Sample>> reader);
  }

  public void read(AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(chunks::read, row, fromMs, toMs, reader);
  }

  public void readPlainly(
      AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(chunks::readPlainly, row, fromMs, toMs, reader);
  }

  public void readCoarsely(
      AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    read(chunks::readCoarsely, row, fromMs, toMs, reader);
  }

  /** Those of a short period, in order of time. */
  public List<Sample> list(AllocationRow row, long fromMs, long toMs) {
    List<Sample> samples = new ArrayList<>();
    read(row, fromMs, toMs, samples::addAll);
    samples.sort(Comparator.comparingLong(Sample::startMs));
    return samples;
  }

  private static void read(
      Way way, AllocationRow row, long fromMs, long toMs, Consumer<List<Sample>> reader) {
    long untilMs = Math.min(toMs, row.endMs());
    List<Sample> idle = row.amendments().idleSamples(Math.max(fromMs, row.startMs()), untilMs);
    if (!idle.isEmpty()) {
      reader.accept(idle);
    }
    if (row.gpuId() != null) {
      for (Spell part : row.amendments().held(Math.max(fromMs, row.cardFromMs()), untilMs)) {
        way.read(row.gpuId(), part.startMs(), part.endMs(), reader);
      }
    }
  }
}
