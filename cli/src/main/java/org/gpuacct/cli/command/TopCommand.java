package org.gpuacct.cli.command;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.screen.JobsPage;
import org.gpuacct.cli.screen.NodesPage;
import org.gpuacct.cli.screen.Screen;
import org.gpuacct.cli.screen.Source;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.JobOrder;
import org.gpuacct.cli.view.LiveView;
import org.gpuacct.cli.view.NodeView;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.core.report.NodeGpu;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "top",
    description = {
      "Show the running jobs that I may see, live, with a line for each GPU. Staff also see the nodes.",
      "In a pipe or a file, print one snapshot."
    },
    sortOptions = false,
    footer = "%nExample: gpuacct top --sort idle")
final class TopCommand implements Callable<Integer> {
  @Option(
      names = "--sort",
      paramLabel = "KEY",
      converter = Key.class,
      completionCandidates = Key.class,
      description = "One of ${COMPLETION-CANDIDATES} (default: start).")
  JobOrder order = JobOrder.START;

  @Option(
      names = "--nodes",
      description = "For staff: a line for each GPU of each node, instead of the jobs.")
  boolean nodes;

  @Option(names = "--once", description = "Print one snapshot, in a terminal too.")
  boolean once;

  @Mixin WhoseOptions whose = new WhoseOptions();

  @Option(names = "--limit", paramLabel = "N", description = "The newest N jobs (default: 500).")
  int limit = 500;

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() throws IOException {
    QueryString jobs = whose.parameters();
    LimitCheck.of(limit);
    if (nodes && whose.narrows()) {
      throw new WrongCall("--nodes shows every GPU, and takes no filter but --cluster");
    }
    Source source = new Source(ServerApi.connect(), jobs, limit, whose.cluster.parameters());
    if (!once && output.format == Format.TABLE && Terminal.isInteractive()) {
      Screen.show(nodes ? new NodesPage(source, null) : new JobsPage(source, order));
    } else if (nodes) {
      Terminal.OUT.print(NodeView.render(source.gpus(), output.format, Canvas.of(Terminal.OUT)));
    } else {
      snapshot(source);
    }
    return 0;
  }

  private void snapshot(Source source) {
    List<JobReport> jobs = order.sort(source.jobs());
    List<NodeGpu> gpus = output.format == Format.TABLE ? source.gpusIfAllowed() : List.of();
    Terminal.OUT.print(LiveView.render(jobs, gpus, output.format, Canvas.of(Terminal.OUT)));
    if (jobs.size() == limit) {
      Log.say("these are the newest " + limit + "; --limit shows more");
    }
  }

  static final class Key extends Word<JobOrder> {
    Key() {
      super(JobOrder.class);
    }

    /** The column's heading will do too. */
    @Override
    public JobOrder convert(String word) {
      return word.equalsIgnoreCase("util") ? JobOrder.UTILIZATION : super.convert(word);
    }
  }
}
