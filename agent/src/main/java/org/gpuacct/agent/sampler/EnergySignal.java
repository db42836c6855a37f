package org.gpuacct.agent.sampler;

import static java.util.Objects.requireNonNullElse;

import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Decoder;
import org.gpuacct.protocol.format.Encoder;
import org.jspecify.annotations.Nullable;

/** Power over time: from the energy counter, and from power readings where that fails. */
final class EnergySignal {
  private static final long MAX_WATTS = 10_000;

  /** The counter moves in steps. One that stands for longer than this is stuck. */
  private static final long LONGEST_STEP_MS = 1_000;

  private static final long USUAL_STEP_MS = 100;

  /** Between closer readings, one step more or less would be seen in the power. */
  private static final long SHORTEST_GAP_MS = 500;

  /** In a shorter span, rounding to joules would be seen in its power. */
  private static final long SHORTEST_ROUNDED_MS = 1_000;

  private static final long EDGE_TOLERANCE_MS = 5;

  private final Signal countedMicrowatts = new Signal(/* isShareOfTime= */ false);
  private final Signal estimatedMicrowatts = new Signal(/* isShareOfTime= */ false);

  /** What rounding to joules has left for the next sample. */
  private long carriedMillijoules;

  private long lastAtMs;
  private @Nullable Long lastMillijoules;
  private @Nullable Long lastMilliwatts;

  /**
   * When the counter was last taken to have moved, and what has been put down ahead of it since.
   */
  private long steppedAtMs;

  private long advancedMillijoules;
  private boolean wasStuck;

  /** Over a longer gap than the given one, nobody knows when, and so by which job, it was used. */
  void add(long atMs, @Nullable Long millijoules, @Nullable Long milliwatts, long longestGapMs) {
    long gapMs = atMs - lastAtMs;
    if (gapMs <= 0) {
      return;
    }
    Long drawnMicrowatts =
        milliwatts == null
            ? null
            : (milliwatts + requireNonNullElse(lastMilliwatts, milliwatts)) * 500;
    // A counter that went down was restarted with the driver.
    long step = millijoules == null || lastMillijoules == null ? -1 : millijoules - lastMillijoules;
    long sinceStepMs = atMs - steppedAtMs;
    if (step >= 0
        && drawnMicrowatts != null
        && (sinceStepMs < (step == 0 ? LONGEST_STEP_MS : USUAL_STEP_MS)
            || (sinceStepMs < SHORTEST_GAP_MS
                && isWithinOneStep(step - advancedMillijoules, drawnMicrowatts, gapMs)))) {
      countedMicrowatts.add(lastAtMs, atMs, drawnMicrowatts);
      advancedMillijoules += drawnMicrowatts * gapMs / 1_000_000;
    } else {
      boolean isStuck = step == 0 && sinceStepMs >= LONGEST_STEP_MS;
      long used = isStuck || wasStuck || gapMs > longestGapMs ? -1 : step - advancedMillijoules;
      if (used >= 0 && used <= MAX_WATTS * (gapMs + LONGEST_STEP_MS)) {
        countedMicrowatts.add(lastAtMs, atMs, used * 1_000_000 / gapMs);
      } else if (drawnMicrowatts != null && gapMs <= longestGapMs) {
        estimatedMicrowatts.add(lastAtMs, atMs, drawnMicrowatts);
      }
      wasStuck = isStuck;
      steppedAtMs = step == 0 ? steppedAtMs : atMs;
      advancedMillijoules = 0;
      lastMillijoules = millijoules;
    }
    lastAtMs = atMs;
    lastMilliwatts = milliwatts;
  }

  private static boolean isWithinOneStep(long millijoules, long microwatts, long gapMs) {
    return Math.abs(millijoules * 1_000_000 - microwatts * gapMs) <= microwatts * USUAL_STEP_MS;
  }

  /** The time up to the next reading goes by the power. */
  void forgetCounter() {
    lastMillijoules = null;
  }

  /** A span that is only partly known gets no energy, which would make its mean power too low. */
  void take(long fromMs, long toMs, boolean isOfCard, Sample.Builder sample) {
    Signal.Integral counted = countedMicrowatts.take(fromMs, toMs);
    Signal.Integral estimated = estimatedMicrowatts.take(fromMs, toMs);
    long knownMs = counted.knownMs() + estimated.knownMs();
    if (knownMs > 0 && knownMs >= toMs - fromMs - EDGE_TOLERANCE_MS) {
      long millijoules = Math.round((counted.valueMs() + estimated.valueMs()) / 1e6);
      if (toMs - fromMs >= SHORTEST_ROUNDED_MS) {
        // No counter is right to a millijoule, and that noise would only take room in the store.
        long exact = carriedMillijoules + millijoules;
        millijoules = 1000 * Math.round(exact / 1e3);
        carriedMillijoules = exact - millijoules;
      }
      sample.set(Metric.ENERGY_MILLIJOULES, millijoules);
      if (isOfCard || estimated.knownMs() > 0) {
        sample.set(Metric.ENERGY_ESTIMATED, isOfCard ? Metric.FROM_CARD : Metric.FROM_POWER);
      }
    }
  }

  void save(Encoder out) {
    countedMicrowatts.save(out);
    estimatedMicrowatts.save(out);
    out.number(lastAtMs)
        .optionalNumber(lastMillijoules == null ? null : lastMillijoules + advancedMillijoules)
        .optionalNumber(lastMilliwatts)
        .number(carriedMillijoules);
  }

  void restore(Decoder in) {
    countedMicrowatts.restore(in);
    estimatedMicrowatts.restore(in);
    lastAtMs = in.number();
    steppedAtMs = lastAtMs;
    lastMillijoules = in.optionalNumber();
    lastMilliwatts = in.optionalNumber();
    carriedMillijoules = in.number();
  }
}
