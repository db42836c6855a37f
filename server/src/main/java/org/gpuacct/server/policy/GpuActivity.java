package org.gpuacct.server.policy;

import java.util.List;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.server.store.AllocationRow;

/**
 * What one GPU did, in ages of its attempt.
 *
 * @param idle the spells that count for a rule
 */
record GpuActivity(List<TimeRange> idle, List<TimeRange> stalled) {
  /** A job's first sample may begin this late, where an agent had to find the job by itself. */
  private static final long START_SLACK_MS = 10_000;

  static GpuActivity of(
      List<Sample> samples,
      AllocationRow gpu,
      Rule rule,
      SecondSignals signals,
      PolicySettings settings) {
    return new GpuActivity(
        ages(
            TimeRange.idle(samples, rule.belowPct(), sample -> signals.objection(sample) == null),
            gpu),
        ages(TimeRange.stalled(samples, settings.stallPowerPct()), gpu));
  }

  static boolean counts(TimeRange idle, Rule rule) {
    return !rule.isFromStart() || idle.startMs() <= rule.graceMs() + START_SLACK_MS;
  }

  private static List<TimeRange> ages(List<TimeRange> spells, AllocationRow gpu) {
    return spells.stream()
        .map(spell -> new TimeRange(spell.startMs() - gpu.startMs(), spell.endMs() - gpu.startMs()))
        .toList();
  }
}
