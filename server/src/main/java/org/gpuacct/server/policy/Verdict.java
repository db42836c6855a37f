package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.Action;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.Exemption;
import org.gpuacct.server.store.LogTable;

/** What is to be done about a case now. It follows from the case alone. */
sealed interface Verdict {
  /** It is not idle, or all has been done. */
  record Rest() implements Verdict {}

  /** The next step is so far off, and the action so far. */
  record Wait(long stepMs, long actionMs) implements Verdict {}

  /** It would be warned or acted on, but for an exemption. That voids the warnings so far. */
  record Spare(Exemption exemption, boolean isNews) implements Verdict {}

  record Warn(long leadMs) implements Verdict {}

  /** A warning has not been seen to arrive. */
  record AwaitDelivery(long messageId) implements Verdict {}

  record Act() implements Verdict {}

  record TellOfStall() implements Verdict {}

  static Verdict on(RuleCase job) {
    TimeRange idle = job.seen().idle();
    TimeRange stall = job.seen().stall();
    if (job.history().stream().anyMatch(LogTable.Entry::stoppedTheJob)) {
      return new Rest();
    }
    if (idle != null) {
      return onIdle(job, idle);
    }
    if (stall == null
        || job.exemption().isPresent()
        || since(stall, job).anyMatch(entry -> entry.kind() == LogTable.Kind.STALLED)) {
      return new Rest();
    }
    long restMs = job.rule().windowMs() - job.countedMs(stall);
    return restMs > 0 ? new Wait(restMs, restMs) : new TellOfStall();
  }

  private static Verdict onIdle(RuleCase job, TimeRange idle) {
    // What was said of another action, or in an earlier spell, does not count for this one.
    List<LogTable.Entry> said =
        since(idle, job)
            .filter(
                entry -> job.rule().name().equals(entry.rule()) && entry.action() == job.action())
            .toList();
    if (said.stream().anyMatch(entry -> entry.kind() == LogTable.Kind.ACTED)) {
      return new Rest();
    }
    List<LogTable.Entry> warnings =
        said.stream()
            .filter(entry -> entry.kind() == LogTable.Kind.WARNED && !entry.isVoid())
            .toList();
    List<Long> leadsMs = job.action() == Action.NOTIFY ? List.of() : job.rule().warningsMs();
    long restMs =
        job.rule().windowMs()
            - job.countedMs(idle)
            + Math.max(0, job.rule().graceMs() - idle.endMs());
    if (job.exemption().isPresent()) {
      boolean isDue = restMs <= (leadsMs.isEmpty() ? 0 : leadsMs.getFirst());
      return new Spare(
          job.exemption().get(),
          !warnings.isEmpty()
              || (isDue && said.stream().noneMatch(entry -> entry.kind() == LogTable.Kind.SPARED)));
    }
    // A warning that is late puts the action off, so that each gives its full notice.
    for (long leadMs : leadsMs) {
      LogTable.Entry warning =
          warnings.stream().filter(entry -> entry.spanMs() == leadMs).findFirst().orElse(null);
      if (warning == null) {
        return restMs <= leadMs ? new Warn(leadMs) : new Wait(restMs - leadMs, restMs);
      }
      Long heardMs = warning.heardAgeMs();
      if (heardMs == null) {
        return new AwaitDelivery(requireNonNull(warning.messageId()));
      }
      restMs = Math.max(restMs, leadMs - job.pauses().countedMs(heardMs, idle.endMs()));
    }
    return restMs > 0 ? new Wait(restMs, restMs) : new Act();
  }

  private static Stream<LogTable.Entry> since(TimeRange spell, RuleCase job) {
    return job.history().stream()
        .filter(
            entry ->
                entry.ageMs() > spell.startMs() && entry.isEnforced() == job.rule().isEnforced());
  }
}
