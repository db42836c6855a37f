package org.gpuacct.agent.sampler;

import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;

/** A mean over time: from the driver's ring, and from glances where the ring says nothing. */
final class ActivitySignal {
  /** A ring makes an entry at least every second. */
  private static final long RING_SILENCE_MS = 1_300;

  /** A glance is not taken to stand for more than the time between two regular looks. */
  private static final long LONGEST_GLANCE_MS = 6_500;

  private final Feature feature;
  private final Signal signal;
  private boolean ringIsSilent = true;
  private boolean livesOnGlances;

  ActivitySignal(Feature feature) {
    this.feature = feature;
    signal = new Signal(feature.isShareOfTime());
  }

  /**
   * Returns how many impossible values were dropped.
   *
   * @param longestMs in a longer window, as across a hang, nobody knows which job did the work
   */
  int add(Reading reading, long offsetMs, long longestMs) {
    long atMs = reading.atMs() + offsetMs;
    int dropped = 0;
    for (Window window : reading.windows(feature)) {
      if (window.endMs() - window.startMs() <= longestMs
          && signal.add(window.startMs() + offsetMs, window.endMs() + offsetMs, window.value())
          && window.value() == Window.IMPOSSIBLE) {
        dropped++;
      }
    }
    long unknownMs = atMs - signal.untilMs();
    ringIsSilent =
        unknownMs > RING_SILENCE_MS || (ringIsSilent && reading.windows(feature).isEmpty());
    Long glance = reading.get(feature);
    livesOnGlances = ringIsSilent && glance != null;
    if (ringIsSilent && glance != null) {
      signal.add(unknownMs <= LONGEST_GLANCE_MS ? signal.untilMs() : atMs - 1, atMs, glance);
      dropped += glance == Window.IMPOSSIBLE ? 1 : 0;
    }
    return dropped;
  }

  /** Whether a window that reaches this time is still to come. */
  boolean awaits(long timeMs) {
    return !ringIsSilent && signal.untilMs() < timeMs;
  }

  boolean livesOnGlances() {
    return livesOnGlances;
  }

  Signal signal() {
    return signal;
  }
}
