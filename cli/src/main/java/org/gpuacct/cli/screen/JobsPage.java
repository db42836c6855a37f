package org.gpuacct.cli.screen;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.cli.view.JobOrder;
import org.gpuacct.cli.view.LiveView;
import org.gpuacct.cli.view.NodeView;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.NodeGpu;
import org.jspecify.annotations.Nullable;

/** The running jobs, of which one is selected. */
public final class JobsPage implements Page {
  private static final int JOBS_PER_PAGE = 5;

  private final TopSource source;
  private volatile List<JobReport> jobs = List.of();
  private volatile List<NodeGpu> gpus = List.of();
  private JobOrder order;
  private boolean isReversed;
  private @Nullable Long selectedId;

  public JobsPage(TopSource source, JobOrder order) {
    this.source = source;
    this.order = order;
  }

  @Override
  public void fetch(Canvas canvas, int rows) {
    jobs = source.jobs();
    gpus = source.gpusIfAllowed();
  }

  @Override
  public Frame draw(Canvas canvas, int rows) {
    List<JobReport> sorted = sorted();
    List<String> head = new ArrayList<>(NodeView.overview(gpus, Math.max(1, rows / 5), canvas));
    String keys =
        "up/down select  enter plots  s sort  r reverse"
            + (gpus.isEmpty() ? "" : "  n nodes")
            + "  q quit";
    if (sorted.isEmpty()) {
      head.add(LiveView.summary(sorted));
      return new Frame(head, List.of(), 0, 0, keys);
    }
    LiveView.Layout layout = LiveView.layout(sorted, canvas);
    head.add(
        (sorted.size() == source.limit ? "The newest " : "")
            + LiveView.summary(sorted)
            + "; by "
            + order.name().toLowerCase(Locale.ROOT)
            + (isReversed ? ", reversed" : ""));
    head.add(layout.headings());
    int position = position(sorted);
    return new Frame(
        head,
        layout.jobs().stream().flatMap(List::stream).toList(),
        layout.jobs().stream().limit(position).mapToInt(List::size).sum(),
        layout.jobs().get(position).size(),
        keys);
  }

  @Override
  public Page press(Key key) {
    List<JobReport> sorted = sorted();
    if (key == Key.NODES && !gpus.isEmpty()) {
      return new NodesPage(source, this);
    }
    if (sorted.isEmpty()) {
      return this;
    }
    int position = position(sorted);
    if (key == Key.OPEN) {
      JobReport job = sorted.get(position);
      return new JobPage(
          source.server,
          () -> source.server.find(job.job(), job.attempt(), job.cluster()),
          true,
          this);
    }
    if (key == Key.SORT || key == Key.REVERSE) {
      order = key == Key.SORT ? order.next() : order;
      isReversed = key == Key.REVERSE && !isReversed;
      selectedId = null;
    } else {
      selectedId =
          sorted
              .get(
                  Math.clamp(
                      (long) position + Screen.steps(key, JOBS_PER_PAGE), 0, sorted.size() - 1))
              .recordId();
    }
    return this;
  }

  private List<JobReport> sorted() {
    return isReversed ? order.sort(jobs).reversed() : order.sort(jobs);
  }

  /** The selection follows its job when the order changes. */
  private int position(List<JobReport> sorted) {
    return Math.max(0, sorted.stream().map(JobReport::recordId).toList().indexOf(selectedId));
  }
}
