package org.gpuacct.server.mailreports;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.TemporalAdjusters;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Ranking;
import org.gpuacct.reports.output.Table;
import org.gpuacct.server.access.Access;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.Division;
import org.gpuacct.server.query.Reports;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;

/** Mails each manager the past week of their accounts, and the admins that of everything. */
public record WeeklyDigests(
    Database database,
    Supplier<MailReportSettings> settings,
    Access access,
    Reports reports,
    Clocks clocks) {
  private static final long POLL_MS = 60_000;
  private static final int ROWS = 10;

  /** A server that was down on the day makes up for it; a new setting mails no stale week. */
  private static final int DAYS_LATE = 2;

  public long turn() {
    DayOfWeek day = settings.get().digestDay();
    ZoneId zone = ZoneId.systemDefault();
    LocalDate today = LocalDate.ofInstant(Instant.ofEpochMilli(clocks.wallMs()), zone);
    LocalDate end = day == null ? LocalDate.MIN : today.with(TemporalAdjusters.previousOrSame(day));
    String topic = "digest " + end;
    if (end.plusDays(DAYS_LATE).isBefore(today)
        || database.read(tables -> tables.messages().latest(topic, 0)).isPresent()) {
      return POLL_MS;
    }
    AttemptFilter week =
        AttemptFilter.all(Scope.ALL)
            .withoutImports()
            .during(
                end.minusWeeks(1).atStartOfDay(zone).toInstant().toEpochMilli(),
                end.atStartOfDay(zone).toInstant().toEpochMilli());
    String subject = "GPU use from " + end.minusWeeks(1) + " to " + end.minusDays(1);
    List<MessageTable.Message> messages = new ArrayList<>();
    messages.add(new MessageTable.Message(topic, "digest", null, subject, text(week, "All jobs")));
    access
        .managers()
        .forEach(
            (user, accounts) -> {
              AttemptFilter managed = week.inAccounts(accounts);
              if (!database
                  .read(tables -> tables.search().list(managed, Listing.newest(1)))
                  .isEmpty()) {
                String names =
                    accounts.stream()
                        .map(AccountId::name)
                        .distinct()
                        .sorted()
                        .collect(Collectors.joining(", "));
                messages.add(
                    new MessageTable.Message(
                        topic, "digest", user, subject, text(managed, "The jobs of " + names)));
              }
            });
    database.write(
        tables -> messages.forEach(message -> tables.messages().add(message, clocks.wallMs())));
    return POLL_MS;
  }

  private String text(AttemptFilter filter, String whose) {
    Ranking users = reports.waste(filter, Division.of(Group.By.USER), ROWS);
    PeriodRow total = users.total();
    if (total.jobs() == 0) {
      return MessageText.paragraph("No job held a GPU in that week.");
    }
    long stopped =
        database
            .read(tables -> tables.log().events(filter, null, false, Integer.MAX_VALUE))
            .stream()
            .filter(
                event ->
                    event.event().equals("acted")
                        && event.enforced()
                        && !Action.NOTIFY.word().equals(event.action()))
            .count();
    return MessageText.paragraph(
            whose
                + " held "
                + Units.gpuTime(total.gpuSeconds())
                + ", of which "
                + Units.percent(total.measuredPct())
                + " were measured. Utilization was "
                + Units.percent(total.utilizationPct())
                + ", and the energy "
                + Units.energy(total.energyJoules())
                + "."
                + (total.idleGpuSeconds() == null
                    ? ""
                    : " Idle: "
                        + Units.gpuTime(total.idleGpuSeconds())
                        + (total.previousIdleGpuSeconds() == null
                            ? "."
                            : ", after "
                                + Units.gpuTime(total.previousIdleGpuSeconds())
                                + " in the week before."))
                + (requireNonNullElse(total.stalledGpuSeconds(), 0.0) > 0
                    ? " Stalled: " + Units.gpuTime(requireNonNull(total.stalledGpuSeconds())) + "."
                    : "")
                + (stopped == 0
                    ? ""
                    : " The policy stopped " + Units.count(stopped, "idle job") + "."))
        + table("USER", users.rows(), row -> Units.text(row.user()))
        + table(
            "JOB",
            reports.waste(filter, Division.of(Group.By.JOB), ROWS).rows(),
            row -> Units.text(row.job()) + " (" + Units.text(row.user()) + ")")
        + MessageText.paragraph(
            "These figures are measured use, not the billed balance. `gpuacct waste` and `gpuacct account` tell more.")
        + MessageText.verbatim(settings.get().digestText());
  }

  private static String table(
      String heading, List<PeriodRow> rows, Function<PeriodRow, String> label) {
    double mostSeconds = rows.stream().mapToDouble(PeriodRow::gpuSeconds).max().orElse(0);
    return MessageText.verbatim(
        new Table<PeriodRow>()
            .text(heading, label::apply)
            .figure("GPU-H", row -> Units.hours(row.gpuSeconds(), mostSeconds))
            .figure("UTIL", row -> Units.percent(row.utilizationPct()))
            .figure("IDLE GPU-H", row -> Units.hours(row.idleGpuSeconds(), mostSeconds))
            .figure("STALLED", row -> Units.hours(row.stalledGpuSeconds(), mostSeconds))
            .render(rows));
  }
}
