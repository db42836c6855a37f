package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Units;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;

/**
 * Goes through the running jobs, and does what the verdicts say. Stopping one is left to a steward.
 */
public final class PolicyLoop {
  private static final long SHORTEST_REST_MS = 1_000;
  private static final long LONGEST_REST_MS = 10_000;
  private static final long LONGEST_RECHECK_MS = 5 * 60_000;

  /** So many looks in a window notice every spell long before its first warning. */
  private static final int LOOKS_PER_WINDOW = 20;

  private record Key(long attemptId, String rule) {}

  /** The next look at a case, on the monotonic clock, and whether the last one left that open. */
  private record NextCheck(long dueMs, boolean mayBeIdle) {}

  private record Step(RuleCase job, Verdict verdict) {}

  private final Database database;
  private final Supplier<PolicySettings> source;
  private final PolicyMessages messages;
  private final Clocks clocks;
  private volatile Map<Key, NextCheck> looks = Map.of();
  private List<Rule> rules = List.of();

  public PolicyLoop(
      Database database, Supplier<PolicySettings> source, JobReviewer reviewer, Clocks clocks) {
    this.database = database;
    this.source = source;
    this.messages = new PolicyMessages(source, reviewer, clocks);
    this.clocks = clocks;
  }

  public long turn() {
    PolicySettings settings = source.get();
    if (!settings.rules().equals(rules)) {
      rules = settings.rules();
      looks = Map.of();
    }
    List<SignalConflict> doubts = new ArrayList<>();
    List<Step> steps =
        rules.isEmpty() ? List.of() : database.read(tables -> look(tables, settings, doubts));
    if (!doubts.isEmpty()) {
      database.write(tables -> doubts.forEach(doubt -> doubt.report(tables, clocks.wallMs())));
    }
    if (!steps.isEmpty()) {
      database.write(tables -> take(tables, steps));
    }
    return Math.clamp(
        rules.stream().mapToLong(Rule::windowMs).min().orElse(0) / 100,
        SHORTEST_REST_MS,
        LONGEST_REST_MS);
  }

  /** Whether a case is worth reading for a list of the jobs at risk. */
  boolean mayBeIdle(AttemptRow attempt, Rule rule) {
    NextCheck look = looks.get(new Key(attempt.id(), rule.name()));
    return look == null || look.mayBeIdle();
  }

  private List<Step> look(Tables tables, PolicySettings settings, List<SignalConflict> doubts) {
    long nowMs = clocks.wallMs();
    Exemptions exemptions = Exemptions.inForce(tables, settings, nowMs);
    boolean isTripped = tables.log().trippedMs().isPresent();
    Map<Key, NextCheck> next = new HashMap<>();
    List<Step> steps = new ArrayList<>();
    for (AttemptRow attempt :
        tables.search().running(AttemptFilter.all(Scope.ALL), Integer.MAX_VALUE)) {
      for (Rule rule : rules) {
        Key key = new Key(attempt.id(), rule.name());
        NextCheck look = looks.get(key);
        if (look == null || look.dueMs() <= clocks.monotonicMs()) {
          Optional<RuleCase> job = RuleCase.of(tables, attempt, rule, settings, exemptions, nowMs);
          // After the cap has tripped, the readings are in doubt, and so is every warning.
          Verdict verdict =
              job.filter(_ -> !isTripped || !rule.isEnforced())
                  .map(Verdict::on)
                  .orElse(new Verdict.Rest());
          if (needsWriting(
              tables,
              verdict,
              Attempt.isNamed(attempt.userName())
                  ? settings.channel()
                  : MessageTable.Channel.SCHEDULER)) {
            steps.add(new Step(job.orElseThrow(), verdict));
          }
          job.ifPresent(one -> doubts.addAll(one.seen().doubts()));
          // A job that no steward has told of yet is soon looked at again.
          look =
              new NextCheck(
                  clocks.monotonicMs() + restMs(verdict, rule) / (job.isEmpty() ? 10 : 1),
                  job.map(one -> one.seen().mayBeIdle()).orElse(true));
        }
        next.put(key, look);
      }
    }
    looks = next;
    return steps;
  }

  private static boolean needsWriting(
      Tables tables, Verdict verdict, MessageTable.Channel channel) {
    return switch (verdict) {
      case Verdict.Rest _, Verdict.Wait _ -> false;
      case Verdict.Spare spare -> spare.isNews();
      case Verdict.AwaitDelivery(long messageId) -> tables.messages().isSent(messageId, channel);
      case Verdict.Warn _, Verdict.Act _, Verdict.TellOfStall _ -> true;
    };
  }

  private static long restMs(Verdict verdict, Rule rule) {
    long usualMs = Math.min(LONGEST_RECHECK_MS, rule.windowMs() / LOOKS_PER_WINDOW);
    return switch (verdict) {
      case Verdict.Wait wait -> Math.min(usualMs, wait.stepMs());
      case Verdict.Warn _, Verdict.AwaitDelivery _ -> usualMs / 10;
      default -> usualMs;
    };
  }

  private void take(Tables tables, List<Step> steps) {
    long nowMs = clocks.wallMs();
    List<RuleCase> jobs = steps.stream().map(Step::job).toList();
    for (Step step : steps) {
      RuleCase job = step.job();
      boolean isEnforced = job.rule().isEnforced();
      switch (step.verdict()) {
        case Verdict.Rest _, Verdict.Wait _ -> {}
        case Verdict.Spare spare -> {
          tables.log().voidWarnings(job.attempt().id());
          tables
              .log()
              .add(
                  job.entry(
                      LogTable.Kind.SPARED,
                      0,
                      null,
                      job.grounds() + "; " + PolicyMessages.describe(spare.exemption())),
                  nowMs);
        }
        case Verdict.AwaitDelivery(long messageId) ->
            tables.log().setHeard(job.attempt().id(), messageId, job.seen().ageMs());
        case Verdict.Warn(long leadMs) -> {
          Long messageId = isEnforced ? messages.warning(tables, job, leadMs, jobs) : null;
          tables
              .log()
              .add(
                  job.entry(
                      LogTable.Kind.WARNED,
                      leadMs,
                      messageId,
                      job.grounds()
                          + "; to be "
                          + job.action().participle()
                          + " in "
                          + Units.span(leadMs / 1e3)
                          + (tables.search().siblings(job.attempt()).isEmpty()
                              ? ""
                              : ", if its job's other parts are idle too")),
                  nowMs);
        }
        case Verdict.Act _ when isEnforced && job.action() != Action.NOTIFY -> {
          // A receipt may have come since the case was read.
          if (tables.log().of(job.attempt().id()).stream()
              .noneMatch(LogTable.Entry::stoppedTheJob)) {
            tables
                .orders()
                .add(
                    job.attempt(),
                    job.rule().name(),
                    job.action(),
                    requireNonNull(job.seen().idle()).endMs());
          }
        }
        case Verdict.Act _ -> tell(tables, job, LogTable.Kind.ACTED, jobs);
        case Verdict.TellOfStall _ -> tell(tables, job, LogTable.Kind.STALLED, jobs);
      }
    }
  }

  private void tell(Tables tables, RuleCase job, LogTable.Kind kind, List<RuleCase> jobs) {
    Long messageId = job.rule().isEnforced() ? messages.notice(tables, job, jobs) : null;
    tables.log().add(job.entry(kind, 0, messageId, job.grounds()), clocks.wallMs());
  }
}
