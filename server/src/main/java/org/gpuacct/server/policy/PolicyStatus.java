package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.MessageTable;
import org.jspecify.annotations.Nullable;

/** The policy as it stands, for one caller. */
public record PolicyStatus(
    Database database,
    Supplier<PolicySettings> source,
    Supplier<Optional<String>> refusal,
    PolicyLoop watch,
    Clocks clocks) {
  private static final long FAILURES_SHOWN_MS = 30 * 24 * 3_600_000L;

  /** A job that has paused between two steps is at no risk yet. */
  private static final int RISK_FROM_PCT = 10;

  public PolicyReport report(
      AttemptFilter filter, @Nullable String job, boolean isStaff, int limit) {
    PolicySettings settings = source.get();
    long nowMs = clocks.wallMs();
    return database.read(
        tables -> {
          Exemptions exemptions = Exemptions.inForce(tables, settings, nowMs);
          Optional<Instant> tripped = tables.log().trippedMs().map(Units::toSecond);
          List<AttemptRow> running =
              tables
                  .search()
                  .list(
                      filter.atAnyTime(),
                      new Listing(
                          true,
                          null,
                          job,
                          null,
                          null,
                          Listing.Sort.START,
                          false,
                          null,
                          Integer.MAX_VALUE));
          List<PolicyReport.Risk> risks =
              running.stream()
                  .flatMap(
                      attempt ->
                          settings.rules().stream()
                              .filter(rule -> watch.mayBeIdle(attempt, rule))
                              .flatMap(
                                  rule ->
                                      RuleCase.of(
                                          tables, attempt, rule, settings, exemptions, nowMs)
                                          .stream()))
                  .flatMap(one -> risk(one, tripped.isPresent()).stream())
                  .sorted(
                      Comparator.comparingDouble(
                          risk -> requireNonNullElse(risk.dueSeconds(), Double.MAX_VALUE)))
                  .toList();
          // Others' exemptions tell of others' jobs.
          List<Exemption> shown =
              Stream.concat(exemptions.all().stream(), tables.exemptions().snoozes(nowMs).stream())
                  .filter(
                      one ->
                          isStaff
                              || running.stream()
                                  .anyMatch(
                                      attempt ->
                                          new Exemptions(tables, List.of(one))
                                              .of(attempt, null)
                                              .isPresent()))
                  .toList();
          List<MessageTable.Delivery> failed =
              isStaff
                  ? tables.messages().failed(nowMs - FAILURES_SHOWN_MS, Integer.MAX_VALUE)
                  : List.of();
          return new PolicyReport(
              settings.rules().stream().map(Rule::row).toList(),
              settings.maxActionsPerHour(),
              settings.maxSnoozeMs() / 1e3,
              tripped.orElse(null),
              isStaff ? refusal.get().orElse(null) : null,
              risks.stream().limit(limit).toList(),
              shown,
              tables.log().events(filter, job, isStaff, limit),
              failed.stream().limit(limit).map(PolicyStatus::delivery).toList(),
              risks.size(),
              tables.log().count(filter, job, isStaff),
              failed.size());
        });
  }

  private static Optional<PolicyReport.Risk> risk(RuleCase job, boolean isTripped) {
    TimeRange idle = job.seen().idle();
    if (idle == null || job.countedMs(idle) * 100 < job.rule().windowMs() * RISK_FROM_PCT) {
      return Optional.empty();
    }
    record NextStep(@Nullable Long dueMs, String status) {}
    NextStep outlook =
        switch (Verdict.on(job)) {
          case Verdict.Spare spare -> new NextStep(null, "spared: " + spare.exemption().reason());
          case Verdict _ when isTripped && job.rule().isEnforced() ->
              new NextStep(null, "the policy is stopped");
          case Verdict.Wait wait ->
              new NextStep(
                  wait.actionMs(),
                  job.history().stream()
                          .anyMatch(
                              entry ->
                                  entry.kind() == LogTable.Kind.WARNED
                                      && !entry.isVoid()
                                      && entry.ageMs() > idle.startMs()
                                      && job.rule().name().equals(entry.rule()))
                      ? (job.rule().isEnforced() ? "warned" : "idle; would get a warning")
                      : "idle");
          case Verdict.Warn warn ->
              new NextStep(
                  warn.leadMs(),
                  job.rule().isEnforced() ? "warning is due" : "idle; would get a warning");
          case Verdict.AwaitDelivery _ -> new NextStep(null, "warning is not delivered yet");
          case Verdict.Act _ -> new NextStep(0L, "due");
          case Verdict.Rest _, Verdict.TellOfStall _ ->
              new NextStep(
                  null,
                  (job.rule().isEnforced() ? "" : "would have been ") + job.action().participle());
        };
    AttemptRow attempt = job.attempt();
    return Optional.of(
        new PolicyReport.Risk(
            attempt.cluster(),
            attempt.label(),
            attempt.number(),
            attempt.name(),
            attempt.userName(),
            job.rule().name(),
            job.seen().idleGpus(),
            job.seen().gpus(),
            job.countedMs(idle) / 1e3,
            job.action().word(),
            job.rule().isEnforced(),
            outlook.dueMs() == null ? null : outlook.dueMs() / 1e3,
            outlook.status(),
            job.seen().signals()));
  }

  private static PolicyReport.Delivery delivery(MessageTable.Delivery row) {
    return new PolicyReport.Delivery(
        Units.toSecond(row.addedMs()),
        row.channel().name().toLowerCase(Locale.ROOT),
        row.message().userName(),
        row.message().subject(),
        row.tries(),
        requireNonNullElse(row.error(), ""),
        row.dueMs() == null ? null : Units.toSecond(row.dueMs()));
  }
}
