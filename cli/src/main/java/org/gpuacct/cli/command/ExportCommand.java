package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.cli.view.Export;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.CsvText;
import org.gpuacct.reports.samples.SampleRows;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "export",
    description = "Write the jobs that I may see, or their samples, for pandas or a spreadsheet.",
    sortOptions = false,
    footer = "%nExample: gpuacct export jobs --since 90d > jobs.csv")
final class ExportCommand extends BaseCommand {
  private static final int JOBS_PER_PAGE = 500;

  /** A node's clock may be ahead. */
  private static final long DAY_MS = 86_400_000;

  enum What {
    JOBS,
    SAMPLES
  }

  @Parameters(
      paramLabel = "jobs|samples",
      converter = WhatName.class,
      description =
          "A record for each attempt that ran in the period, or for each of their samples in it.")
  What what = What.JOBS;

  @Option(
      names = "--job",
      paramLabel = "ID",
      description = "Only this job, or this array's tasks, whenever it ran.")
  @Nullable String job;

  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin JobFilterOptions filter = new JobFilterOptions();

  @Option(
      names = "--format",
      paramLabel = "csv|jsonl|json",
      converter = FormName.class,
      description = "CSV (the default), JSON Lines, or one JSON array.")
  Export.Form form = Export.Form.CSV;

  @Override
  int call() {
    if (job != null && filter.narrows()) {
      throw new UsageError("--job names its jobs itself, and goes with no flag for whose jobs");
    }
    TimeRange span =
        job == null || period.hasStart()
            ? period.span()
            : new TimeRange(
                0,
                period.until == null
                    ? Clocks.SYSTEM.wallMs() + DAY_MS
                    : period.until.toEpochMilli());
    QueryString inPeriod =
        QueryString.NONE.with("since_ms", span.startMs()).with("until_ms", span.endMs());
    QueryString query =
        filter
            .parameters()
            .with("since_ms", span.startMs())
            .with("until_ms", span.endMs())
            .with("order", "asc")
            .with("findings", what == What.JOBS)
            .with("limit", JOBS_PER_PAGE);
    ServerApi server = server();
    if (job != null) {
      // An id may have been another user's before.
      query =
          query
              .with("job", job.strip())
              .with("user", server.find(job.strip(), null, filter.cluster.name).getFirst().user());
    }
    List<JobReport> page = server.jobs(Route.get("jobs"), query);
    Export export =
        new Export(
            out(),
            form,
            what == What.JOBS ? CsvText.header(JobReport.class).toList() : SampleRows.HEADER);
    for (;
        !page.isEmpty() && !out().isClosed();
        page = server.jobs(Route.get("jobs"), query.with("after", page.getLast().recordId()))) {
      for (JobReport one : page) {
        if (what == What.JOBS) {
          export.add(() -> CsvText.row(one).toList(), () -> one);
        } else if (!out().isClosed()) {
          SampleRows.forEach(
              one,
              server.withSamples(one, inPeriod).samplesOf(),
              span.startMs(),
              span.endMs(),
              (List<@Nullable Object> cells) -> export.add(() -> cells, () -> named(cells)));
        }
      }
    }
    export.finish();
    if (!out().isClosed()) {
      Log.say(
          "wrote "
              + Units.count(export.count(), what == What.JOBS ? "job" : "sample")
              + (job != null
                  ? " of " + job
                  : ", from "
                      + Units.minute(Instant.ofEpochMilli(span.startMs()))
                      + " to "
                      + Units.minute(Instant.ofEpochMilli(span.endMs()))));
    }
    return 0;
  }

  private static Map<String, @Nullable Object> named(List<@Nullable Object> cells) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (int i = 0; i < cells.size(); i++) {
      fields.put(SampleRows.HEADER.get(i), cells.get(i));
    }
    return fields;
  }

  static final class WhatName extends EnumConverter<What> {
    WhatName() {
      super(What.class);
    }
  }

  static final class FormName extends EnumConverter<Export.Form> {
    FormName() {
      super(Export.Form.class);
    }
  }
}
