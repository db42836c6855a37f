package org.gpuacct.server.web;

import org.gpuacct.reports.SweepReport;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.api.SweepRoutes;

/** An array, or all jobs of a name. */
public record SweepPage(SweepReport sweep) implements Page {
  private static final int TASKS_SHOWN = 200;

  static SweepPage of(SweepRoutes sweeps, Request request) {
    return new SweepPage(sweeps.sweep(request.with("limit", TASKS_SHOWN).with("series", true)));
  }

  @Override
  public String template() {
    return "sweep.jte";
  }
}
