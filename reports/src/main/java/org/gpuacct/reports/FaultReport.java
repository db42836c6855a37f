package org.gpuacct.reports;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.CsvText;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** A fault of a GPU. Its components, in snake case, are the JSON fields. */
public record FaultReport(
    Instant time,
    Instant until,
    String node,
    @Nullable Integer index,
    @Nullable Integer slice,
    @Nullable String uuid,
    String kind,
    @Nullable Long code,
    boolean hardware,
    String text) {

  /** A job's report has its first so many. */
  public static final int MAX_PER_JOB = 100;

  public static FaultReport of(String node, GpuFault fault) {
    Gpu gpu = fault.gpu();
    return new FaultReport(
        Units.toSecond(fault.atMs()),
        Units.toSecond(fault.untilMs()),
        node,
        gpu == null ? null : Integer.valueOf(gpu.index()),
        gpu == null ? null : gpu.sliceNumber(),
        gpu == null ? null : gpu.uuid(),
        fault.kind().word(),
        fault.code(),
        fault.isHardware(),
        fault.text());
  }

  /** With the jobs that held the GPU then, as staff see it. */
  public record Hit(FaultReport fault, List<String> jobs, @Nullable String cluster) {}

  public static Table<Hit> table() {
    return new Table<Hit>()
        .text("TIME", hit -> Units.minute(hit.fault.time))
        .text("LASTED", hit -> hit.fault.lasted())
        .text("NODE", hit -> hit.fault.node)
        .figure("GPU", hit -> Units.gpu(hit.fault.index, hit.fault.slice))
        .text("JOB", hit -> hit.jobs.isEmpty() ? null : String.join(",", hit.jobs))
        .text("FAULT", hit -> hit.fault.text);
  }

  public static String csv(List<Hit> hits) {
    return CsvText.of(
        Stream.concat(CsvText.header(FaultReport.class), Stream.of("jobs")),
        hits.stream()
            .map(
                hit ->
                    Stream.<@Nullable Object>concat(
                        CsvText.row(hit.fault), Stream.of(String.join(" ", hit.jobs)))));
  }

  private @Nullable String lasted() {
    return until.equals(time) ? null : Units.span(Duration.between(time, until).toMillis() / 1e3);
  }
}
