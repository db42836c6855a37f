package org.gpuacct.server.mailreports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobState;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.access.Roles;
import org.gpuacct.server.access.Tokens;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.store.MessageTable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MailReportsTest {
  @AutoClose private Bench bench;

  @BeforeEach
  void open(@TempDir Path folder) {
    bench = new Bench(folder);
  }

  private void ran(String id, String parent, String user, String account, long permille) {
    Attempt attempt =
        new Attempt(new AttemptKey("c", id, 0, T), id, parent, user, account, "gpu", 1, 1);
    bench.moveTo(T + HOUR);
    bench.send(
        "n" + id,
        List.of(Bench.held(attempt, "n" + id, 0, T, T + HOUR)),
        Bench.load("n" + id, 0, T, T + HOUR, permille));
    bench.survey(attempt, JobState.COMPLETED, T, T + HOUR);
  }

  private List<MessageTable.Message> messages() {
    List<MessageTable.Message> all = new ArrayList<>();
    bench.database.write(
        tables -> {
          Stream.generate(() -> tables.messages().due(MessageTable.Channel.MAIL, 0))
              .takeWhile(Optional::isPresent)
              .map(Optional::orElseThrow)
              .forEach(
                  next -> {
                    all.add(next.message());
                    tables.messages().setSent(next);
                  });
        });
    return all;
  }

  @Test
  void anOwnerHearsOnceOfAnArrayWithFindingsAndNotOfAHealthyOrUnmeasuredJob() {
    ran("1", null, "alice", "physics", 950);
    ran("2", null, "alice", "physics", -1);
    ran("3_1", "3", "bob", "physics", 0);
    ran("3_2", "3", "bob", "physics", 0);
    JobEndMails ends =
        new JobEndMails(
            bench.database,
            () ->
                new MailReportSettings(
                    MailReportSettings.JobEnd.FINDINGS, "Our help.", null, "", false),
            new JobReviewer(() -> AdviceSettings.DEFAULT),
            bench.clocks);
    ends.turn();
    assertThat(messages()).as("a further task may start").isEmpty();
    bench.moveTo(T + 2 * HOUR);
    ends.turn();
    ends.turn();

    List<MessageTable.Message> messages = messages();
    assertThat(messages).extracting(MessageTable.Message::userName).containsExactly("bob");
    assertThat(messages.getFirst().text())
        .contains(
            "2 tasks: 2 completed",
            "Never used its GPU: 3_1, 3_2 (2.00 GPU-hours at stake)",
            "gpuacct sweep 3 ",
            "Our help.");

    ran("3_3", "3", "bob", "physics", 0);
    bench.moveTo(T + 25 * HOUR);
    ends.turn();
    assertThat(messages()).isEmpty();
    bench.moveTo(T + 27 * HOUR);
    ends.turn();
    assertThat(messages()).singleElement().matches(mail -> mail.text().contains("3 tasks"));
  }

  @Test
  void managersGetOneDigestOfTheirOwnAccountsAndAdminsOneOfAll() {
    ran("1", null, "alice", "physics", 250);
    ran("2", null, "bob", "chem", 0);
    bench.moveTo(T + 48 * HOUR);
    Roles roles =
        new Roles(
            List.of(),
            List.of(),
            List.of(
                new Roles.Manager(List.of("carol", "@no such group"), List.of("Physics"), null)),
            true);
    DayOfWeek today =
        Instant.ofEpochMilli(bench.clocks.wallMs()).atZone(ZoneId.systemDefault()).getDayOfWeek();
    WeeklyDigests digests =
        new WeeklyDigests(
            bench.database,
            () -> new MailReportSettings(MailReportSettings.JobEnd.NEVER, "", today, "", false),
            new Access(
                bench.database,
                new Tokens(bench.database, bench.clocks),
                List.of(),
                () -> roles,
                bench.clocks),
            new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks),
            bench.clocks);
    digests.turn();
    bench.moveTo(T + 72 * HOUR);
    digests.turn();

    List<MessageTable.Message> messages = messages();
    assertThat(messages).extracting(MessageTable.Message::userName).containsExactly(null, "carol");
    assertThat(messages.getFirst().text())
        .containsIgnoringWhitespaces("Idle: 1.75 GPU-hours")
        .containsSubsequence("bob", "alice");
    assertThat(messages.getLast().text())
        .containsIgnoringWhitespaces("Idle: 0.75 GPU-hours")
        .doesNotContain("bob");
  }
}
