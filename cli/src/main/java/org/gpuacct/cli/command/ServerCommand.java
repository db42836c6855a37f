package org.gpuacct.cli.command;

import org.gpuacct.app.Daemons;
import picocli.CommandLine.Command;

@Command(
    name = "server",
    description = "Run the server, until SIGTERM.",
    footer = "%nExample: sudo gpuacct server")
final class ServerCommand extends BaseCommand {
  @Override
  int call() throws InterruptedException {
    Daemons.runServer(config());
    return 0;
  }
}
