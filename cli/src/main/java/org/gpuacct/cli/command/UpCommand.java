package org.gpuacct.cli.command;

import org.gpuacct.app.Daemons;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "up",
    description = "Run the server, an agent and the steward on this machine, until SIGTERM.",
    footer = "%nExample: sudo gpuacct up")
final class UpCommand extends BaseCommand {
  @Mixin SchedulerOption scheduler = new SchedulerOption();

  @Override
  int call() throws InterruptedException {
    Daemons.runBoth(config(), scheduler.kind());
    return 0;
  }
}
