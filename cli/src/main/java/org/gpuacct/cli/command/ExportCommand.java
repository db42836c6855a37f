package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.Export;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.Json;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Spell;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.Units;
import org.gpuacct.server.csv.SampleRows;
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
final class ExportCommand implements Callable<Integer> {
  private static final int JOBS_PER_PAGE = 500;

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

  @Mixin PeriodOptions period = new PeriodOptions();
  @Mixin WhoseOptions whose = new WhoseOptions();

  @Option(
      names = "--format",
      paramLabel = "csv|jsonl|json",
      converter = FormName.class,
      description = "CSV (the default), JSON Lines, or one JSON array.")
  Export.Form form = Export.Form.CSV;

  @Override
  public Integer call() {
    Spell span = period.span();
    QueryString inPeriod =
        QueryString.NONE.with("since_ms", span.startMs()).with("until_ms", span.endMs());
    QueryString query =
        whose
            .parameters()
            .with("since_ms", span.startMs())
            .with("until_ms", span.endMs())
            .with("order", "asc")
            .with("limit", JOBS_PER_PAGE);
    ServerApi server = ServerApi.connect();
    List<JobReport> page = server.jobs(Route.JOBS, query);

    Export export =
        new Export(
            form, what == What.JOBS ? Json.scalars(JobList.BLANK).keySet() : SampleRows.HEADER);
    for (;
        !page.isEmpty() && !Terminal.OUT.isClosed();
        page = server.jobs(Route.JOBS, query.with("after", page.getLast().recordId()))) {
      for (JobReport job : page) {
        if (what == What.JOBS) {
          export.add(() -> Json.scalars(job).values(), () -> job);
        } else if (!Terminal.OUT.isClosed()) {
          SampleRows.forEach(
              job,
              server.withSamples(job, inPeriod).samplesOf(),
              span.startMs(),
              span.endMs(),
              (List<@Nullable Object> cells) -> export.add(() -> cells, () -> named(cells)));
        }
      }
    }
    export.finish();
    if (!Terminal.OUT.isClosed()) {
      Log.say(
          "wrote "
              + Units.count(export.count(), what == What.JOBS ? "job" : "sample")
              + ", from "
              + Units.minute(Instant.ofEpochMilli(span.startMs()))
              + " to "
              + Units.minute(Instant.ofEpochMilli(span.endMs())));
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

  static final class WhatName extends Word<What> {
    WhatName() {
      super(What.class);
    }
  }

  static final class FormName extends Word<Export.Form> {
    FormName() {
      super(Export.Form.class);
    }
  }
}
