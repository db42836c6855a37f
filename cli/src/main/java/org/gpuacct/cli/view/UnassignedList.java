package org.gpuacct.cli.view;

import java.time.Instant;
import java.util.List;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.UnassignedReport;
import org.gpuacct.core.report.Units;

/** Stretches of unassigned use, a line each. */
public final class UnassignedList {
  private UnassignedList() {}

  public static String render(List<UnassignedReport> uses, Format format) {
    return switch (format) {
      case TABLE ->
          new Table<UnassignedReport>()
              .text("NODE", use -> Units.text(use.node()))
              .figure("GPU", use -> Units.text(use.index()))
              .text("USER", use -> Units.text(use.user()))
              .text("JOB", use -> Units.text(use.job()))
              .text("PROGRAM", use -> Units.text(use.program()))
              .text("START", use -> Units.minute(use.start()))
              .figure("TIME", use -> Units.span(use.seconds()))
              .render(uses);
      case JSON -> Json.write(uses);
      case CSV ->
          Json.csv(
              new UnassignedReport("", 0, "", "", null, "", Instant.EPOCH, Instant.EPOCH, 0), uses);
    };
  }
}
