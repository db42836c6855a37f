package org.gpuacct.server.web;

import java.util.List;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Ranking;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;

/** The accounts that the reader manages. */
public record AccountsPage(Ranking accounts, List<PeriodRow> rows) implements Page {
  static AccountsPage of(Queries queries, Request request) {
    Ranking accounts = queries.accounts(Period.of(request, 7, queries.clocks().wallMs()));
    return new AccountsPage(accounts, UsageOrder.sorted(accounts.rows(), request));
  }

  @Override
  public String template() {
    return "accounts.jte";
  }
}
