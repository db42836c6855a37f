package org.gpuacct.agent.sampler;

import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;

/** A share of time: from the driver's ring, and from glances where the ring says nothing. */
final class ActivitySignal {
  /** A ring makes an entry at least every second. */
  static final long RING_SILENCE_MS = 1_300;

  /** A glance is not taken to stand for more than the time between two regular looks. */
  private static final long LONGEST_GLANCE_MS = 5_000;

  private final Signal signal = new Signal(/* isShareOfTime= */ true);
  private boolean ringIsSilent = true;
  private boolean livesOnGlances;

  /** Returns how many impossible values were dropped. */
  int add(Reading.Activity activity, long atMs, long offsetMs) {
    int dropped = 0;
    for (Window window : activity.ring()) {
      if (signal.add(window.startMs() + offsetMs, window.endMs() + offsetMs, window.value())
          && window.value() == Window.IMPOSSIBLE) {
        dropped++;
      }
    }
    long unknownMs = atMs - signal.untilMs();
    ringIsSilent = unknownMs > RING_SILENCE_MS || (ringIsSilent && activity.ring().isEmpty());
    Long glance = activity.glancePermille();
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
