package org.gpuacct.cli.command;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.gpuacct.agent.ledger.MarkSocket;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.registry.Schedulers;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "mark",
    description = "Inside a job: start a phase, which gets its own figures in the job's report.",
    sortOptions = false,
    footer = "%nExample: gpuacct mark train")
final class MarkCommand extends BaseCommand {
  @Parameters(
      paramLabel = "NAME",
      arity = "0..*",
      description = "The phase's name. It lasts until the next mark, or the job's end.")
  List<String> words = new ArrayList<>();

  @Option(names = "--end", description = "End the present phase, and start none.")
  boolean end;

  @Option(
      names = "--at",
      paramLabel = "MS=NAME",
      description =
          "Set a mark afterwards, at a time in milliseconds since the epoch. With no name it ends a phase. It may be repeated.")
  Map<Long, String> earlier = new TreeMap<>();

  /** The launcher turns every fault into a status of 0, since no job may fail for a mark. */
  @Override
  int call() {
    if (end ? !words.isEmpty() : words.isEmpty() && earlier.isEmpty()) {
      throw new UsageError("give either a NAME or --end");
    }
    String job =
        Schedulers.currentJob(context().environment())
            .orElseThrow(() -> new Failure("no mark was set, since this is not inside a job"));
    List<MarkSocket.Line> lines = new ArrayList<>();
    earlier.forEach((atMs, name) -> lines.add(new MarkSocket.Line(atMs, job, name)));
    if (end || !words.isEmpty()) {
      lines.add(new MarkSocket.Line(Clocks.SYSTEM.wallMs(), job, String.join(" ", words)));
    }
    try {
      MarkSocket.send(context().home().agentFolder(), lines);
    } catch (IOException e) {
      Log.say(
          "no mark was set, since no agent takes marks on this host ("
              + Failure.reason(e)
              + "); the job is not affected");
    }
    return 0;
  }
}
