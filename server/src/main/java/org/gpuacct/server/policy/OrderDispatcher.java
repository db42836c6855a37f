package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.OrderTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Hands a steward one order at a time, each judged anew at that moment, and keeps the cap. */
public final class OrderDispatcher {
  private static final long HOUR_MS = 3_600_000;

  /** Longer than a steward's commands can take. Without a receipt by then, it has died. */
  private static final long RECEIPT_LIMIT_MS = 3 * 60_000;

  /** A warning says how long is left, which must still be about true. */
  private static final long WARNING_FRESH_MS = 5 * 60_000;

  private static final long FIRST_RETRY_MS = 5_000;
  private static final int DECLINES_BEFORE_TELLING = 6;

  private final Database database;
  private final Supplier<PolicySettings> source;
  private final PolicyMessages messages;
  private final Clocks clocks;

  public OrderDispatcher(
      Database database, Supplier<PolicySettings> source, JobReviewer reviewer, Clocks clocks) {
    this.database = database;
    this.source = source;
    this.messages = new PolicyMessages(source, reviewer, clocks);
    this.clocks = clocks;
  }

  public Optional<StopOrder> exchange(StopOrder.Request request) {
    return database.change(
        tables -> {
          List<OrderTable.Row> before = tables.orders().of(request.cluster());
          tables.lockAttempts(
              tables.attempts().get(before.stream().map(OrderTable.Row::attemptId).toList()));
          request.warnedIds().forEach(id -> tables.messages().setPassedOn(request.cluster(), id));
          for (OrderTable.Row order : before) {
            request.receipts().stream()
                .filter(receipt -> receipt.id() == order.id() && order.handed() != null)
                .findFirst()
                .ifPresent(receipt -> settle(tables, order, receipt));
          }
          for (OrderTable.Row order : tables.orders().of(request.cluster())) {
            Optional<StopOrder> next =
                order.dueMs() <= clocks.wallMs() ? handOut(tables, order) : Optional.empty();
            if (next.isPresent()) {
              return next;
            }
          }
          return Optional.empty();
        });
  }

  /** The fresh warnings for some jobs, as their owners read them in a terminal. */
  public List<JobWarning> warnings(Scope scope, long afterId) {
    return database
        .read(tables -> tables.log().warnings(scope, afterId, clocks.wallMs() - WARNING_FRESH_MS))
        .stream()
        .map(
            one ->
                new JobWarning(
                    one.id(),
                    one.key(),
                    one.label(),
                    Units.printable(
                        "gpuacct: warning for job "
                            + one.label()
                            + ": "
                            + one.line()
                            + ". If it needs more time: gpuacct policy snooze "
                            + Units.shellWord(one.label())
                            + " 1h --reason TEXT")))
        .toList();
  }

  private Optional<StopOrder> handOut(Tables tables, OrderTable.Row order) {
    PolicySettings settings = source.get();
    long nowMs = clocks.wallMs();
    AttemptRow attempt = tables.attempts().get(order.attemptId()).orElseThrow();
    if (order.handed() != null && attempt.endMs() != null) {
      if (attempt.isFinal()) {
        conclude(tables, order, attempt.state());
      }
      return Optional.empty();
    }
    RuleCase job = stillDue(tables, order, attempt, settings, nowMs);
    if (job == null) {
      callOff(
          tables,
          order,
          tables.log().trippedMs().isPresent()
              ? "the policy is stopped"
              : "at the last look, the rule no longer applied");
      return Optional.empty();
    }
    if (!isBorneOut(job, order)) {
      return Optional.empty();
    }
    List<AttemptRow> siblings = tables.search().siblings(attempt);
    if (!areAllDue(tables, siblings, order, settings, nowMs)) {
      tables.orders().postpone(order.id(), nowMs + FIRST_RETRY_MS);
      return Optional.empty();
    }
    if (tables.log().stopped(nowMs - HOUR_MS) + tables.orders().handedOutBesides(order.id())
        >= settings.maxActionsPerHour()) {
      trip(tables, settings);
      return Optional.empty();
    }
    tables.orders().setHanded(order.id(), job.grounds(), nowMs + RECEIPT_LIMIT_MS);
    return Optional.of(
        new StopOrder(
            order.id(),
            attempt.key(),
            attempt.userName(),
            requireNonNullElse(attempt.schedulerStartMs(), 0L),
            order.action(),
            job.rule().ownerMayRelease(),
            order.tries() == 0,
            order.action().participle()
                + " by rule "
                + order.rule()
                + " at "
                + Units.toSecond(nowMs)
                + " because "
                + job.grounds(),
            siblings.stream().map(AttemptRow::rawId).toList()));
  }

  /** A shipment that was held up on its way looks fresh, so one more sample must bear it out. */
  private static boolean isBorneOut(RuleCase job, OrderTable.Row order) {
    return requireNonNull(job.seen().idle()).endMs() > order.ageMs() && job.seen().isCurrent();
  }

  /** Whether each would get the same order by itself, and none has yet. */
  private static boolean areAllDue(
      Tables tables,
      List<AttemptRow> siblings,
      OrderTable.Row order,
      PolicySettings settings,
      long nowMs) {
    Map<Long, OrderTable.Row> waiting = waiting(tables, siblings, order);
    return waiting.size() == siblings.size()
        && siblings.stream()
            .allMatch(
                sibling -> {
                  OrderTable.Row own = requireNonNull(waiting.get(sibling.id()));
                  RuleCase job = stillDue(tables, own, sibling, settings, nowMs);
                  return job != null && isBorneOut(job, own);
                });
  }

