package org.gpuacct.app.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.agent.Agent;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.config.Home;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.Server;

/** A server and an agent for each simulated node, in a temporary folder that goes with them. */
public final class DemoCluster implements AutoCloseable {
  private static final long WINDOW_MS = 1_000;

  private static final String SETTINGS =
      """
      [server]
      listen = "127.0.0.1:0"

      [[policy]]
      name = "idle"
      window = "4h"
      warn = "1h"
      action = "hold"

      [billing]
      currency = "EUR"

      [[price]]
      from = 2020-01-01
      per_gpu_hour = 1.25

      [[budget]]
      account = "physics"
      gpu_hours = 500
      per = "quarter"
      """;

  private final Path folder;
  private final Config config;
  private final Server server;
  private final List<Agent> agents = new ArrayList<>();
  private boolean closed;

  public DemoCluster() throws IOException {
    folder = Files.createTempDirectory("gpuacct-demo-");
    Files.writeString(Home.in(folder).configFile(), SETTINGS);
    config = Config.load(Home.in(folder));
    server = Server.start(config.server().sendingNothing(), Clocks.SYSTEM);
  }

  public Path folder() {
    return folder;
  }

  public Path socket() {
    return config.socket();
  }

  /** Plays the past week, and then lets live agents take over. */
  public synchronized void play() {
    Timetable timetable = Timetable.until(Clocks.SYSTEM.wallMs());
    new ServerClient(new LocalEndpoint(config.socket()))
        .send(Route.post("import/capacity"), timetable.pastCapacity().encode());
    Map<String, Playback> playbacks = new HashMap<>();
    Timetable.NODES.forEach(
        node ->
            playbacks.put(
                node,
                new Playback(
                    timetable,
                    node,
                    new ServerClient(new LocalEndpoint(config.socket())),
                    Clocks.SYSTEM)));
    playbacks.values().parallelStream()
        .forEach(playback -> playback.playUntil(Clocks.SYSTEM.wallMs()));
    playbacks.forEach(
        (node, playback) -> {
          playback.playUntil(Clocks.SYSTEM.wallMs());
          GpuSource gpus = playback.handOver(folder.resolve(node), WINDOW_MS);
          AgentSettings settings =
              new AgentSettings(
                  new Site(folder.resolve(node), false, null),
                  config.socket(),
                  null,
                  config.intervalMs(),
                  config.spoolLimitBytes(),
                  node,
                  null,
                  agents.isEmpty());
          SimulatedScheduler scheduler = new SimulatedScheduler(timetable, node, Clocks.SYSTEM);
          agents.add(Agent.start(settings, gpus, scheduler, _ -> scheduler, Clocks.SYSTEM));
        });
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    agents.forEach(Agent::close);
    server.close();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      Log.say(folder + " could not be removed: " + Failure.reason(e));
    }
  }
}
