package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Live;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.output.CsvText;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.output.Json;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** Running jobs, each with a line for each GPU that it holds. */
public final class LiveView {

  /** The columns' headings, and each job's lines. */
  public record Layout(String headings, List<List<String>> jobs) {}

  private LiveView() {}

  public static String render(
      List<JobReport> jobs, List<NodeGpu> nodes, Format format, Canvas canvas) {
    return switch (format) {
      case JSON -> Json.write(jobs);
      case CSV -> csv(jobs);
      case TABLE -> {
        List<String> lines = new ArrayList<>(NodeView.overview(nodes, Integer.MAX_VALUE, canvas));
        lines.add(summary(jobs));
        if (!jobs.isEmpty()) {
          Layout layout = layout(jobs, canvas);
          lines.add(layout.headings());
          layout.jobs().forEach(lines::addAll);
        }
        yield String.join("\n", lines) + "\n";
      }
    };
  }

  public static String summary(List<JobReport> jobs) {
    if (jobs.isEmpty()) {
      return "No GPU job that you may see is running.";
    }
    long idle = jobs.stream().flatMap(JobReport::lives).filter(Live::idles).count();
    long stale = jobs.stream().flatMap(JobReport::lives).filter(Live::stale).count();
    return Units.count(jobs.size(), "job")
        + " on "
        + Units.count(
            jobs.stream().mapToInt(JobReport::gpuCount).sum(),
            jobs.stream().anyMatch(JobReport::simulated) ? "simulated GPU" : "GPU")
        + (idle == 0 ? "" : ", " + idle + " idle")
        + (stale == 0 ? "" : ", " + stale + " stale");
  }

  public static Layout layout(List<JobReport> jobs, Canvas canvas) {
    List<GpuReport> gpus =
        jobs.stream()
            .flatMap(job -> job.gpus().stream())
            .filter(gpu -> gpu.live() != null)
            .toList();
    int width = canvas.width() == Integer.MAX_VALUE ? canvas.width() : canvas.width() - 2;
    String table = columns(canvas, 1).render(gpus, width);
    Iterator<String> rows =
        (Table.fits(table, width) ? table : columns(canvas, 2).render(gpus, width))
            .lines()
            .iterator();
    String headings = "  " + rows.next();
    boolean severalClusters = jobs.stream().map(JobReport::cluster).distinct().count() > 1;
    List<List<String>> blocks = new ArrayList<>();
    for (JobReport job : jobs) {
      List<String> lines =
          new ArrayList<>(
              List.of(
                  canvas.paint(
                      Canvas.BOLD,
                      (severalClusters ? Units.text(job.cluster()) + ": " : "") + title(job))));
      job.lives()
          .forEach(
              live ->
                  lines.add(
                      "  "
                          + canvas.paint(
                              live.stale() ? Canvas.RED : live.idles() ? Canvas.YELLOW : "",
                              rows.next())));
      if (job.gpuCount() > job.gpus().size()) {
        lines.add(
            "  "
                + canvas.paint(
                    Canvas.RED,
                    "No agent has reported "
                        + Units.count(job.gpuCount() - job.gpus().size(), "GPU")
                        + " of this job; its node may lack the agent or the hooks."));
      }
      blocks.add(lines);
    }
    return new Layout(headings, blocks);
  }

  public static String title(JobReport job) {
    return Units.text(job.job())
        + "  "
        + (job.name() == null ? "" : Units.shortened(job.name(), JobList.NAME_WIDTH) + "  ")
        + Units.text(job.user())
        + (job.account() == null ? "" : " (" + Units.text(job.account()) + ")")
        + "  "
        + Units.text(job.state())
        + " "
        + Units.span(job.elapsedSeconds())
        + "  mean "
        + Units.percent(job.utilizationPct());
  }

  static String status(Live live) {
    if (live.stale()) {
      return live.staleness();
    }
    return live.idles() ? "idle " + Units.span(requireNonNullElse(live.idleSeconds(), 0.0)) : "";
  }

  private static Table<GpuReport> columns(Canvas canvas, int stepsPerCell) {
    return new Table<GpuReport>()
        .text("NODE", GpuReport::node)
        .figure("GPU", GpuReport::label)
        .figure("UTIL", gpu -> Units.percent(live(gpu).utilizationPct()))
        .figure("MEMORY", gpu -> Units.bytes(live(gpu).memoryUsedBytes()))
        .figure("TOTAL", gpu -> Units.bytes(gpu.memoryTotalBytes()))
        .figure("POWER", gpu -> Units.watts(live(gpu).powerWatts()))
        .text(
            "LAST 5 MINUTES",
            gpu -> canvas.sparkline(live(gpu).recentUtilizationPct(), stepsPerCell))
        // As wide as its longest text, so that the columns do not jump.
        .text("STATUS      ", gpu -> status(live(gpu)))
        .figure("MEAN", gpu -> Units.percent(gpu.utilizationPct()))
        .figure("PEAK MEM", gpu -> Units.bytes(gpu.memoryPeakBytes()))
        .text("MODEL", GpuReport::model)
        .expendable("MODEL", "PEAK MEM", "MEAN", "TOTAL");
  }

  private static Live live(GpuReport gpu) {
    return requireNonNull(gpu.live());
  }

  private static String csv(List<JobReport> jobs) {
    return CsvText.of(
        CsvText.header(
            Live.class,
            "cluster",
            "job",
            "attempt",
            "name",
            "user",
            "account",
            "node",
            "index",
            "uuid"),
        jobs.stream().flatMap(LiveView::csvRows));
  }

  private static Stream<Stream<? extends @Nullable Object>> csvRows(JobReport job) {
    return JobView.allGpus(job)
        .filter(gpu -> gpu.live() != null || gpu.node() == null)
        .map(
            gpu ->
                CsvText.row(
                    requireNonNullElse(gpu.live(), Live.UNKNOWN),
                    job.cluster(),
                    job.job(),
                    job.attempt(),
                    job.name(),
                    job.user(),
                    job.account(),
                    gpu.node(),
                    gpu.index(),
                    gpu.uuid()));
  }
}
