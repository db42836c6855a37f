package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.gpuacct.core.JobState;
import org.gpuacct.core.report.Caveats;
import org.gpuacct.core.report.JobHeading;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.Units;
import org.jspecify.annotations.Nullable;

/** Several jobs, a line each. */
public final class JobList {
  static final int NAME_WIDTH = 20;

  /** It gives an empty list its header. */
  public static final JobReport BLANK =
      JobReport.of(JobHeading.standalone("", "", null, JobState.ENDED, 0, 0), List.of(), 0);

  private JobList() {}

  public static String render(List<JobReport> jobs, Format format) {
    return switch (format) {
      case TABLE -> table(jobs, Terminal.OUT.lineLimit());
      case JSON -> Json.write(jobs);
      case CSV -> Json.csv(BLANK, jobs);
    };
  }

  /** A line that wraps in the middle of a figure is misread, so the less needed parts give way. */
  private static String table(List<JobReport> jobs, int width) {
    Table<JobReport> table = columns(jobs, Units::minute);
    if (!table.fits(jobs, width)) {
      boolean allMeasured = jobs.stream().allMatch(job -> job.measuredPct() >= 99);
      table =
          columns(jobs, time -> Units.minute(time).replaceFirst("^\\d{4}-", ""))
              .fit(
                  jobs,
                  width,
                  List.of(allMeasured ? "MEASURED" : "END", "END", "START", "NAME", "PEAK MEM"));
    }
    return table.render(jobs)
        + (jobs.stream().anyMatch(JobReport::imported) ? Caveats.IMPORTED_MARK + "\n" : "")
        + (jobs.stream().anyMatch(JobReport::simulated) ? Caveats.SIMULATED + "\n" : "");
  }

  private static Table<JobReport> columns(
      List<JobReport> jobs, Function<@Nullable Instant, String> time) {
    Table<JobReport> table =
        new Table<JobReport>()
            .text("JOB", job -> Units.text(job.job()) + (job.imported() ? " *" : ""));
    if (jobs.stream().map(JobReport::cluster).distinct().count() > 1) {
      table.text("CLUSTER", job -> Units.text(job.cluster()));
    }
    if (jobs.stream().anyMatch(job -> job.attempt() > 1)) {
      table.figure("ATTEMPT", job -> Units.text(job.attempt()));
    }
    table.text("NAME", job -> Units.shortened(job.name(), NAME_WIDTH));
    if (jobs.stream().anyMatch(job -> !System.getProperty("user.name").equals(job.user()))) {
      table.text("USER", job -> Units.text(job.user()));
    }
    table
        .text("STATE", job -> Units.text(job.state()))
        .text("START", job -> time.apply(job.start()))
        .text("END", job -> time.apply(job.end()))
        .figure("GPUS", job -> Units.text(job.gpuCount()))
        .figure("UTIL", job -> Units.percent(job.utilizationPct()));
    if (jobs.stream().anyMatch(job -> requireNonNullElse(job.stalledGpuSeconds(), 0.0) > 0)) {
      table.figure(
          "STALLED",
          job ->
              Units.percent(
                  job.stalledGpuSeconds() == null || job.countedGpuSeconds() == 0
                      ? null
                      : 100 * job.stalledGpuSeconds() / job.countedGpuSeconds()));
    }
    return table
        .figure("PEAK MEM", job -> Units.bytes(job.memoryPeakBytes()))
        .figure("MEASURED", job -> Units.percent(job.measuredPct()));
  }
}
