package org.gpuacct.app.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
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
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.schedulers.Site;
import org.gpuacct.server.Server;
import org.jspecify.annotations.Nullable;

/** A server and an agent for each simulated node, in a temporary folder that goes with them. */
public final class DemoCluster implements AutoCloseable {
  private static final long WINDOW_MS = 1_000;

  private static final String SETTINGS =
      """
      [server]
      listen = "127.0.0.1:0"

      [[manager]]
      who = "bob"
      accounts = ["physics"]
      [[policy]]
      name = "idle"
      partition = ["gpu", "batch"]
      window = "4h"
      warn = "1h"
      action = "hold"
      enforce = true
      [[policy]]
      name = "never-started"
      partition = ["small"]
      from = "start"
      window = "30m"
      warn = "1m"
      action = "hold"
      enforce = true

      [[gpu_type]]
      name = "a simulated slice 3g.40gb"
      memory_gib = 37.3
      request = "--partition=gpu --gpus=3g.40gb:{n}"
      [[gpu_type]]
      name = "Simulated GPU 24GB"
      memory_gib = 24
      request = "--partition=small --gpus={n}"
      [[gpu_type]]
      name = "Simulated GPU 40GB"
      memory_gib = 40
      request = "--partition=batch --gpus={n}"
      [[gpu_type]]
      name = "Simulated GPU 80GB"
      memory_gib = 80
      request = "--partition=gpu --gpus={n}"
      [billing]
      currency = "EUR"

      [[price]]
      from = 2020-01-01
      per_gpu_hour = 0.60
      [[price]]
      from = 2020-01-01
      model = "80GB"
      per_gpu_hour = 1.25

      [[budget]]
      account = "physics"
      gpu_hours = 40000
      per = "quarter"
      """;

  private final Path folder;

  private final Clocks clocks;
  private final Timetable timetable;
  private @Nullable Server server;
  private final Map<SimulatedNode, Playback> playbacks = new LinkedHashMap<>();
  private final List<Agent> agents = new ArrayList<>();
  private volatile boolean isClosing;
  private boolean closed;

  public DemoCluster(Clocks clocks) throws IOException {
    this.clocks = clocks;
    timetable = Timetable.ofCentre(clocks.wallMs());
    folder = Files.createTempDirectory("gpuacct-demo-");
  }

  public Path folder() {
    return folder;
  }

  public Path socket() {
    return Home.in(folder).socket();
  }

  /** Starts the server, and sends it what the agents and the steward would have sent up to now. */
  public synchronized void playThePast() throws IOException {
    requireOpen();
    Files.writeString(Home.in(folder).configFile(), SETTINGS);
    server = Server.start(Config.load(Home.in(folder)).server(), clocks, folder.resolve("mail"));
    ServerClient steward = client();
    steward.send(Route.post("import/capacity"), timetable.pastCapacity().encode());
    timetable.nodes.forEach(
        node -> playbacks.put(node, new Playback(timetable, node, client(), clocks)));
    playbacks.values().parallelStream()
        .filter(_ -> !isClosing)
        .forEach(playback -> playback.playUntil(clocks.wallMs()));

    SimulatedScheduler scheduler =
        new SimulatedScheduler(timetable, timetable.nodes.getFirst(), clocks);
    List<JobFacts> facts = scheduler.survey(0, List.of()).facts();
    steward.send(
        Route.post("ingest/survey"),
        new Survey(Timetable.CLUSTER, facts, List.of(), scheduler.steps(facts)).encode());
    steward.send(
        Route.post("ingest/accounts"),
        new AccountTree(Timetable.CLUSTER, List.of(), scheduler.phrases()).encode());
    steward.send(
        Route.post("ingest/nodes"), new NodeList(Timetable.CLUSTER, scheduler.gpuNodes()).encode());
  }

  /** They go on where the past has ended. */
  public synchronized void startAgents() {
    requireOpen();
    Config config = Config.load(Home.in(folder));
    playbacks.forEach(
        (node, playback) -> {
          playback.playUntil(clocks.wallMs());
          Path home = folder.resolve(node.name());
          GpuSource gpus = playback.handOver(home, WINDOW_MS);
          AgentSettings settings =
              new AgentSettings(
                  new Site(home, false, null),
                  config.socket(),
                  null,
                  config.intervalMs(),
                  config.spoolLimitBytes(),
                  node.name(),
                  null,
                  agents.isEmpty());
          SimulatedScheduler scheduler = new SimulatedScheduler(timetable, node, clocks);
          agents.add(Agent.start(settings, gpus, scheduler, _ -> scheduler, clocks));
        });
  }

  private void requireOpen() {
    if (isClosing) {
      throw new Failure("the demo was stopped");
    }
  }

  private ServerClient client() {
    return new ServerClient(new LocalEndpoint(socket()));
  }

  /** It need not wait for the nodes whose past has not begun to play. */
  @Override
  public void close() {
    isClosing = true;
    stopAndDelete();
  }

  private synchronized void stopAndDelete() {
    if (closed) {
      return;
    }
    closed = true;
    agents.forEach(Agent::close);
    if (server != null) {
      server.close();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      Log.say(folder + " could not be removed: " + Failure.reason(e));
    }
  }
}
