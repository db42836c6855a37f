package org.gpuacct.cli.command;

import java.util.concurrent.Callable;
import org.gpuacct.agent.Agent;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.config.StartValues;
import org.gpuacct.core.host.Daemon;
import org.gpuacct.server.Server;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "up",
    description = "Run the server, an agent and the steward on this machine, until SIGTERM.",
    footer = "%nExample: sudo gpuacct up")
final class UpCommand implements Callable<Integer> {
  @Mixin SchedulerOption scheduler = new SchedulerOption();

  @Override
  public Integer call() throws InterruptedException {
    Config config = Config.load();
    Server server = ServerCommand.start(config);
    try {
      StartValues.AGENT.keep(config);
      Agent agent =
          Agent.start(config.agent(/* steward= */ true, /* withToken= */ false), scheduler.kind());
      Daemon.runUntilSignal(
          () -> {
            agent.close();
            server.close();
          });
    } finally {
      server.close();
    }
    return 0;
  }
}
