package org.gpuacct.protocol.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's samples as bytes: a column for each metric, by name, of differences, and a checksum.
 */
public final class Chunk {
  public static final int MAX_SAMPLES = 10_000;

  private static final int VERSION = 1;
  private static final int MAX_SAMPLES_OF_REQUEST = 100_000;

  /** Power and traffic mostly move with it, so the columns after it store only what does not. */
  private static final Metric LEAD = Metric.UTILIZATION_PERMILLE;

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
    RiceColumn.write(RiceColumn.write(body, gapsMs), longerMs);
    long[] leads = null;
    for (Metric metric : Metric.ALL) {
      long[] steps = writeColumn(body, metric, samples, leads);
      leads = metric == LEAD ? steps : leads;
    }
    byte[] bytes = body.toBytes();
    return new Encoder().number(VERSION).bytes(bytes).number(checksum(bytes)).toBytes();
  }

  public static List<Sample> decode(byte[] chunk) {
    return decode(chunk, Long.MIN_VALUE, Long.MAX_VALUE, Metric.EVERY);
  }

  /** Adds to the count of a request's samples. */
  static List<Sample> decode(byte[] chunk, AtomicLong count) {
    List<Sample> samples = decode(chunk);
    if (count.addAndGet(samples.size()) > MAX_SAMPLES_OF_REQUEST) {
      throw new FormatException("a request holds more than " + MAX_SAMPLES_OF_REQUEST + " samples");
    }
    return samples;
  }

  /** Only the samples that touch a period, with only their utilization and some other metrics. */
  public static List<Sample> decode(byte[] chunk, long fromMs, long toMs, Set<Metric> wanted) {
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
    long[] gapsMs = RiceColumn.read(body, count);
    long[] longerMs = RiceColumn.read(body, count);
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
    long[] leads = null;
    while (body.hasMore()) {
      Metric metric = Metric.stored(body.text()).orElse(null);
      Decoder column = new Decoder(body.bytes());
      if (metric != null && (metric == LEAD || wanted.contains(metric))) {
        long[] steps = readColumn(column, metric, samples, leads);
        leads = metric == LEAD ? steps : leads;
      }
    }
    List<Sample> built = new ArrayList<>();
    for (Sample.Builder sample : samples) {
      if (sample != null) {
        built.add(sample.build());
      }
    }
    return built;
  }

  /**
   * Values are stored as multiples of their common divisor, plus one; zero means unknown. Returns
   * their steps, or null for a metric that no sample has.
   */
  private static long @Nullable [] writeColumn(
      Encoder body, Metric metric, List<Sample> samples, long @Nullable [] leads) {
    boolean known = false;
    long unit = 0;
    for (Sample sample : samples) {
      if (sample.has(metric)) {
        known = true;
        unit = commonDivisor(unit, sample.getOrZero(metric));
      }
    }
    if (!known) {
      return null;
    }
    unit = Math.max(1, unit);
    long[] steps = new long[samples.size()];
    long previous = 0;
    for (int i = 0; i < steps.length; i++) {
      long code = samples.get(i).has(metric) ? samples.get(i).getOrZero(metric) / unit + 1 : 0;
      steps[i] = code - previous;
      previous = code;
    }
    long slope = leads == null ? 0 : slope(steps, leads);
    Encoder column = new Encoder().number(unit).number(slope);
    body.text(metric.storedName())
        .bytes(RiceColumn.write(column, shifted(steps, leads, slope, -1)).toBytes());
    return steps;
  }

  private static long[] readColumn(
      Decoder column, Metric metric, Sample.@Nullable Builder[] samples, long @Nullable [] leads) {
    long unit = column.number();
    long slope = column.number();
    long[] steps = shifted(RiceColumn.read(column, samples.length), leads, slope, 1);
    long code = 0;
    for (int i = 0; i < steps.length; i++) {
      Sample.Builder sample = samples[i];
      code += steps[i];
      if (code != 0 && sample != null) {
        sample.set(metric, (code - 1) * unit);
      }
    }
    return steps;
  }

  /** By least squares, in 256ths; 0 unless it takes a tenth off the steps. */
  private static long slope(long[] steps, long[] leads) {
    double products = 0;
    double squares = 0;
    for (int i = 1; i < steps.length; i++) {
      products += (double) steps[i] * leads[i];
      squares += (double) leads[i] * leads[i];
    }
    long slope = squares == 0 ? 0 : Math.round(256 * products / squares);
    return slope != 0 && width(shifted(steps, leads, slope, -1)) < 0.9 * width(steps) ? slope : 0;
  }

  private static long[] shifted(long[] steps, long @Nullable [] leads, long slope, int sign) {
    if (leads == null || slope == 0) {
      return steps;
    }
    long[] shifted = steps.clone();
    for (int i = 1; i < steps.length; i++) {
      shifted[i] += sign * ((slope * leads[i] + 128) >> 8);
    }
    return shifted;
  }

  /** About the bits that they take. */
  private static long width(long[] steps) {
    long bits = 0;
    for (long step : steps) {
      bits += Long.SIZE - Long.numberOfLeadingZeros((step << 1) ^ (step >> 63));
    }
    return bits;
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
