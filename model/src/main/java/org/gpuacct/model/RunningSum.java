package org.gpuacct.model;

import java.util.List;

/**
 * The sum of one allocation's samples so far.
 *
 * @param untilMs where the latest sample ends
 * @param idleMs how long the GPU has been measured as idle, up to there
 */
public record RunningSum(Usage usage, long untilMs, long idleMs) {
  public static final double IDLE_BELOW_PCT = 1;

  /** The job may have worked in a gap, so a long one ends an idle spell. */
  private static final long LONGEST_IDLE_GAP_MS = 60_000;

  public static RunningSum from(long startMs) {
    return new RunningSum(Usage.NONE, startMs, 0);
  }

  public RunningSum plus(List<Sample> samples) {
    RunningSum sum = this;
    for (Sample sample : samples) {
      sum = sum.plus(sample);
    }
    return sum;
  }

  /** The idle spell that lasts up to a time. */
  public long idleMsAt(long timeMs) {
    return timeMs - untilMs > LONGEST_IDLE_GAP_MS ? 0 : idleMs;
  }

  private RunningSum plus(Sample sample) {
    Usage sum = usage.plus(Usage.of(sample));
    boolean isIdle =
        sample.measuredMs() > 0
            && !sample.has(Metric.UNDIVIDED)
            && sample.usedPermille() < 10 * IDLE_BELOW_PCT;
    if (sample.endMs() <= untilMs) {
      // A late sample can only shorten the spell.
      return new RunningSum(
          sum, untilMs, isIdle ? idleMs : Math.min(idleMs, untilMs - sample.endMs()));
    }
    return new RunningSum(
        sum, sample.endMs(), isIdle ? idleMsAt(sample.startMs()) + sample.measuredMs() : 0);
  }
}
