package org.gpuacct.cli.view;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.core.report.Caveats;
import org.gpuacct.core.report.PolicyReport;
import org.gpuacct.core.report.Replay;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.Units;

/** What rules would have done. */
public final class ReplayView {
  private ReplayView() {}

  public static String render(Replay replay, Format format) {
    return switch (format) {
      case JSON -> Json.write(replay);
      case CSV ->
          Json.csv(
              new Replay.Hit("", "", "", 0, null, "", 0, Instant.EPOCH, "", 0, null, 0, false),
              replay.hits());
      case TABLE ->
          replay.rules().stream()
                  .map(rule -> section(rule, replay))
                  .collect(Collectors.joining("\n"))
              + "\nThis leaves out the cap, snoozes, and owners who would have heeded a warning.\n"
              + (replay.jobsWithoutSamples() == 0
                  ? ""
                  : "It cannot judge "
                      + Units.count(replay.jobsWithoutSamples(), "job")
                      + " without samples, or with expired ones.\n")
              + (replay.hits().stream().anyMatch(Replay.Hit::imported)
                  ? Caveats.IMPORTED_MARK + "\n"
                  : "")
              + (replay.simulated() ? Caveats.SIMULATED + "\n" : "");
    };
  }

  private static String section(PolicyReport.RuleRow rule, Replay replay) {
    List<Replay.Hit> hits =
        replay.hits().stream().filter(hit -> hit.rule().equals(rule.name())).toList();
    List<Replay.Hit> revived = hits.stream().filter(hit -> hit.busyAgain() != null).toList();
    String summary =
        "It would have hit "
            + hits.size()
            + " of "
            + Units.count(replay.jobs(), "job")
            + (hits.isEmpty()
                ? "."
                : ", and won "
                    + Units.gpuTime(hits.stream().mapToDouble(Replay.Hit::wonGpuSeconds).sum())
                    + ". "
                    + (revived.isEmpty()
                        ? "None of them became busy again."
                        : revived.size()
                            + " of them became busy again, for "
                            + Units.gpuTime(
                                revived.stream().mapToDouble(Replay.Hit::laterBusyGpuSeconds).sum())
                            + " of work."));
    return PolicyView.paragraph("", rule.name() + ": " + rule.description() + ".")
        + PolicyView.paragraph("", summary)
        + (hits.isEmpty() ? "" : "\n" + table(hits));
  }

  private static String table(List<Replay.Hit> hits) {
    double mostSeconds = hits.stream().mapToDouble(Replay.Hit::wonGpuSeconds).max().orElseThrow();
    Table<Replay.Hit> table = new Table<>();
    if (hits.stream().map(Replay.Hit::cluster).distinct().count() > 1) {
      table.text("CLUSTER", hit -> Units.text(hit.cluster()));
    }
    return table
        .text("JOB", hit -> Units.text(hit.job()) + (hit.imported() ? " *" : ""))
        .text("NAME", hit -> Units.shortened(hit.name(), JobList.NAME_WIDTH))
        .text("USER", hit -> Units.text(hit.user()))
        .figure("GPUS", hit -> Units.text(hit.gpuCount()))
        .text("HIT", hit -> Units.minute(hit.time()))
        .text("ACTION", hit -> Units.text(hit.action()))
        .figure("WON GPU-H", hit -> Units.hours(hit.wonGpuSeconds(), mostSeconds))
        .text(
            "BUSY AGAIN",
            hit ->
                hit.busyAgain() == null
                    ? "no"
                    : "after "
                        + Units.span(
                            (double) Duration.between(hit.time(), hit.busyAgain()).toSeconds()))
        .fit(hits, Terminal.OUT.lineLimit(), List.of("NAME"))
        .render(hits);
  }
}
