package org.gpuacct.cli.screen;

import java.util.List;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.cli.view.JobOrder;
import org.gpuacct.cli.view.NodeView;
import org.gpuacct.reports.NodeGpu;
import org.jspecify.annotations.Nullable;

/** Every GPU of every node. */
public final class NodesPage implements Page {
  private final TopSource source;
  private final Page jobs;
  private volatile List<NodeGpu> gpus = List.of();

  public NodesPage(TopSource source, @Nullable Page jobs) {
    this.source = source;
    this.jobs = jobs != null ? jobs : new JobsPage(source, JobOrder.START);
  }

  @Override
  public void fetch(Canvas canvas, int rows) {
    gpus = source.gpus();
  }

  @Override
  public Frame draw(Canvas canvas, int rows) {
    List<String> lines = NodeView.table(gpus, canvas);
    return new Frame(
        List.of(NodeView.legend(gpus, canvas), lines.getFirst()),
        lines.subList(1, lines.size()),
        0,
        0,
        "up/down scroll  n jobs  q quit");
  }

  @Override
  public Page press(Key key) {
    return key == Key.NODES || key == Key.BACK ? jobs : this;
  }
}
