package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import org.gpuacct.model.Action;
import org.gpuacct.model.JobState;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** One running attempt under one rule: all that a verdict rests on. */
record RuleCase(
    AttemptRow attempt,
    Rule rule,
    Observation seen,
    SuspendedAges pauses,
    List<LogTable.Entry> history,
    Optional<Exemption> exemption) {

  /** Empty unless the rule is for this attempt, and a steward vouches that it is running. */
  static Optional<RuleCase> of(
      Tables tables,
      AttemptRow attempt,
      Rule rule,
      PolicySettings settings,
      Exemptions exemptions,
      long nowMs) {
    List<AllocationRow> rows = tables.allocations().of(attempt.id());
    if (attempt.endMs() != null
        || attempt.schedulerState() != JobState.RUNNING
        || !rule.reach().covers(attempt, Observation.gpuCount(attempt, rows))
        || !tables.clusters().hasSteward(attempt.cluster(), nowMs)) {
      return Optional.empty();
    }
    Observation seen = Observation.of(tables, attempt, rows, rule, settings, nowMs);
    return Optional.of(
        new RuleCase(
            attempt,
            rule,
            seen,
            new SuspendedAges(tables.pauses().of(attempt.id())),
            tables.log().of(attempt.id()),
            exemptions
                .of(attempt, seen.memoryPct())
                .or(() -> tables.exemptions().snooze(attempt.id(), nowMs))));
  }

  /** A stalled job may only look so, and is never stopped. */
  Action action() {
    return seen.stall() != null ? Action.NOTIFY : rule.actionOn(attempt.traits());
  }

  /** How much of a spell counts. */
  long countedMs(TimeRange spell) {
    return pauses.countedMs(Math.max(spell.startMs(), rule.graceMs()), spell.endMs());
  }

  /** It goes into the scheduler's records, so it holds no text of the job's. */
  String grounds() {
    TimeRange idle = seen.idle();
    return idle == null
        ? "every GPU has spun at near-idle power or been idle for "
            + Units.span(countedMs(requireNonNull(seen.stall())) / 1e3)
        : (seen.gpus() == 1
                ? "its GPU"
                : rule.idleGpus().of(seen.gpus()) + " of its " + seen.gpus() + " GPUs")
            + " stayed below "
            + Units.number(rule.belowPct())
            + "% for "
            + Units.span(countedMs(idle) / 1e3);
  }

  LogTable.Entry entry(LogTable.Kind kind, long spanMs, @Nullable Long messageId, String text) {
    long ageMs = requireNonNull(seen.idle() != null ? seen.idle() : seen.stall()).endMs();
    // A rule that only records sends nothing, and goes on as if it had.
    Long heardAgeMs = rule.isEnforced() ? null : seen.ageMs();
    return new LogTable.Entry(
        kind,
        attempt.id(),
        rule.name(),
        action(),
        rule.isEnforced(),
        ageMs,
        spanMs,
        messageId,
        heardAgeMs,
        false,
        null,
        text);
  }
}
