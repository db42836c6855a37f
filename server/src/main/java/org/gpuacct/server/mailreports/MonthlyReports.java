package org.gpuacct.server.mailreports;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.CentreReport;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.server.mail.MessageText;
import org.gpuacct.server.query.CentreReports;
import org.gpuacct.server.query.Division;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.MessageTable;
import org.gpuacct.server.store.Scope;
import org.jspecify.annotations.Nullable;

/** Mails the admins the past month's report, and each manager that of their accounts. */
public record MonthlyReports(
    CentreReports centre,
    Supplier<MailReportSettings> settings,
    Supplier<Map<String, Set<AccountId>>> managers,
    Function<CentreReport, String> page) {
  private static final long POLL_MS = 60_000;

  /** By then the month's last jobs have been told of. */
  private static final Duration EARLIEST = Duration.ofHours(6);

  /** A server that was down makes up for it; a new setting mails no stale month. */
  private static final Duration LATEST = Duration.ofDays(7);

  public long turn() {
    long nowMs = centre.clocks().wallMs();
    CalendarPeriod month =
        CalendarPeriod.around(CalendarPeriod.Length.MONTH, nowMs, centre.zone()).previous();
    TimeRange range = month.in(centre.zone());
    String topic = "month " + month.label();
    if (!settings.get().mailsMonths()
        || nowMs < range.endMs() + EARLIEST.toMillis()
        || nowMs > range.endMs() + LATEST.toMillis()
        || centre.database().read(tables -> tables.messages().latest(topic, 0)).isPresent()) {
      return POLL_MS;
    }
    AttemptFilter all = AttemptFilter.all(Scope.ALL).during(range.startMs(), range.endMs());
    Division division = new Division(List.of(), null, centre.zone(), month);
    Map<MessageTable.Message, String> mails = new LinkedHashMap<>();
    BiConsumer<@Nullable String, AttemptFilter> add =
        (user, filter) -> {
          CentreReport report = centre.whole(filter, division);
          if (user == null || report.months().total().jobs() > 0) {
            mails.put(
                new MessageTable.Message(
                    topic, "monthly_report", user, "GPU report for " + month.label(), text(report)),
                page.apply(report));
          }
        };
    add.accept(null, all);
    managers.get().forEach((user, accounts) -> add.accept(user, all.inAccounts(accounts)));
    centre
        .database()
        .write(
            tables ->
                mails.forEach(
                    (message, html) ->
                        tables.messages().attach(tables.messages().add(message, nowMs), html)));
    return POLL_MS;
  }

  private static String text(CentreReport report) {
    UsageReport usage = report.months();
    return MessageText.paragraph(
            "GPU use in "
                + usage.period()
                + " by "
                + report.subject()
                + ". The attached page has the whole report.")
        + MessageText.verbatim(usage.stepTable().render(usage.steps()))
        + usage.notes().stream().map(MessageText::paragraph).collect(Collectors.joining());
  }
}
