package org.gpuacct.cli.command;

import java.io.IOException;
import java.util.List;
import org.gpuacct.cli.screen.JobsPage;
import org.gpuacct.cli.screen.NodesPage;
import org.gpuacct.cli.screen.Screen;
import org.gpuacct.cli.screen.TopSource;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.cli.view.JobOrder;
import org.gpuacct.cli.view.LiveView;
import org.gpuacct.cli.view.NodeView;
import org.gpuacct.host.Log;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.NodeGpu;
import org.gpuacct.reports.output.Format;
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
final class TopCommand extends BaseCommand {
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

  @Mixin JobFilterOptions filter = new JobFilterOptions();

  @Option(names = "--limit", paramLabel = "N", description = "The newest N jobs (default: 500).")
  int limit = 500;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() throws IOException {
    QueryString jobs = filter.parameters();
    LimitCheck.of(limit);
    if (nodes && filter.narrows()) {
      throw new UsageError("--nodes shows every GPU, and takes no filter but --cluster");
    }
    TopSource source = new TopSource(server(), jobs, limit, filter.cluster.parameters());
    if (!once && output.format == Format.TABLE && out().isInteractive()) {
      Screen.show(out(), nodes ? new NodesPage(source, null) : new JobsPage(source, order));
    } else if (nodes) {
      print(NodeView.render(source.gpus(), output.format, Canvas.of(out())));
    } else {
      snapshot(source);
    }
    return 0;
  }

  private void snapshot(TopSource source) {
    List<JobReport> jobs = order.sort(source.jobs());
    List<NodeGpu> gpus = output.format == Format.TABLE ? source.gpusIfAllowed() : List.of();
    print(LiveView.render(jobs, gpus, output.format, Canvas.of(out())));
    if (jobs.size() == limit) {
      Log.say("these are the newest " + limit + "; --limit shows more");
    }
  }

  static final class Key extends EnumConverter<JobOrder> {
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
