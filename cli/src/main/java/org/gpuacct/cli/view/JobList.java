package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** Several jobs, a line each. */
public final class JobList {
  static final int NAME_WIDTH = 20;

  private JobList() {}

  public static String render(List<JobReport> jobs, Format format, int width) {
    return format.render(jobs, JobReport.class, jobs, () -> table(jobs, width));
  }

  /** A line that wraps in the middle of a figure is misread, so the less needed parts give way. */
  private static String table(List<JobReport> jobs, int width) {
    String table = columns(Units::minute).render(jobs);
    if (!Table.fits(table, width)) {
      boolean allMeasured = jobs.stream().allMatch(job -> job.measuredPct() >= 99);
      table =
          columns(time -> Units.minute(time).replaceFirst("^\\d{4}-", ""))
              .expendable(allMeasured ? "MEASURED" : "END", "END", "START", "NAME", "PEAK MEM")
              .render(jobs, width);
    }
    return table
        + (jobs.stream().anyMatch(JobReport::imported) ? Caveats.IMPORTED_MARK + "\n" : "")
        + (jobs.stream().anyMatch(JobReport::simulated) ? Caveats.SIMULATED + "\n" : "");
  }

  private static Table<JobReport> columns(Function<@Nullable Instant, String> time) {
    return new Table<JobReport>()
        .text("JOB", job -> job.job() + (job.imported() ? " *" : ""))
        .cluster(JobReport::cluster)
        .figure("ATTEMPT", JobReport::attempt)
        .ifAny(job -> job.attempt() > 1)
        .text("NAME", job -> Units.shortened(job.name(), NAME_WIDTH))
        .text("USER", JobReport::user)
        .ifAny(job -> !System.getProperty("user.name").equals(job.user()))
        .text("STATE", JobReport::state)
        .text("START", job -> time.apply(job.start()))
        .text("END", job -> time.apply(job.end()))
        .figure("GPUS", JobReport::gpuCount)
        .figure("UTIL", job -> Units.percent(job.utilizationPct()))
        .figure("STALLED", job -> Units.percent(stalledPct(job)))
        .ifAny(job -> requireNonNullElse(job.stalledGpuSeconds(), 0.0) > 0)
        .figure("PEAK MEM", job -> Units.bytes(job.memoryPeakBytes()))
        .figure("MEASURED", job -> Units.percent(job.measuredPct()));
  }

  private static @Nullable Double stalledPct(JobReport job) {
    return job.stalledGpuSeconds() == null || job.countedGpuSeconds() == 0
        ? null
        : 100 * job.stalledGpuSeconds() / job.countedGpuSeconds();
  }
}
