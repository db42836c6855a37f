package org.gpuacct.server.policy;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Exemption;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.OrderTable;
import org.gpuacct.server.store.Tables;

/**
 * What the policy writes to a job's owner. Each returns the id of the message that tells of the
 * job.
 */
record PolicyMessages(Supplier<PolicySettings> settings, JobReviewer reviewer, Clocks clocks) {
  private static final long HOUR_MS = 3_600_000;
  private static final long USUAL_SNOOZE_MS = 2 * 3_600_000L;
  private static final int MOST_NAMED = 10;

  /** Takes all the cases of this turn, to name the tasks of the same array. */
  long warning(Tables tables, RuleCase job, long leadMs, List<RuleCase> others) {
    AttemptRow attempt = job.attempt();
    String fate = "will be " + job.action().participle() + " in " + Units.span(leadMs / 1e3);
    return send(
        tables,
        attempt,
        "warning",
        job.rule().name() + " " + job.action() + " " + leadMs,
        fate + " for idle GPUs",
        () ->
            MessageText.paragraph(
                    "Please put the GPUs of "
                        + yourJob(attempt)
                        + " to work, or end it. Otherwise it "
                        + fate
                        + ", at about "
                        + Units.second(Instant.ofEpochMilli(clocks.wallMs() + leadMs))
                        + ": "
                        + job.grounds()
                        + " (rule "
                        + job.rule().name()
                        + ").")
                + MessageText.paragraph(
                    consequence(job.action())
                        + (attempt.traits().stopsWithSiblings()
                            ? " Its parts are stopped together, and only if all are idle."
                            : ""))
                + tasks(attempt, others)
                + snooze(tables, attempt)
                + cancel(tables, attempt)
                + findings(tables, attempt)
                + MessageText.verbatim(job.rule().text())
                + MessageText.verbatim(settings.get().warningText()));
  }

  long notice(Tables tables, RuleCase job, List<RuleCase> others) {
    AttemptRow attempt = job.attempt();
    boolean isStalled = job.seen().stall() != null;
    String state = isStalled ? "seems to be stalled" : "is not using its GPUs";
    return send(
        tables,
        attempt,
        isStalled ? "stalled" : "idle",
        job.rule().name(),
        state,
        () ->
            MessageText.paragraph(
                    "Please check "
                        + yourJob(attempt)
                        + ", and end it if it is not needed. It "
                        + state
                        + ": "
                        + job.grounds()
                        + " (rule "
                        + job.rule().name()
                        + ").")
                + MessageText.paragraph(
                    "Nothing has been done to it"
                        + (isStalled || job.rule().action() == Action.NOTIFY
                            ? ""
                            : ", since "
                                + job.rule()
                                    .whySpared(attempt.traits())
                                    .orElse("it cannot be " + job.rule().action().participle()))
                        + ". But others may be waiting for GPUs.")
                + tasks(attempt, others)
                + cancel(tables, attempt)
                + findings(tables, attempt)
                + MessageText.verbatim(job.rule().text())
                + MessageText.verbatim(settings.get().actionText()));
  }

  long action(Tables tables, AttemptRow attempt, OrderTable.Row order, String grounds) {
    Optional<Rule> rule =
        settings.get().rules().stream().filter(one -> one.name().equals(order.rule())).findFirst();
    String fate = "was " + order.action().participle();
    String release = command(tables, attempt, SchedulerSyntax::release);
    return send(
        tables,
        attempt,
        "action",
        order.rule() + " " + order.action(),
        fate + " for idle GPUs",
        () ->
            MessageText.paragraph(
                    "Please find out why "
                        + yourJob(attempt)
                        + " sat idle, before it runs again. It "
                        + fate
                        + ": "
                        + grounds
                        + " (rule "
                        + order.rule()
                        + ").")
                + MessageText.paragraph(consequence(order.action()))
                + tasks(attempt, List.of())
                + (order.action() == Action.HOLD
                    ? MessageText.command(
                        rule.filter(Rule::ownerMayRelease).isPresent()
                            ? "Once the cause is mended, release it:"
                            : "Once the cause is mended, submit it again or ask the admin to release it:",
                        release)
                    : "")
                + findings(tables, attempt)
                + MessageText.verbatim(rule.map(Rule::text).orElse(""))
                + MessageText.verbatim(settings.get().actionText()));
  }

