package org.gpuacct.server.query;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.gpuacct.model.Action;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Units;
import org.gpuacct.reports.PolicyEffect;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.Tables;

/** Counts what the policy did in a period, and what came of it. */
public record PolicyEffects(List<Threshold> rules, long nowMs) {
  private static final long LOOK_BACK_MS = 10 * 60_000;

  /** What makes a GPU idle to a rule. */
  public record Threshold(String rule, long windowMs, double belowPct) {}

  PolicyEffect of(Tables tables, AttemptFilter filter) {
    List<LogTable.Entry> log = tables.log().during(filter);
    Collection<LogTable.Entry> warned =
        firstOfEach(log, entry -> entry.kind() == LogTable.Kind.WARNED && entry.isEnforced());
    Collection<LogTable.Entry> stopped = firstOfEach(log, LogTable.Entry::stoppedTheJob);
    int busyAgain = 0;
    int ended = 0;
    for (LogTable.Entry warning : warned) {
      AttemptRow attempt = attempt(tables, warning);
      if (isBusyAgain(tables, attempt, warning)) {
        busyAgain++;
      } else if (attempt.endMs() != null
          && tables.log().of(attempt.id()).stream().noneMatch(LogTable.Entry::stoppedTheJob)) {
        ended++;
      }
    }
    double freedMs = 0;
    for (LogTable.Entry stop : stopped) {
      AttemptRow attempt = attempt(tables, stop);
      freedMs +=
          attempt.cards(tables.allocations().of(attempt.id()))
              * rule(stop).map(Threshold::windowMs).orElse(0L);
    }
    long ruleless = stopped.stream().filter(stop -> rule(stop).isEmpty()).count();
    return new PolicyEffect(
        Reports.instant(filter.sinceMs()),
        Reports.instant(filter.untilMs()),
        warned.size(),
        busyAgain,
        ended,
        firstOfEach(log, entry -> entry.kind() == LogTable.Kind.SNOOZED).size(),
        stopped.size(),
        Math.round(freedMs) / 1e3,
        firstOfEach(log, entry -> entry.kind() == LogTable.Kind.WARNED && !entry.isEnforced())
            .size(),
        firstOfEach(
                log,
                entry ->
                    entry.kind() == LogTable.Kind.ACTED
                        && !entry.isEnforced()
                        && entry.action() != Action.NOTIFY)
            .size(),
        "The hours freed assume that each stopped job would have kept its GPUs for one more window of its rule."
            + (ruleless == 0
                ? ""
                : " They lack " + Units.count(ruleless, "job") + " whose rule no longer exists."));
  }

  private static Collection<LogTable.Entry> firstOfEach(
      List<LogTable.Entry> log, Predicate<LogTable.Entry> isWanted) {
    Map<Long, LogTable.Entry> first = new HashMap<>();
    log.stream()
        .filter(line -> isWanted.test(line))
        .forEach(line -> first.putIfAbsent(Objects.requireNonNull(line.attemptId()), line));
    return first.values();
  }

  private static AttemptRow attempt(Tables tables, LogTable.Entry line) {
    return tables.attempts().get(Objects.requireNonNull(line.attemptId())).orElseThrow();
  }

  private Optional<Threshold> rule(LogTable.Entry line) {
    return rules.stream().filter(rule -> rule.rule().equals(line.rule())).findFirst();
  }

  /**
   * Whether a GPU that was idle before the warning is above the threshold over the rest of the job.
   */
  private boolean isBusyAgain(Tables tables, AttemptRow attempt, LogTable.Entry warning) {
    double belowPct = rule(warning).map(Threshold::belowPct).orElse(RunningSum.IDLE_BELOW_PCT);
    long lookBackMs =
        Math.min(
            LOOK_BACK_MS, rule(warning).map(rule -> rule.windowMs() / 10).orElse(LOOK_BACK_MS));
    long atMs = attempt.startMs() + warning.ageMs();
    AttemptInPeriod before = new AttemptInPeriod(tables, atMs - lookBackMs, atMs, nowMs);
    AttemptInPeriod after = new AttemptInPeriod(tables, atMs, Long.MAX_VALUE, nowMs);
    return tables.allocations().of(attempt.id()).stream()
        .anyMatch(
            row ->
                Objects.requireNonNullElse(after.usageInside(row).usedPct(), 0.0) >= belowPct
                    && Objects.requireNonNullElse(before.usageInside(row).usedPct(), 100.0)
                        < belowPct);
  }
}
