package org.gpuacct.agent;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.agent.relay.Relay;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.Endpoint;
import org.gpuacct.core.client.Token;
import org.gpuacct.core.client.TokenFile;
import org.gpuacct.core.format.FormatException;
import org.gpuacct.core.host.Daemon;
import org.gpuacct.core.host.LeanJvm;
import org.gpuacct.core.host.Log;
import org.gpuacct.schedulers.Schedulers;

/**
 * The agent as a process of its own. `gpuacct agent` reads the flags and the configuration, and
 * then becomes this, which leaves the parsers' classes behind.
 */
public final class AgentMain {
  private AgentMain() {}

  public static List<String> command(AgentSettings settings, Schedulers.Kind scheduler) {
    List<String> arguments = new ArrayList<>(List.of(scheduler.name()));
    arguments.addAll(settings.toArguments());
    return LeanJvm.command(AgentMain.class, arguments);
  }

  public static void main(String[] arguments) throws InterruptedException {
    AgentSettings settings =
        AgentSettings.fromArguments(List.of(arguments).subList(1, arguments.length));
    try {
      Path token = settings.token();
      if (token != null && TokenFile.read(token).role() == Token.Role.LOGIN) {
        Endpoint server = settings.server();
        Relay relay = Relay.start(settings.serverSocket(), server);
        Log.say("the agent is running, and vouches for this host's users to " + server);
        Daemon.runUntilSignal(relay::close);
      }
      Daemon.runUntilSignal(
          Agent.start(settings, Schedulers.named(arguments[0]).orElseThrow())::close);
    } catch (Failure | FormatException e) {
      Log.warn(Failure.reason(e));
      System.exit(1);
    }
  }
}
