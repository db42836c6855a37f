package org.gpuacct.agent.sampler;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Usage;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.format.Words;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.Reading;
import org.jspecify.annotations.Nullable;

/** What has been read from one GPU and is not yet part of a sample. */
final class Track {
  /** The look that a hook sets off comes just after its event, and still belongs before the cut. */
  private static final long LOOK_DELAY_MS = 60;

  /** A GPU that has been silent for longer is not waited for. */
  private static final long SILENCE_MS = 6_500;

  private static final long GONE_MS = 5 * 60_000;

  /** The values that hold for a moment only. */
  private record Look(
      long atMs,
      @Nullable Long usedBytes,
      @Nullable Long totalBytes,
      @Nullable Long celsius,
      int dropped) {}

  private final ActivitySignal utilization = new ActivitySignal(Feature.UTILIZATION);

  /** The other shares of time, for which no sample waits. */
  private final Map<Metric, ActivitySignal> activities =
      new EnumMap<>(
          Map.of(
              Metric.BANDWIDTH_PERMILLE, new ActivitySignal(Feature.MEMORY_BANDWIDTH),
              Metric.SM_PERMILLE, new ActivitySignal(Feature.SM_ACTIVITY),
              Metric.TENSOR_PERMILLE, new ActivitySignal(Feature.TENSOR_ACTIVITY)));

  /** It is not saved, since the driver's ring has it for the next process too. */
  private final ActivitySignal video = new ActivitySignal(Feature.VIDEO_ACTIVITY);

  private final EnergySignal energy = new EnergySignal();
  private final Deque<Look> looks = new ArrayDeque<>();
  private Gpu gpu;

  /** As last read. They are not saved, since the next look that ends a sample reads them again. */
  private @Nullable Long powerLimitMilliwatts;

  private boolean isThrottled;
  private boolean hasPowerOfCard;
  private long lastAtMs;
  private @Nullable Long lastOffsetMs;

  Track(Gpu gpu) {
    this.gpu = gpu;
  }

  Gpu gpu() {
    return gpu;
  }

  void add(Reading reading, long offsetMs, long longestGapMs) {
    gpu = reading.gpu();
    Long throttling = reading.get(Feature.THROTTLING);
    if (reading.has(Feature.POWER_LIMIT_MILLIWATTS) || throttling != null) {
      powerLimitMilliwatts = reading.get(Feature.POWER_LIMIT_MILLIWATTS);
      isThrottled = throttling != null && throttling > 0;
    }
    hasPowerOfCard = reading.hasPowerOfCard();
    lastAtMs = reading.atMs() + offsetMs;
    int dropped = utilization.add(reading, offsetMs, longestGapMs);
    for (ActivitySignal activity : activities.values()) {
      activity.add(reading, offsetMs, longestGapMs);
    }
    video.add(reading, offsetMs, longestGapMs);
    if (lastOffsetMs != null && lastOffsetMs != offsetMs) {
      // The timeline follows the wall clock, and this gap is not the time that has passed.
      energy.forgetCounter();
    }
    lastOffsetMs = offsetMs;
    energy.add(
        lastAtMs,
        reading.get(Feature.ENERGY_MILLIJOULES),
        reading.get(Feature.POWER_MILLIWATTS),
        longestGapMs);
    looks.add(
        new Look(
            lastAtMs,
            reading.get(Feature.MEMORY_USED_BYTES),
            reading.get(Feature.MEMORY_TOTAL_BYTES),
            reading.get(Feature.TEMPERATURE_CELSIUS),
            dropped));
  }

  /** As a slice that no longer exists is. */
  boolean isGone(long nowMs) {
    return looks.isEmpty()
        && nowMs - utilization.signal().untilMs() > GONE_MS
        && nowMs - lastAtMs > GONE_MS;
  }

  /** Whether another look would tell more about the time up to a cut. */
  boolean awaits(long cutMs) {
    return cutMs - lastAtMs < SILENCE_MS && (lastAtMs < cutMs || utilization.awaits(cutMs));
  }

