package org.gpuacct.server.mailreports;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.SweepReport;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Sweeps;
import org.gpuacct.server.query.TaskSet;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Mails owners the report on a job that has ended. */
public record JobEndMails(
    Database database, Supplier<MailReportSettings> settings, JobReviewer reviewer, Clocks clocks) {
  private static final long POLL_MS = 2_000;
  private static final long DAY_MS = 24 * 3_600_000L;
  private static final int JOBS_PER_TURN = 100;

  /** Tasks that wait are unknown here, so an array counts as over once none has run for so long. */
  private static final long ARRAY_QUIET_MS = 5 * 60_000;

  private record Mail(
      String job, @Nullable Double utilizationPct, List<Finding> findings, String text) {}

  public long turn() {
    for (long afterId = 0; ; ) {
      long fromId = afterId;
      List<AttemptRow> ended =
          database.read(
              tables ->
                  tables
                      .search()
                      .unreported(fromId, clocks.wallMs() - ARRAY_QUIET_MS, JOBS_PER_TURN));
      List<AttemptRow> due =
          database.read(
              tables -> ended.stream().filter(attempt -> !awaitsItsDay(tables, attempt)).toList());
      if (!due.isEmpty()) {
        send(due);
        return ended.size() < JOBS_PER_TURN ? POLL_MS : 0;
      }
      if (ended.size() < JOBS_PER_TURN) {
        return POLL_MS;
      }
      afterId = ended.getLast().id();
    }
  }

  private void send(List<AttemptRow> due) {
    List<MessageTable.Message> messages =
        due.stream()
            .flatMap(attempt -> database.read(tables -> report(tables, attempt)).stream())
            .toList();
    database.write(
        tables -> {
          due.forEach(attempt -> tables.attempts().setReported(attempt.id()));
          messages.stream()
              .filter(message -> isNew(tables, message.topic()))
              .forEach(message -> tables.messages().add(message, clocks.wallMs()));
        });
  }

  /** An array that has gone on after a mail gets the one on all its tasks a day later. */
  private boolean awaitsItsDay(Tables tables, AttemptRow attempt) {
    return attempt.parent() != null
        && !isNew(tables, topic(attempt))
        && !tables.search().hasLaterSibling(attempt);
  }

  private static String topic(AttemptRow attempt) {
    return String.join(
        " ",
        "job_end",
        attempt.cluster(),
        attempt.userName(),
        requireNonNullElse(attempt.parent(), "#" + attempt.id()));
  }

  /** An array gets one mail a day at most, when its last task has ended. */
  private Optional<MessageTable.Message> report(Tables tables, AttemptRow attempt) {
    MailReportSettings site = settings.get();
    String parent = attempt.parent();
    String topic = topic(attempt);
    if (site.jobEnd() == MailReportSettings.JobEnd.NEVER
        || clocks.wallMs() - requireNonNullElse(attempt.endMs(), 0L)
            > (parent == null ? 1 : 2) * DAY_MS
        || !isNew(tables, topic)
        || (parent != null && tables.search().hasLaterSibling(attempt))) {
      return Optional.empty();
    }
    TaskSet tasks =
        parent == null
            ? null
            : TaskSet.withId(
                tables,
                Scope.ALL.inCluster(attempt.cluster()).ownedBy(attempt.userName(), Set.of()),
                parent);
    return (tasks != null && tasks.latest().size() > 1
            ? Optional.of(
                ofArray(new Sweeps(reviewer, clocks).report(tables, tasks, 0, false), attempt))
            : ofJob(tables, attempt))
        .filter(
            mail ->
                site.jobEnd() != MailReportSettings.JobEnd.FINDINGS
                    || mail.findings.stream().anyMatch(Finding::asksForChange))
        .map(
            mail ->
                new MessageTable.Message(
                    topic,
                    "job_end",
                    attempt.userName(),
                    "job "
                        + mail.job
                        + " ended"
                        + (mail.utilizationPct == null
                            ? ""
                            : ", at " + Units.percent(mail.utilizationPct) + " GPU utilization"),
                    mail.text + MessageText.verbatim(site.jobEndText())));
  }

  /** The owner of a job that the policy stopped has had a mail. */
  private Optional<Mail> ofJob(Tables tables, AttemptRow attempt) {
    if (tables.log().of(attempt.id()).stream().anyMatch(LogTable.Entry::stoppedTheJob)) {
      return Optional.empty();
    }
    JobReport job = reviewer.of(tables, attempt, clocks.wallMs());
    return Optional.of(
        new Mail(job.job(), job.utilizationPct(), requireNonNull(job.findings()), text(job)));
  }

  private static Mail ofArray(SweepReport sweep, AttemptRow last) {
    List<Finding> findings = sweep.findings().stream().map(SweepReport.Shared::asOne).toList();
    String id = Units.shellWord(sweep.sweep());
    return new Mail(
        sweep.sweep(),
        sweep.utilizationPct(),
        findings,
        MessageText.paragraph(
                "No task of your job "
                    + sweep.sweep()
                    + (last.name() == null ? "" : " (" + Units.shortened(last.name(), 60) + ")")
                    + " on "
                    + last.cluster()
                    + " runs any more. Those that have yet to start are not in this mail.")
            + MessageText.paragraph(sweep.summary())
            + MessageText.verbatim(SweepReport.spreadTable().render(sweep.spread()))
            + MessageText.findings(findings)
            + MessageText.command(
                "For each task, and the charts:", "gpuacct sweep " + id + " --plot")
            + MessageText.command("For what to ask for next time:", "gpuacct fit " + id));
  }

  private boolean isNew(Tables tables, String topic) {
    return tables.messages().latest(topic, clocks.wallMs() - DAY_MS).isEmpty();
  }

  private static String text(JobReport job) {
    return MessageText.paragraph(
            "Your job "
                + job.job()
                + (job.name() == null ? "" : " (" + Units.shortened(job.name(), 60) + ")")
                + " on "
                + job.cluster()
                + " ended after "
                + Units.span(job.elapsedSeconds())
                + ", in the state "
                + job.state()
                + ".")
        + MessageText.verbatim(
            """
                Held         %s, %s
                Utilization  %s
                Measured     %s of the time held
                Peak memory  %s
                Energy       %s
                """
                .formatted(
                    Units.count(job.gpuCount(), "GPU"),
                    Units.gpuTime(job.gpuSeconds()),
                    Units.percent(job.utilizationPct()),
                    Units.percent(job.measuredPct()),
                    Units.bytes(job.memoryPeakBytes()),
                    Units.energy(job.energyJoules())))
        + MessageText.findings(job)
        + MessageText.command(
            "For the charts:", "gpuacct job " + Units.shellWord(job.job()) + " --plot");
  }
}
