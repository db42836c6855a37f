package org.gpuacct.server.mailreports;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.JobReport;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.LogTable;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Tables;

/** Mails owners the report on a job that has ended. */
public record JobEndMails(
    Database database, Supplier<MailReportSettings> settings, JobReviewer reviewer, Clocks clocks) {
  private static final long POLL_MS = 2_000;
  private static final long DAY_MS = 24 * 3_600_000L;
  private static final int JOBS_PER_TURN = 100;

  public long turn() {
    List<AttemptRow> ended = database.read(tables -> tables.search().unreported(JOBS_PER_TURN));
    List<MessageTable.Message> messages =
        ended.stream()
            .flatMap(attempt -> database.read(tables -> report(tables, attempt)).stream())
            .toList();
    if (!ended.isEmpty()) {
      database.write(
          tables -> {
            ended.forEach(attempt -> tables.attempts().setReported(attempt.id()));
            messages.stream()
                .filter(message -> isNew(tables, message.topic()))
                .forEach(message -> tables.messages().add(message, clocks.wallMs()));
          });
    }
    return ended.size() < JOBS_PER_TURN ? POLL_MS : 0;
  }

  /** The owner of a job that the policy stopped has had a mail. */
  private Optional<MessageTable.Message> report(Tables tables, AttemptRow attempt) {
    MailReportSettings site = settings.get();
    String topic =
        String.join(
            " ",
            "job_end",
            attempt.cluster(),
            attempt.userName(),
            requireNonNullElse(attempt.parent(), "#" + attempt.id()));
    if (site.jobEnd() == MailReportSettings.JobEnd.NEVER
        || clocks.wallMs() - requireNonNullElse(attempt.endMs(), 0L) > DAY_MS
        || !isNew(tables, topic)
        || tables.log().of(attempt.id()).stream().anyMatch(LogTable.Entry::stoppedTheJob)) {
      return Optional.empty();
    }
    JobReport job = reviewer.of(tables, attempt, clocks.wallMs());
    // That it was poorly measured is nothing that its owner can mend.
    if (site.jobEnd() == MailReportSettings.JobEnd.FINDINGS
        && requireNonNull(job.findings()).stream()
            .allMatch(finding -> finding.kind().equals(Finding.Kind.POORLY_MEASURED.word()))) {
      return Optional.empty();
    }
    String text = text(job, attempt, site);
    return Optional.of(
        new MessageTable.Message(
            topic,
            "job_end",
            attempt.userName(),
            "job "
                + job.job()
                + " ended"
                + (job.utilizationPct() == null
                    ? ""
                    : ", at " + Units.percent(job.utilizationPct()) + " GPU utilization"),
            text));
  }

  private boolean isNew(Tables tables, String topic) {
    return tables.messages().latest(topic, clocks.wallMs() - DAY_MS).isEmpty();
  }

  private static String text(JobReport job, AttemptRow attempt, MailReportSettings site) {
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
            "For the charts:", "gpuacct job " + Units.shellWord(job.job()) + " --plot")
        + (attempt.parent() == null
            ? ""
            : MessageText.command(
                "This is the one report of the day on "
                    + attempt.parent()
                    + ". For its other jobs:",
                "gpuacct job " + Units.shellWord(attempt.parent())))
        + MessageText.verbatim(site.jobEndText());
  }
}
