package org.gpuacct.core.format;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.jspecify.annotations.Nullable;

/** One GPU's samples as bytes: a column for each metric, by name, of differences, compressed. */
public final class Chunk {
  public static final int MAX_SAMPLES = 10_000;

  private static final int VERSION = 1;
  private static final int MAX_SAMPLES_OF_REQUEST = 100_000;
  private static final int MAX_INFLATED_BYTES = 4 << 20;
  private static final int MIN_SAMPLES_TO_COMPRESS = 16;

  private Chunk() {}

  public static byte[] encode(List<Sample> samples) {
    if (samples.size() > MAX_SAMPLES) {
      throw new IllegalArgumentException("too many samples for one chunk");
    }
    Encoder body = new Encoder().number(samples.size());
    long previousEndMs = 0;
    long previousDurationMs = 0;
    for (Sample sample : samples) {
      body.number(sample.startMs() - previousEndMs)
          .number(sample.durationMs() - previousDurationMs);
      previousEndMs = sample.endMs();
      previousDurationMs = sample.durationMs();
    }
    for (Metric metric : Metric.ALL) {
      writeColumn(body, metric, samples);
    }
    boolean compressed = samples.size() >= MIN_SAMPLES_TO_COMPRESS;
    return new Encoder()
        .number(VERSION)
        .flag(compressed)
        .bytes(compressed ? deflate(body.toBytes()) : body.toBytes())
        .toBytes();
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
    Decoder body = new Decoder(head.flag() ? inflate(head.bytes()) : head.bytes());
    int count = body.count();
    if (count > MAX_SAMPLES) {
      throw new FormatException("a chunk holds more than " + MAX_SAMPLES + " samples");
    }
    Sample.@Nullable Builder[] samples = new Sample.Builder[count];
    long endMs = 0;
    long durationMs = 0;
    for (int i = 0; i < count; i++) {
      long startMs = endMs + body.number();
      durationMs += body.number();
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
    Encoder column = new Encoder().number(unit);
    long previous = 0;
    for (Sample sample : samples) {
      long code = sample.has(metric) ? sample.getOrZero(metric) / unit + 1 : 0;
      column.number(code - previous);
      previous = code;
    }
    body.text(metric.storedName()).bytes(column.toBytes());
  }

  private static void readColumn(
      Decoder column, Metric metric, Sample.@Nullable Builder[] samples) {
    long unit = column.number();
    long code = 0;
    for (Sample.Builder sample : samples) {
      code += column.number();
      if (code != 0 && sample != null) {
        sample.set(metric, (code - 1) * unit);
      }
    }
  }

  private static long commonDivisor(long a, long b) {
    return b == 0 ? a : commonDivisor(b, a % b);
  }

  private static byte[] deflate(byte[] plain) {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new DeflaterOutputStream(packed)) {
      out.write(plain);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packed.toByteArray();
  }

  private static byte[] inflate(byte[] packed) {
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed))) {
      byte[] plain = in.readNBytes(MAX_INFLATED_BYTES);
      if (in.read() >= 0) {
        throw new FormatException("a chunk is larger than " + MAX_INFLATED_BYTES + " bytes");
      }
      return plain;
    } catch (IOException e) {
      throw new FormatException("a chunk is damaged", e);
    }
  }
}
