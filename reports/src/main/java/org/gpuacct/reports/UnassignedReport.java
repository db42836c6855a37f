package org.gpuacct.reports;

import java.time.Instant;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** A stretch of unassigned use. Its components, in snake case, are the JSON fields. */
public record UnassignedReport(
    String node,
    int index,
    String uuid,
    String user,
    @Nullable String job,
    String program,
    Instant start,
    Instant end,
    double seconds) {
  public static Table<UnassignedReport> table() {
    return new Table<UnassignedReport>()
        .text("NODE", UnassignedReport::node)
        .figure("GPU", UnassignedReport::index)
        .text("USER", UnassignedReport::user)
        .text("JOB", UnassignedReport::job)
        .text("PROGRAM", UnassignedReport::program)
        .text("START", use -> Units.minute(use.start))
        .figure("TIME", use -> Units.span(use.seconds));
  }
}
