package org.gpuacct.cli.command;

import java.util.concurrent.Callable;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.config.StartValues;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Daemon;
import org.gpuacct.core.host.Log;
import org.gpuacct.server.Server;
import picocli.CommandLine.Command;

@Command(
    name = "server",
    description = "Run the server, until SIGTERM.",
    footer = "%nExample: sudo gpuacct server")
final class ServerCommand implements Callable<Integer> {
  @Override
  public Integer call() throws InterruptedException {
    Daemon.runUntilSignal(start(Config.load())::close);
    return 0;
  }

  static Server start(Config config) {
    StartValues.SERVER.keep(config);
    Server server = Server.start(config.server(), Clocks.SYSTEM);
    Log.say(
        "the server is running at "
            + config.socket()
            + ", with its data in "
            + config.server().engine());
    return server;
  }
}
