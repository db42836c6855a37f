package org.gpuacct.server.policy;

import java.util.List;
import org.gpuacct.core.Sample;
import org.gpuacct.core.Spell;
import org.gpuacct.server.store.AllocationRow;

/**
 * What one GPU did, in ages of its attempt.
 *
 * @param idle the spells that count for a rule
 */
record Conduct(List<Spell> idle, List<Spell> stalled) {
  /** A job's first sample may begin this late, where an agent had to find the job by itself. */
  private static final long START_SLACK_MS = 10_000;

  static Conduct of(
      List<Sample> samples,
      AllocationRow gpu,
      Rule rule,
      Witnesses witnesses,
      PolicySettings settings) {
    return new Conduct(
        ages(
            Spell.idle(samples, rule.belowPct(), sample -> witnesses.objection(sample) == null),
            gpu),
        ages(Spell.stalled(samples, settings.stallPowerPct()), gpu));
  }

  static boolean counts(Spell idle, Rule rule) {
    return !rule.isFromStart() || idle.startMs() <= rule.graceMs() + START_SLACK_MS;
  }

  private static List<Spell> ages(List<Spell> spells, AllocationRow gpu) {
    return spells.stream()
        .map(spell -> new Spell(spell.startMs() - gpu.startMs(), spell.endMs() - gpu.startMs()))
        .toList();
  }
}
