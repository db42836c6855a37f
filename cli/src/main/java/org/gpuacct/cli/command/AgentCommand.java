package org.gpuacct.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.agent.AgentMain;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.config.StartValues;
import org.gpuacct.cli.run.CWords;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "agent",
    description = {
      "Run the agent that samples this host's GPUs, until SIGTERM.",
      "Away from the server's host it needs a token in /etc/gpuacct/token. With a login node's, it only vouches for this host's users, and needs no root."
    },
    sortOptions = false,
    subcommands = {PauseCommand.class, PauseCommand.Resume.class},
    footer = "%nExample: sudo gpuacct agent --scheduler slurm --steward")
final class AgentCommand implements Callable<Integer> {
  @Mixin SchedulerOption scheduler = new SchedulerOption();

  @Option(
      names = "--steward",
      description =
          "Also bring job names and final states from the scheduler. One agent of a cluster does.")
  boolean steward;

  @Override
  public Integer call() {
    Config config = Config.load();
    StartValues.AGENT.keep(config);
    List<String> command =
        AgentMain.command(config.agent(steward, /* withToken= */ true), scheduler.kind());
    List<byte[]> environment = new ArrayList<>(CWords.ofSelf("environ"));
    environment.add("MALLOC_ARENA_MAX=1".getBytes(UTF_8));
    throw CWords.exec(command.stream().map(word -> word.getBytes(UTF_8)).toList(), environment);
  }
}