  /** The siblings' orders for the same action that have not been handed out, by attempt. */
  private static Map<Long, OrderTable.Row> waiting(
      Tables tables, List<AttemptRow> siblings, OrderTable.Row order) {
    Set<Long> ids = siblings.stream().map(AttemptRow::id).collect(Collectors.toSet());
    return siblings.isEmpty()
        ? Map.of()
        : tables.orders().of(siblings.getFirst().cluster()).stream()
            .filter(
                own ->
                    ids.contains(own.attemptId())
                        && own.action() == order.action()
                        && own.handed() == null)
            .collect(Collectors.toMap(OrderTable.Row::attemptId, own -> own));
  }

  private void settle(Tables tables, OrderTable.Row order, StopOrder.Receipt receipt) {
    if (receipt.outcome() == StopOrder.Outcome.DONE) {
      done(tables, order, requireNonNull(order.handed()));
      return;
    }
    tables
        .orders()
        .setReturned(
            order.id(),
            clocks.wallMs() + Math.min(HOUR_MS, FIRST_RETRY_MS << Math.min(order.tries(), 20)));
    boolean isFault =
        receipt.outcome() == StopOrder.Outcome.FAILED || order.tries() >= DECLINES_BEFORE_TELLING;
    if (isFault
        && tables.log().of(order.attemptId()).stream()
            .noneMatch(entry -> entry.kind() == LogTable.Kind.FAILED)) {
      log(tables, order, LogTable.Kind.FAILED, null, receipt.detail());
      AttemptRow attempt = tables.attempts().get(order.attemptId()).orElseThrow();
      tell(
          tables,
          "An idle job on " + attempt.cluster() + " could not be " + order.action().participle(),
          MessageText.paragraph("Check that the steward has the scheduler's operator rights.")
              + MessageText.paragraph(
                  "Job " + attempt.label() + " of " + attempt.userName() + ": " + receipt.detail())
              + MessageText.paragraph("It will be tried again while the job stays idle."));
    }
  }

  /** With no receipt, only the way in which the job ended tells whether it was stopped. */
  private void conclude(Tables tables, OrderTable.Row order, JobState state) {
    if (order.action() == Action.CANCEL
        ? state == JobState.CANCELLED
        : state == JobState.HELD || state == JobState.REQUEUED) {
      done(tables, order, requireNonNull(order.handed()));
    } else {
      callOff(tables, order, "the steward gave no receipt, and the job's state is " + state.word());
    }
  }

  private void callOff(Tables tables, OrderTable.Row order, String why) {
    tables.orders().remove(order.id());
    log(tables, order, LogTable.Kind.CALLED_OFF, null, why);
  }

  private void done(Tables tables, OrderTable.Row order, String grounds) {
    AttemptRow attempt = tables.attempts().get(order.attemptId()).orElseThrow();
    long messageId = messages.action(tables, attempt, order, grounds);
    for (OrderTable.Row one :
        Stream.concat(
                Stream.of(order),
                waiting(tables, tables.search().siblings(attempt), order).values().stream())
            .toList()) {
      tables.orders().remove(one.id());
      log(tables, one, LogTable.Kind.ACTED, messageId, grounds);
    }
    tables.say(
        "job "
            + attempt.label()
            + " of "
            + attempt.userName()
            + " was "
            + order.action().participle()
            + ": "
            + grounds);
  }

  private void trip(Tables tables, PolicySettings settings) {
    String why =
        "more than "
            + Units.count(settings.maxActionsPerHour(), "job")
            + " would have been stopped within an hour";
    tables.log().add(LogTable.Entry.of(LogTable.Kind.TRIPPED, null, 0, null, why), clocks.wallMs());
    tell(
        tables,
        "The policy stopped itself at " + Units.second(Instant.ofEpochMilli(clocks.wallMs())),
        MessageText.paragraph(
                "Check whether these jobs are truly idle, and then resume the policy. It has stopped itself: "
                    + why
                    + ". When so many look idle at once, the cause is often a file system or a driver and not the jobs. Nobody is warned or stopped until you resume the policy.")
            + MessageText.command("See the jobs at risk:", "gpuacct policy")
            + MessageText.command(
                "If they are truly idle, raise enforcement.max_actions_per_hour if need be, and:",
                "gpuacct policy resume"));
  }

  private void tell(Tables tables, String subject, String text) {
    tables.tell(new AdminNotice(subject, text), clocks.wallMs());
  }

  private void log(
      Tables tables,
      OrderTable.Row order,
      LogTable.Kind kind,
      @Nullable Long messageId,
      String text) {
    tables
        .log()
        .add(
            new LogTable.Entry(
                kind,
                order.attemptId(),
                order.rule(),
                order.action(),
                true,
                order.ageMs(),
                0,
                messageId,
                null,
                false,
                null,
                text),
            clocks.wallMs());
  }

  /** Null unless the order's rule would give it again now. */
  private static @Nullable RuleCase stillDue(
      Tables tables,
      OrderTable.Row order,
      AttemptRow attempt,
      PolicySettings settings,
      long nowMs) {
    return settings.rules().stream()
        .filter(
            rule ->
                rule.name().equals(order.rule())
                    && rule.isEnforced()
                    && tables.log().trippedMs().isEmpty())
        .findFirst()
        .flatMap(
            rule ->
                RuleCase.of(
                    tables,
                    attempt,
                    rule,
                    settings,
                    Exemptions.inForce(tables, settings, nowMs),
                    nowMs))
        .filter(one -> one.action() == order.action() && Verdict.on(one) instanceof Verdict.Act)
        .orElse(null);
  }
}
