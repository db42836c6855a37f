package org.gpuacct.cli.view;

import java.io.StringWriter;
import java.util.List;
import org.gpuacct.core.JobState;
import org.gpuacct.core.report.JobHeading;
import org.gpuacct.core.report.JobReport;

/** Several jobs, a line each. */
public final class JobList {
  private static final int NAME_WIDTH = 20;

  private JobList() {}

  public static String render(List<JobReport> jobs, Format format) {
    return switch (format) {
      case TABLE -> table(jobs);
      case JSON -> Json.write(jobs);
      case CSV -> csv(jobs);
    };
  }

  private static String table(List<JobReport> jobs) {
    Table<JobReport> table = new Table<JobReport>().text("JOB", job -> Units.text(job.job()));
    if (jobs.stream().anyMatch(job -> job.attempt() > 1)) {
      table.figure("ATTEMPT", job -> Units.text(job.attempt()));
    }
    table.text("NAME", job -> shortened(Units.text(job.name())));
    if (jobs.stream().anyMatch(job -> !System.getProperty("user.name").equals(job.user()))) {
      table.text("USER", job -> Units.text(job.user()));
    }
    table
        .text("STATE", job -> Units.text(job.state()))
        .text("START", job -> Units.minute(job.start()))
        .text("END", job -> Units.minute(job.end()))
        .figure("GPUS", job -> Units.text(job.gpuCount()))
        .figure("UTIL", job -> Units.percent(job.utilizationPct()))
        .figure("PEAK MEM", job -> Units.bytes(job.memoryPeakBytes()))
        .figure("MEASURED", job -> Units.percent(job.measuredPct()));
    return table.render(jobs)
        + (jobs.stream().anyMatch(JobReport::simulated) ? JobView.SIMULATED + "\n" : "");
  }

  private static String shortened(String name) {
    return name.codePointCount(0, name.length()) <= NAME_WIDTH
        ? name
        : name.substring(0, name.offsetByCodePoints(0, NAME_WIDTH - 1)) + "+";
  }

  private static String csv(List<JobReport> jobs) {
    StringWriter text = new StringWriter();
    try (Csv csv = new Csv(text)) {
      // An empty list has its header too.
      JobReport blank =
          JobReport.of(JobHeading.standalone("", "", null, JobState.ENDED, 0, 0), List.of(), 0);
      csv.row(Json.scalars(blank).keySet().stream());
      jobs.forEach(job -> csv.row(Json.scalars(job).values().stream()));
    }
    return text.toString();
  }
}
