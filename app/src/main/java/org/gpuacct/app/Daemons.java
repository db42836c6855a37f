package org.gpuacct.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.agent.Agent;
import org.gpuacct.agent.AgentMain;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.config.StartupSettings;
import org.gpuacct.app.run.CStrings;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Daemon;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.server.Server;

/** Runs the server and the agent, until a signal ends them. */
public final class Daemons {
  private Daemons() {}

  public static void runServer(Config config) throws InterruptedException {
    Daemon.runUntilSignal(startServer(config)::close);
  }

  /** The agent is the steward too. */
  public static void runBoth(Config config, SchedulerKind scheduler) throws InterruptedException {
    Server server = startServer(config);
    try {
      StartupSettings.AGENT.keep(config);
      Agent agent =
          Agent.start(config.agent(/* steward= */ true, /* withToken= */ false), scheduler);
      Daemon.runUntilSignal(
          () -> {
            agent.close();
            server.close();
          });
    } finally {
      server.close();
    }
  }

  /** Replaces this process with a smaller one. It returns only why that failed. */
  public static Failure becomeAgent(Config config, SchedulerKind scheduler, boolean steward) {
    StartupSettings.AGENT.keep(config);
    List<String> command =
        AgentMain.command(config.agent(steward, /* withToken= */ true), scheduler);
    List<byte[]> environment = new ArrayList<>(CStrings.ofSelf("environ"));
    environment.add("MALLOC_ARENA_MAX=1".getBytes(UTF_8));
    return CStrings.exec(command.stream().map(word -> word.getBytes(UTF_8)).toList(), environment);
  }

  private static Server startServer(Config config) {
    StartupSettings.SERVER.keep(config);
    Server server = Server.start(config.server(), Clocks.SYSTEM);
    Log.say(
        "the server is running at "
            + config.socket()
            + ", with its data in "
            + config.server().engine());
    return server;
  }
}