  /** As much of a sample as is known by now. Nothing is used up. */
  Optional<Sample> preview(long fromMs, long toMs) {
    long knownUntilMs =
        Math.min(toMs, utilization.awaits(lastAtMs) ? utilization.signal().untilMs() : lastAtMs);
    if (knownUntilMs <= fromMs) {
      return Optional.empty();
    }
    Encoder state = new Encoder();
    save(state, this);
    video.signal().save(state);
    Decoder saved = new Decoder(state.toBytes());
    Track copy = restore(saved);
    copy.video.signal().restore(saved);
    return Optional.of(copy.take(fromMs, knownUntilMs, toMs));
  }

  boolean livesOnGlances(long nowMs) {
    return utilization.livesOnGlances() && nowMs - lastAtMs < SILENCE_MS;
  }

  Sample take(long fromMs, long toMs) {
    return take(fromMs, toMs, toMs);
  }

  private Sample take(long fromMs, long toMs, long looksUntilMs) {
    Sample.Builder sample = Sample.over(fromMs, toMs);
    Signal.Integral busy = utilization.signal().take(fromMs, toMs);
    long unmeasuredMs = toMs - fromMs - busy.knownMs();
    long videoPermille = requireNonNullElse(video.signal().take(fromMs, toMs).mean(), 0L);
    Long permille = busy.mean();
    sample.set(
        Metric.UTILIZATION_PERMILLE, permille == null ? null : Math.max(permille, videoPermille));
    sample.set(Metric.VIDEO_PERMILLE, videoPermille > 0 ? videoPermille : null);
    sample.set(Metric.UNMEASURED_MS, busy.knownMs() > 0 && unmeasuredMs > 0 ? unmeasuredMs : null);
    for (Map.Entry<Metric, ActivitySignal> activity : activities.entrySet()) {
      // It counts for the whole span, so the sliver that is read before a pause is not enough.
      Signal.Integral share = activity.getValue().signal().take(fromMs, toMs);
      sample.set(activity.getKey(), 2 * share.knownMs() < toMs - fromMs ? null : share.mean());
    }
    energy.take(fromMs, toMs, hasPowerOfCard, sample);
    Long usedBytes = null;
    Long totalBytes = null;
    Long celsius = null;
    long dropped = 0;

    while (!looks.isEmpty() && looks.getFirst().atMs() <= looksUntilMs + LOOK_DELAY_MS) {
      Look look = looks.removeFirst();
      usedBytes = Usage.highest(usedBytes, look.usedBytes());
      totalBytes = Usage.highest(totalBytes, look.totalBytes());
      celsius = Usage.highest(celsius, look.celsius());
      dropped += look.dropped();
      sample
          .set(Metric.POWER_LIMIT_MILLIWATTS, powerLimitMilliwatts)
          .set(Metric.THROTTLED, isThrottled ? 1L : null);
    }
    return sample
        .set(Metric.MEMORY_USED_BYTES, usedBytes)
        .set(Metric.MEMORY_TOTAL_BYTES, totalBytes)
        .set(Metric.TEMPERATURE_CELSIUS, celsius)
        .set(Metric.DROPPED_READINGS, dropped > 0 ? dropped : null)
        .build();
  }

  static void save(Encoder out, Track track) {
    Words.writeGpu(out, track.gpu);
    track.utilization.signal().save(out);
    for (ActivitySignal activity : track.activities.values()) {
      activity.signal().save(out);
    }
    track.energy.save(out);
    out.list(
        track.looks,
        (one, look) ->
            one.number(look.atMs())
                .optionalNumber(look.usedBytes())
                .optionalNumber(look.totalBytes())
                .optionalNumber(look.celsius())
                .number(look.dropped()));
  }

  static Track restore(Decoder in) {
    Track track = new Track(Words.readGpu(in));
    track.utilization.signal().restore(in);
    for (ActivitySignal activity : track.activities.values()) {
      activity.signal().restore(in);
    }
    track.energy.restore(in);
    track.looks.addAll(
        in.list(
            one ->
                new Look(
                    one.number(),
                    one.optionalNumber(),
                    one.optionalNumber(),
                    one.optionalNumber(),
                    one.integer())));
    return track;
  }
}
