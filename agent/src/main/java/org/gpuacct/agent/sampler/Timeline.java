package org.gpuacct.agent.sampler;

import org.gpuacct.core.host.Clocks;

/**
 * The node's time: UTC, carried forward by the monotonic clock, so that a stepped wall clock
 * neither stretches a job nor makes two samples overlap.
 */
public final class Timeline {
  private static final long JITTER_MS = 50;

  private final Clocks clocks;
  private volatile long offsetMs;

  public Timeline(Clocks clocks) {
    this.clocks = clocks;
    this.offsetMs = clocks.offsetMs();
  }

  public long nowMs() {
    return clocks.monotonicMs() + offsetMs;
  }

  /** What to add to a time of the monotonic clock. */
  public long offsetMs() {
    return offsetMs;
  }

  /** Converts a recent time from a hook or the scheduler. */
  public long fromWall(long wallMs) {
    long aheadMs = offsetMs - clocks.offsetMs();
    return Math.abs(aheadMs) < JITTER_MS ? wallMs : wallMs + aheadMs;
  }

  /** Follows a wall clock that was set forward. That is safe while no job holds a GPU. */
  public void catchUp() {
    long wallOffsetMs = clocks.offsetMs();
    if (wallOffsetMs > offsetMs + JITTER_MS) {
      offsetMs = wallOffsetMs;
    }
  }
}
