package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.Format;
import org.gpuacct.cli.view.NodeStatusList;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.NodeStatus;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "nodes",
    description =
        "For staff: list every GPU node that the scheduler knows, and whether its jobs are measured.",
    sortOptions = false,
    footer = "%nExample: sudo gpuacct nodes --since 7d")
final class NodesCommand implements Callable<Integer> {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Moment.class,
      description =
          "Count the jobs that have run since a date, a time, or a span back from now (default: 1d).")
  @Nullable Instant since;

  @Mixin ClusterOption cluster = new ClusterOption();
  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() {
    List<NodeStatus> nodes =
        ServerApi.connect()
            .list(
                Route.NODE_STATUS,
                cluster.parameters().with("since_ms", since),
                NodeStatus[].class);
    if (nodes.isEmpty() && output.format == Format.TABLE) {
      Log.say("no steward or agent has told of a GPU node; `gpuacct doctor` checks both");
    } else {
      Terminal.OUT.print(NodeStatusList.render(nodes, output.format));
    }
    return 0;
  }
}
