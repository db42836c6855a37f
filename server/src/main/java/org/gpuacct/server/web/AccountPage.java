package org.gpuacct.server.web;

import java.util.List;
import org.gpuacct.reports.AccountReport;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.jspecify.annotations.Nullable;

/** One account over a period, with its newest jobs. */
public record AccountPage(
    AccountReport account,
    @Nullable String cluster,
    List<PeriodRow> members,
    String trend,
    List<JobRow> jobs)
    implements Page {
  static AccountPage of(Queries queries, Request asked) {
    Request request = Period.of(asked, 7, queries.clocks().wallMs());
    AccountReport account = queries.account(request);
    AttemptFilter filter = queries.filter(request.with("account", account.account()));
    return new AccountPage(
        account,
        filter.scope().cluster(),
        UsageOrder.sorted(account.users(), asked),
        Period.trend(request, account.until(), account.account()),
        JobRow.of(queries, filter, Listing.newest(JobsPage.ROWS)));
  }

  @Override
  public String template() {
    return "account.jte";
  }
}
