package org.gpuacct.agent;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpuacct.agent.relay.Relay;
import org.gpuacct.host.Daemon;
import org.gpuacct.host.LeanJvm;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.protocol.client.TokenFile;
import org.gpuacct.protocol.format.FormatException;
import org.gpuacct.schedulers.Platform;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.registry.Schedulers;

/**
 * The agent as a process of its own. `gpuacct agent` reads the flags and the configuration, and
 * then becomes this, which leaves the parsers' classes behind.
 */
public final class AgentMain {
  private AgentMain() {}

  public static List<String> command(AgentSettings settings, SchedulerKind scheduler) {
    List<String> arguments = new ArrayList<>(List.of(scheduler.name()));
    arguments.addAll(settings.toArguments());
    return LeanJvm.command(
        AgentMain.class,
        arguments,
        Schedulers.platformOf(scheduler).map(Platform::libraries).orElse(List.of()));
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
