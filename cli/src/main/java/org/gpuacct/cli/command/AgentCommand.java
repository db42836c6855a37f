package org.gpuacct.cli.command;

import org.gpuacct.app.Daemons;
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
final class AgentCommand extends BaseCommand {
  @Mixin SchedulerOption scheduler = new SchedulerOption();

  @Option(
      names = "--steward",
      description =
          "Also bring job names and final states from the scheduler. One agent of a cluster does.")
  boolean steward;

  @Override
  int call() {
    throw Daemons.becomeAgent(config(), scheduler.kind(), steward);
  }
}