  static String describe(Exemption exemption) {
    return "exempt ("
        + exemption.describeJobs()
        + (exemption.until() == null ? "" : ", until " + Units.second(exemption.until()))
        + ") by "
        + exemption.by()
        + ": "
        + exemption.reason();
  }

  /**
   * For a day, an array's mail stands for the tasks that start up to an hour after it, once each.
   */
  private long send(
      Tables tables,
      AttemptRow attempt,
      String event,
      String detail,
      String news,
      Supplier<String> text) {
    String topic =
        String.join(
            " ",
            event,
            detail,
            attempt.cluster(),
            attempt.userName(),
            requireNonNullElse(attempt.parent(), "#" + attempt.id()));
    long nowMs = clocks.wallMs();
    return tables
        .messages()
        .latest(topic, Math.clamp(attempt.startMs() - HOUR_MS, nowMs - 24 * HOUR_MS, nowMs))
        .filter(
            id ->
                tables.log().of(attempt.id()).stream()
                    .noneMatch(entry -> id.equals(entry.messageId())))
        .orElseGet(
            () ->
                tables
                    .messages()
                    .add(
                        new MessageTable.Message(
                            topic,
                            event,
                            attempt.userName(),
                            "job " + attempt.label() + " " + news,
                            text.get()),
                        nowMs));
  }

  private static String yourJob(AttemptRow attempt) {
    return "your job "
        + attempt.label()
        + (attempt.name() == null ? "" : " (" + Units.shortened(attempt.name(), 60) + ")")
        + " on the cluster "
        + attempt.cluster();
  }

  private static String consequence(Action action) {
    return switch (action) {
      case HOLD ->
          "A job that is held is stopped, and stays in the queue. When it is released it starts again from the beginning.";
      case REQUEUE ->
          "A job that is requeued is stopped, and starts again from the beginning when its turn comes.";
      case CANCEL, NOTIFY -> "A job that is cancelled ends, and loses what it has not saved.";
    };
  }

  private static String tasks(AttemptRow attempt, List<RuleCase> cases) {
    if (attempt.parent() == null) {
      return "";
    }
    List<String> labels =
        cases.stream()
            .map(RuleCase::attempt)
            .filter(
                other ->
                    other.id() != attempt.id()
                        && other.cluster().equals(attempt.cluster())
                        && other.userName().equals(attempt.userName())
                        && attempt.parent().equals(other.parent()))
            .map(AttemptRow::label)
            .distinct()
            .toList();
    return MessageText.paragraph(
        "The same goes for every other job of "
            + attempt.parent()
            + " that runs now or starts within an hour, if it sits idle, with no further mail for a day"
            + (labels.isEmpty()
                ? ""
                : "; so far "
                    + String.join(", ", labels.subList(0, Math.min(MOST_NAMED, labels.size()))))
            + (labels.size() > MOST_NAMED ? " and " + (labels.size() - MOST_NAMED) + " more" : "")
            + ". `gpuacct policy` lists them.");
  }

  private String snooze(Tables tables, AttemptRow attempt) {
    long spanMs =
        Math.min(USUAL_SNOOZE_MS, PolicyRequests.snoozeLeftMs(tables, attempt, settings.get()))
            / 1000
            * 1000;
    // A span is shown in two units, and must not be rounded up past the cap.
    return spanMs <= 0
        ? ""
        : MessageText.command(
            "If it needs more time:",
            "gpuacct policy snooze "
                + Units.shellWord(attempt.label())
                + " "
                + Units.span(spanMs / 1e3)
                + " --reason \"...\""
                + (tables.clusters().names().size() > 1
                    ? " --cluster " + Units.shellWord(attempt.cluster())
                    : ""));
  }

  private static String cancel(Tables tables, AttemptRow attempt) {
    return MessageText.command(
        "If you no longer need it:", command(tables, attempt, SchedulerSyntax::cancel));
  }

  private String findings(Tables tables, AttemptRow attempt) {
    return MessageText.findings(reviewer.of(tables, attempt, clocks.wallMs()));
  }

  private static String command(
      Tables tables, AttemptRow attempt, Function<SchedulerSyntax, String> phrase) {
    return SchedulerSyntax.command(
        phrase.apply(tables.clusters().phrases(attempt.cluster())),
        attempt.label(),
        attempt.name(),
        attempt.account());
  }
}
