package org.gpuacct.cli.view;

import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.Replay;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Table;

/** What rules would have done. */
public record ReplayView(int width) {

  public String render(Replay replay, Format format) {
    return format.render(
        replay,
        Replay.Hit.class,
        replay.hits(),
        () ->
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
                + (replay.simulated() ? Caveats.SIMULATED + "\n" : ""));
  }

  private String section(PolicyReport.RuleRow rule, Replay replay) {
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
    return new PolicyView(width).paragraph("", rule.name() + ": " + rule.description() + ".")
        + new PolicyView(width).paragraph("", summary)
        + (hits.isEmpty() ? "" : "\n" + table(hits));
  }

  private String table(List<Replay.Hit> hits) {
    double mostSeconds = hits.stream().mapToDouble(Replay.Hit::wonGpuSeconds).max().orElseThrow();
    return new Table<Replay.Hit>()
        .cluster(Replay.Hit::cluster)
        .text("JOB", hit -> Units.text(hit.job()) + (hit.imported() ? " *" : ""))
        .text("NAME", hit -> Units.shortened(hit.name(), JobList.NAME_WIDTH))
        .text("USER", Replay.Hit::user)
        .figure("GPUS", Replay.Hit::gpuCount)
        .text("HIT", hit -> Units.minute(hit.time()))
        .text("ACTION", Replay.Hit::action)
        .figure("WON GPU-H", hit -> Units.hours(hit.wonGpuSeconds(), mostSeconds))
        .text(
            "BUSY AGAIN",
            hit ->
                hit.busyAgain() == null
                    ? "no"
                    : "after "
                        + Units.span(
                            (double) Duration.between(hit.time(), hit.busyAgain()).toSeconds()))
        .expendable("NAME")
        .render(hits, width);
  }
}
