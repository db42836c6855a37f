package org.gpuacct.cli.view;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.core.report.FaultReport;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.Units;
import org.jspecify.annotations.Nullable;

/** Faults of GPUs, a line each. */
public final class FaultList {
  private FaultList() {}

  public static String render(List<FaultReport.Hit> hits, Format format) {
    return switch (format) {
      case TABLE ->
          new Table<FaultReport.Hit>()
              .text("TIME", hit -> Units.minute(hit.fault().time()))
              .text(
                  "LASTED",
                  hit ->
                      hit.fault().until().equals(hit.fault().time())
                          ? "-"
                          : Units.span(
                              Duration.between(hit.fault().time(), hit.fault().until()).toMillis()
                                  / 1e3))
              .text("NODE", hit -> Units.text(hit.fault().node()))
              .figure("GPU", hit -> Units.gpu(hit.fault().index(), hit.fault().slice()))
              .text(
                  "JOB",
                  hit -> Units.text(hit.jobs().isEmpty() ? null : String.join(",", hit.jobs())))
              .text("FAULT", hit -> Units.text(hit.fault().text()))
              .render(hits);
      case JSON -> Json.write(hits);
      case CSV -> csv(hits);
    };
  }

  private static String csv(List<FaultReport.Hit> hits) {
    FaultReport blank =
        new FaultReport(Instant.EPOCH, Instant.EPOCH, "", null, null, null, "", null, false, "");
    return CsvText.of(
        Stream.concat(CsvText.header(blank), Stream.of("jobs")),
        hits.stream()
            .map(
                hit ->
                    Stream.<@Nullable Object>concat(
                        CsvText.row(hit.fault()), Stream.of(String.join(" ", hit.jobs())))));
  }
}
