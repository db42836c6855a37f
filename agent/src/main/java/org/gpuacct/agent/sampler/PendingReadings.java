package org.gpuacct.agent.sampler;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.Reading;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Codecs;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.jspecify.annotations.Nullable;

/** What has been read from one GPU and is not yet part of a sample. */
final class PendingReadings {
  /** The look that a hook sets off comes just after its event, and still belongs before the cut. */
  private static final long LOOK_DELAY_MS = 60;

  /** A GPU that has been silent for longer is not waited for. */
  private static final long SILENCE_MS = 6_500;

  private static final long GONE_MS = 5 * 60_000;

  /**
   * A checkpoint holds these. Of the others, an agent that is killed loses what is not in a sample
   * yet.
   */
  private static final List<Metric> SAVED_MEANS =
      List.of(Metric.BANDWIDTH_PERMILLE, Metric.SM_PERMILLE, Metric.TENSOR_PERMILLE);

  private static final List<Metric> SAVED_PEAKS =
      List.of(Metric.MEMORY_USED_BYTES, Metric.MEMORY_TOTAL_BYTES, Metric.TEMPERATURE_CELSIUS);

  /** The values that hold for a moment only. */
  private record Peaks(long atMs, Map<Metric, Long> peaks, int dropped) {}

  private final ActivitySignal utilization = new ActivitySignal(Feature.UTILIZATION);

  /** The other means, for which no sample waits. */
  private final Map<Metric, ActivitySignal> activities = new EnumMap<>(Metric.class);

  /** It is not saved, since the driver's ring has it for the next process too. */
  private final ActivitySignal video = new ActivitySignal(Feature.VIDEO_ACTIVITY);

  private final EnergySignal energy = new EnergySignal();
  private final Deque<Peaks> looks = new ArrayDeque<>();
  private Gpu gpu;

  /** As last read. They are not saved, since the next look that ends a sample reads them again. */
  private @Nullable Long powerLimitMilliwatts;

  private boolean isThrottled;
  private boolean hasPowerOfCard;
  private long lastAtMs;
  private @Nullable Long lastOffsetMs;

  PendingReadings(Gpu gpu) {
    this.gpu = gpu;
    Feature.MEANS.forEach((metric, feature) -> activities.put(metric, new ActivitySignal(feature)));
    activities.remove(Metric.UTILIZATION_PERMILLE);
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
        new Peaks(
            lastAtMs,
            peaks(
                Feature.PEAKS.keySet(),
                metric -> reading.get(requireNonNull(Feature.PEAKS.get(metric)))),
            dropped));
  }

  private static Map<Metric, Long> peaks(
      Collection<Metric> metrics, Function<Metric, @Nullable Long> value) {
    Map<Metric, Long> known = new EnumMap<>(Metric.class);
    metrics.forEach(metric -> known.compute(metric, (_, _) -> value.apply(metric)));
    return known;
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
    unsavedSignals().forEach(signal -> signal.save(state));
    Decoder saved = new Decoder(state.toBytes());
    PendingReadings copy = restore(saved);
    copy.unsavedSignals().forEach(signal -> signal.restore(saved));
    copy.looks.clear();
    copy.looks.addAll(looks);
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
    Map<Metric, Long> peaks = new EnumMap<>(Metric.class);
    long dropped = 0;

    while (!looks.isEmpty() && looks.getFirst().atMs() <= looksUntilMs + LOOK_DELAY_MS) {
      Peaks look = looks.removeFirst();
      look.peaks().forEach((metric, value) -> peaks.merge(metric, value, Math::max));
      dropped += look.dropped();
      sample
          .set(Metric.POWER_LIMIT_MILLIWATTS, powerLimitMilliwatts)
          .set(Metric.THROTTLED, isThrottled ? 1L : null);
    }
    peaks.forEach(sample::set);
    return sample.set(Metric.DROPPED_READINGS, dropped > 0 ? dropped : null).build();
  }

  static void save(Encoder out, PendingReadings pending) {
    Codecs.GPU.writeInOrder(out, pending.gpu);
    pending.savedSignals().forEach(signal -> signal.save(out));
    pending.energy.save(out);
    out.list(
        pending.looks,
        (one, look) -> {
          one.number(look.atMs());
          SAVED_PEAKS.forEach(metric -> one.optionalNumber(look.peaks().get(metric)));
          one.number(look.dropped());
        });
  }

  static PendingReadings restore(Decoder in) {
    PendingReadings pending = new PendingReadings(Codecs.GPU.readInOrder(in));
    pending.savedSignals().forEach(signal -> signal.restore(in));
    pending.energy.restore(in);
    pending.looks.addAll(
        in.list(
            one ->
                new Peaks(
                    one.number(), peaks(SAVED_PEAKS, _ -> one.optionalNumber()), one.integer())));
    return pending;
  }

  private List<Signal> savedSignals() {
    List<Signal> signals = new ArrayList<>(List.of(utilization.signal()));
    SAVED_MEANS.forEach(metric -> signals.add(requireNonNull(activities.get(metric)).signal()));
    return signals;
  }

  private List<Signal> unsavedSignals() {
    List<Signal> signals = new ArrayList<>(List.of(video.signal()));
    activities.forEach(
        (metric, activity) -> {
          if (!SAVED_MEANS.contains(metric)) {
            signals.add(activity.signal());
          }
        });
    return signals;
  }
}
