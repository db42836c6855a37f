package org.gpuacct.core.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's samples as bytes: a column for each metric, by name, of differences, and a checksum.
 */
public final class Chunk {
  public static final int MAX_SAMPLES = 10_000;

  private static final int VERSION = 1;
  private static final int MAX_SAMPLES_OF_REQUEST = 100_000;

  private Chunk() {}

  public static byte[] encode(List<Sample> samples) {
    if (samples.size() > MAX_SAMPLES) {
      throw new IllegalArgumentException("too many samples for one chunk");
    }
    long[] gapsMs = new long[samples.size()];
    long[] longerMs = new long[samples.size()];
    long previousEndMs = 0;
    long previousDurationMs = 0;
    for (int i = 0; i < gapsMs.length; i++) {
      Sample sample = samples.get(i);
      gapsMs[i] = sample.startMs() - previousEndMs;
      longerMs[i] = sample.durationMs() - previousDurationMs;
      previousEndMs = sample.endMs();
      previousDurationMs = sample.durationMs();
    }
    Encoder body = new Encoder().number(samples.size());
    Column.write(Column.write(body, gapsMs), longerMs);
    for (Metric metric : Metric.ALL) {
      writeColumn(body, metric, samples);
    }
    byte[] bytes = body.toBytes();
    return new Encoder().number(VERSION).bytes(bytes).number(checksum(bytes)).toBytes();
  }

  public static List<Sample> decode(byte[] chunk) {
    return decode(chunk, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  /** Adds to the count of a request's samples. */
  static List<Sample> decode(byte[] chunk, AtomicLong count) {
    List<Sample> samples = decode(chunk);
    if (count.addAndGet(samples.size()) > MAX_SAMPLES_OF_REQUEST) {
      throw new FormatException("a request holds more than " + MAX_SAMPLES_OF_REQUEST + " samples");
    }
    return samples;
  }

  /** Only the samples that touch a period. */
  public static List<Sample> decode(byte[] chunk, long fromMs, long toMs) {
    Decoder head = new Decoder(chunk).version("chunk", VERSION);
    byte[] bytes = head.bytes();
    if (head.number() != checksum(bytes)) {
      throw new FormatException("a chunk is damaged");
    }
    Decoder body = new Decoder(bytes);
    int count = body.integer();
    if (count < 0 || count > MAX_SAMPLES) {
      throw new FormatException("a chunk holds more than " + MAX_SAMPLES + " samples");
    }
    Sample.@Nullable Builder[] samples = new Sample.Builder[count];
    long[] gapsMs = Column.read(body, count);
    long[] longerMs = Column.read(body, count);
    long endMs = 0;
    long durationMs = 0;
    for (int i = 0; i < count; i++) {
      long startMs = endMs + gapsMs[i];
      durationMs += longerMs[i];
      endMs = startMs + durationMs;
      if (endMs < startMs) {
        throw new FormatException("a sample ends before it starts");
      }
      samples[i] = endMs >= fromMs && startMs <= toMs ? Sample.over(startMs, endMs) : null;
    }
    while (body.hasMore()) {
      Optional<Metric> metric = Metric.stored(body.text());
      Decoder column = new Decoder(body.bytes());
      metric.ifPresent(known -> readColumn(column, known, samples));
    }
    List<Sample> built = new ArrayList<>();
    for (Sample.Builder sample : samples) {
      if (sample != null) {
        built.add(sample.build());
      }
    }
    return built;
  }

  /** Values are stored as multiples of their common divisor, plus one; zero means unknown. */
  private static void writeColumn(Encoder body, Metric metric, List<Sample> samples) {
    boolean known = false;
    long unit = 0;
    for (Sample sample : samples) {
      known |= sample.has(metric);
      unit = commonDivisor(unit, sample.getOrZero(metric));
    }
    if (!known) {
      return;
    }
    unit = Math.max(1, unit);
    long[] steps = new long[samples.size()];
    long previous = 0;
    for (int i = 0; i < steps.length; i++) {
      long code = samples.get(i).has(metric) ? samples.get(i).getOrZero(metric) / unit + 1 : 0;
      steps[i] = code - previous;
      previous = code;
    }
    body.text(metric.storedName()).bytes(Column.write(new Encoder().number(unit), steps).toBytes());
  }

  private static void readColumn(
      Decoder column, Metric metric, Sample.@Nullable Builder[] samples) {
    long unit = column.number();
    long[] steps = Column.read(column, samples.length);
    long code = 0;
    for (int i = 0; i < steps.length; i++) {
      Sample.Builder sample = samples[i];
      code += steps[i];
      if (code != 0 && sample != null) {
        sample.set(metric, (code - 1) * unit);
      }
    }
  }

  private static long commonDivisor(long a, long b) {
    return b == 0 ? a : commonDivisor(b, a % b);
  }

  private static long checksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return crc.getValue();
  }
}
