package org.gpuacct.cli.screen;

import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.cli.plot.Plots;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.JobView;
import org.gpuacct.cli.view.LiveView;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.output.Format;
import org.jspecify.annotations.Nullable;

/** One job's report, below its plots if it has them. */
public final class JobPage implements Page {
  private final ServerApi server;
  private final Supplier<List<JobReport>> finder;
  private final boolean withPlots;
  private final @Nullable Page before;
  private volatile List<String> head = List.of();
  private volatile List<String> body = List.of();

  public JobPage(
      ServerApi server,
      Supplier<List<JobReport>> finder,
      boolean withPlots,
      @Nullable Page before) {
    this.server = server;
    this.finder = finder;
    this.withPlots = withPlots;
    this.before = before;
  }

  /** The plots are drawn here, so that a large job's samples are never in memory together. */
  @Override
  public void fetch(Canvas canvas, int rows) {
    List<JobReport> parts = finder.get();
    if (parts.size() > 1) {
      body = JobList.render(parts, Format.TABLE, canvas.width()).lines().toList();
      return;
    }
    JobReport job = parts.getFirst();
    String plots =
        withPlots ? Plots.draw(server.withSamples(job), canvas, rows - 2).substring(1) + "\n" : "";
    head = withPlots ? List.of(LiveView.title(job)) : List.of();
    body = (plots + JobView.render(job, Format.TABLE, canvas.width())).lines().toList();
  }

  @Override
  public Frame draw(Canvas canvas, int rows) {
    return new Frame(
        head, body, 0, 0, "up/down scroll" + (before == null ? "" : "  enter back") + "  q quit");
  }

  @Override
  public Page press(Key key) {
    return before != null && (key == Key.BACK || key == Key.OPEN) ? before : this;
  }
}
