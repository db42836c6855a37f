package org.gpuacct.server.web;

import org.gpuacct.reports.FitReport;

/** What to ask for next time. */
public record FitPage(FitReport fit) implements Page {
  @Override
  public String template() {
    return "fit.jte";
  }
}
