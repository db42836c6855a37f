package org.gpuacct.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One GPU over one span. A metric that was not read is absent, never zero. */
@SuppressWarnings("EnumOrdinal") // The positions never leave this class.
public final class Sample {
  private static final long UNKNOWN = -1;

  /** An energy counter moves in steps of about 100 ms. */
  private static final long SHORTEST_FOR_POWER_MS = 500;

  private final long startMs;
  private final long endMs;
  private final long[] values;

  /** A bit for each metric that it has, by its position. So there can be 64 metrics. */
  final long known;

  private Sample(long startMs, long endMs, long[] values, long known) {
    this.known = known;
    this.startMs = startMs;
    this.endMs = endMs;
    this.values = values;
  }

  public static Builder over(long startMs, long endMs) {
    if (endMs < startMs) {
      throw new IllegalArgumentException("a sample ends before it starts");
    }
    return new Builder(startMs, endMs);
  }

  /** Starts another with the same span and values. */
  public Builder toBuilder() {
    Builder copy = new Builder(startMs, endMs);
    System.arraycopy(values, 0, copy.values, 0, values.length);
    copy.known = known;
    return copy;
  }

  /** The same on a clock that reads so much more. */
  public Sample shifted(long ms) {
    return new Sample(startMs + ms, endMs + ms, values, known);
  }

  public long startMs() {
    return startMs;
  }

  public long endMs() {
    return endMs;
  }

  public long durationMs() {
    return endMs - startMs;
  }

  public @Nullable Long get(Metric metric) {
    return has(metric) ? values[metric.ordinal()] : null;
  }

  public boolean has(Metric metric) {
    return values[metric.ordinal()] != UNKNOWN;
  }

  public long getOrZero(Metric metric) {
    return Math.max(0, values[metric.ordinal()]);
  }

  public boolean isBlank() {
    return known == 0;
  }

  /** The time for which the utilization is known. */
  public long measuredMs() {
    return has(Metric.UTILIZATION_PERMILLE)
        ? Math.max(0, durationMs() - getOrZero(Metric.UNMEASURED_MS))
        : 0;
  }

  /** How much of what its holder has was in use: the utilization, unless the GPU is shared. */
  public long usedPermille() {
    return getOrZero(
        has(Metric.SHARE_USED_PERMILLE) ? Metric.SHARE_USED_PERMILLE : Metric.UTILIZATION_PERMILLE);
  }

  /** Null where it is unknown, a share of a whole card's, or over too short a span to go by. */
  public @Nullable Double ownWatts() {
    return has(Metric.ENERGY_MILLIJOULES)
            && getOrZero(Metric.ENERGY_ESTIMATED) != Metric.FROM_CARD
            && durationMs() >= SHORTEST_FOR_POWER_MS
        ? (double) getOrZero(Metric.ENERGY_MILLIJOULES) / durationMs()
        : null;
  }

  /** The parts of samples that lie inside a period. */
  public static List<Sample> within(List<Sample> samples, long fromMs, long toMs) {
    List<Sample> parts = new ArrayList<>(samples.size());
    for (Sample sample : samples) {
      Sample part = sample.within(fromMs, toMs);
      if (part != null) {
        parts.add(part);
      }
    }
    return parts;
  }

  /**
   * The same for a period that only cuts one holder's samples, so that each part keeps its peak.
   */
  public static List<Sample> shownWithin(List<Sample> samples, long fromMs, long toMs) {
    List<Sample> parts = new ArrayList<>(samples.size());
    for (Sample sample : samples) {
      Sample part = sample.within(fromMs, toMs);
      if (part != null) {
        parts.add(
            part.has(Metric.MEMORY_USED_BYTES) == sample.has(Metric.MEMORY_USED_BYTES)
                ? part
                : part.toBuilder()
                    .set(Metric.MEMORY_USED_BYTES, sample.get(Metric.MEMORY_USED_BYTES))
                    .build());
      }
    }
    return parts;
  }

  /** Hands over its parts between the multiples of a step. Each keeps the peak of the memory. */
  public void cut(long stepMs, Consumer<Sample> reader) {
    long firstMs = startMs - Math.floorMod(startMs, stepMs);
    if (endMs > startMs && endMs <= firstMs + stepMs) {
      reader.accept(this);
      return;
    }
    for (long fromMs = firstMs; fromMs < endMs; fromMs += stepMs) {
      Sample part = within(fromMs, fromMs + stepMs);
      if (part != null) {
        reader.accept(
            part.toBuilder().set(Metric.MEMORY_USED_BYTES, get(Metric.MEMORY_USED_BYTES)).build());
      }
    }
  }

  /**
   * The part inside a period. Spans are cut at hooks, so this divides a sample only where an
   * allocation's edge was learnt afterwards.
   */
  private @Nullable Sample within(long fromMs, long toMs) {
    long start = Math.max(startMs, fromMs);
    long end = Math.min(endMs, toMs);
    if (end <= start) {
      return null;
    }
    if (end - start == durationMs()) {
      return this;
    }
    double share = (double) (end - start) / durationMs();
    Builder part = over(start, end);
    for (Metric metric : Metric.ALL) {
      boolean isAdded = metric.sum() == Metric.Sum.AMOUNT || metric.sum() == Metric.Sum.COUNT;
      // A peak cannot be divided, and is more likely the neighbour's who had most of the span.
      if (has(metric) && (metric != Metric.MEMORY_USED_BYTES || share >= 0.5)) {
        part.set(metric, isAdded ? Math.round(getOrZero(metric) * share) : getOrZero(metric));
      }
    }
    return part.build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Sample that
        && startMs == that.startMs
        && endMs == that.endMs
        && Arrays.equals(values, that.values);
  }

  @Override
  public int hashCode() {
    return Objects.hash(startMs, endMs, Arrays.hashCode(values));
  }

  @Override
  public String toString() {
    return "Sample[" + startMs + ".." + endMs + " " + Arrays.toString(values) + "]";
  }

  /** Collects a sample's values. */
  public static final class Builder {
    private final long startMs;
    private final long endMs;
    private long[] values = new long[Metric.ALL.size()];
    private long known;

    /**
     * A sample has the array by now. Copying it only on a later change halves what reading
     * allocates.
     */
    private boolean isBuilt;

    private Builder(long startMs, long endMs) {
      this.startMs = startMs;
      this.endMs = endMs;
      Arrays.fill(values, UNKNOWN);
    }

    /** A null or negative value leaves the metric unknown. */
    public Builder set(Metric metric, @Nullable Long value) {
      if (isBuilt) {
        values = values.clone();
        isBuilt = false;
      }
      long bit = 1L << metric.ordinal();
      values[metric.ordinal()] = value == null || value < 0 ? UNKNOWN : value;
      known = values[metric.ordinal()] == UNKNOWN ? known & ~bit : known | bit;
      return this;
    }

    public Sample build() {
      isBuilt = true;
      return new Sample(startMs, endMs, values, known);
    }
  }
}
