package org.gpuacct.agent.sampler;

import static java.util.Objects.requireNonNullElse;

import org.gpuacct.core.Metric;
import org.gpuacct.core.Sample;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.jspecify.annotations.Nullable;

/** Power over time: from the energy counter, and from power readings where that fails. */
final class EnergySignal {
  private static final long MAX_WATTS = 10_000;

  /** The counter moves in steps, so two close readings can be a whole step apart. */
  private static final long COUNTER_STEP_MS = 1_000;

  private static final long EDGE_TOLERANCE_MS = 5;

  private final Signal countedMicrowatts = new Signal(/* isShareOfTime= */ false);
  private final Signal estimatedMicrowatts = new Signal(/* isShareOfTime= */ false);

  /** What rounding to joules has left for the next sample. */
  private long carriedMillijoules;

  private long lastAtMs;
  private @Nullable Long lastMillijoules;
  private @Nullable Long lastMilliwatts;

  /** Over a longer gap than the given one, nobody knows when, and so by which job, it was used. */
  void add(long atMs, @Nullable Long millijoules, @Nullable Long milliwatts, long longestGapMs) {
    long gapMs = atMs - lastAtMs;
    if (gapMs <= 0) {
      return;
    }
    if (gapMs <= longestGapMs) {
      // A counter that went down was restarted with the driver.
      long used =
          millijoules == null || lastMillijoules == null ? -1 : millijoules - lastMillijoules;
      if (used >= 0 && used <= MAX_WATTS * (gapMs + COUNTER_STEP_MS)) {
        countedMicrowatts.add(lastAtMs, atMs, used * 1_000_000 / gapMs);
      } else if (milliwatts != null) {
        estimatedMicrowatts.add(
            lastAtMs, atMs, (milliwatts + requireNonNullElse(lastMilliwatts, milliwatts)) * 500);
      }
    }
    lastAtMs = atMs;
    lastMillijoules = millijoules;
    lastMilliwatts = milliwatts;
  }

  /** A span that is only partly known gets no energy, which would make its mean power too low. */
  void take(long fromMs, long toMs, boolean isOfCard, Sample.Builder sample) {
    Signal.Integral counted = countedMicrowatts.take(fromMs, toMs);
    Signal.Integral estimated = estimatedMicrowatts.take(fromMs, toMs);
    long knownMs = counted.knownMs() + estimated.knownMs();
    if (knownMs > 0 && knownMs >= toMs - fromMs - EDGE_TOLERANCE_MS) {
      // No counter is right to a millijoule, and that noise would only take room in the store.
      long millijoules =
          carriedMillijoules + Math.round((counted.valueMs() + estimated.valueMs()) / 1e6);
      long whole = 1000 * Math.round(millijoules / 1e3);
      carriedMillijoules = millijoules - whole;
      sample.set(Metric.ENERGY_MILLIJOULES, whole);
      if (isOfCard || estimated.knownMs() > 0) {
        sample.set(Metric.ENERGY_ESTIMATED, isOfCard ? Metric.FROM_CARD : Metric.FROM_POWER);
      }
    }
  }

  void save(Encoder out) {
    countedMicrowatts.save(out);
    estimatedMicrowatts.save(out);
    out.number(lastAtMs)
        .optionalNumber(lastMillijoules)
        .optionalNumber(lastMilliwatts)
        .number(carriedMillijoules);
  }

  void restore(Decoder in) {
    countedMicrowatts.restore(in);
    estimatedMicrowatts.restore(in);
    lastAtMs = in.number();
    lastMillijoules = in.optionalNumber();
    lastMilliwatts = in.optionalNumber();
    carriedMillijoules = in.number();
  }
}
