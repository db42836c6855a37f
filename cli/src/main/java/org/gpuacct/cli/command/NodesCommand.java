package org.gpuacct.cli.command;

import java.time.Instant;
import java.util.List;
import org.gpuacct.cli.view.JobView;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.NodeStatus;
import org.gpuacct.reports.output.Format;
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
final class NodesCommand extends BaseCommand {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = PastTimeConverter.class,
      description =
          "Count the jobs that have run since a date, a time, or a span back from now (default: 1d).")
  @Nullable Instant since;

  @Mixin ClusterOption cluster = new ClusterOption();
  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() {
    List<NodeStatus> nodes =
        server()
            .list(
                Route.get("node-status"),
                cluster.parameters().with("since_ms", since),
                NodeStatus[].class);
    printList(
        output.format,
        NodeStatus.class,
        nodes,
        NodeStatus.table(Clocks.SYSTEM.wallMs()),
        "no steward or agent has told of a GPU node; `gpuacct doctor` checks both");
    List<String> causes = output.format == Format.TABLE ? NodeStatus.causes(nodes) : List.of();
    print(causes.isEmpty() ? "" : "\n");
    causes.forEach(cause -> print(Units.wrapped("* ", cause + ".", JobView.textWidth(width()))));
    return 0;
  }
}
