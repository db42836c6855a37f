package org.gpuacct.server.web;

import org.gpuacct.core.report.Ranking;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;

/** The accounts that the reader manages. */
public record AccountsPage(Ranking accounts) implements Page {
  static AccountsPage of(Queries queries, Request request) {
    return new AccountsPage(queries.accounts(Period.of(request, 7, queries.clocks().wallMs())));
  }

  @Override
  public String template() {
    return "accounts.jte";
  }
}
