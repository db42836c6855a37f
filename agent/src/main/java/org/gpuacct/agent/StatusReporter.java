package org.gpuacct.agent;

import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.host.Build;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Gpu;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.AgentStatus;
import org.jspecify.annotations.Nullable;

/** Tells the server how this agent fares: when that changes, and else now and then. */
final class StatusReporter {
  private static final long REPEAT_INTERVALS = 30;

  /** A driver that was not loaded at the agent's start has been tried again by then. */
  private static final long STARTING_INTERVALS = 4;

  private final String node;
  private final KnownGpus knownGpus;
  private final Pause pause;
  private final Supplier<@Nullable Long> hookMs;
  private final Clocks clocks;
  private final long intervalMs;
  private final LastingFault trouble = new LastingFault();
  private long readingSinceMs;
  private long toldMs;
  private @Nullable AgentStatus told;

  StatusReporter(
      String node,
      KnownGpus knownGpus,
      Pause pause,
      Supplier<@Nullable Long> hookMs,
      Clocks clocks,
      long intervalMs) {
    this.node = node;
    this.knownGpus = knownGpus;
    this.pause = pause;
    this.hookMs = hookMs;
    this.clocks = clocks;
    this.intervalMs = intervalMs;
    readingSinceMs = clocks.monotonicMs();
  }

  void reportIfDue(ServerClient server) {
    long nowMs = clocks.monotonicMs();
    boolean isPaused = pause.untilMs(clocks.wallMs()).isPresent();
    if (isPaused) {
      readingSinceMs = nowMs;
    }
    List<Gpu> gpus = knownGpus.forJobs();
    AgentStatus status =
        new AgentStatus(
            node,
            Build.version(),
            hookMs.get(),
            gpus.size(),
            (int) gpus.stream().map(Gpu::card).distinct().count(),
            nowMs - readingSinceMs >= STARTING_INTERVALS * intervalMs,
            isPaused);
    if (status.equals(told) && nowMs - toldMs < REPEAT_INTERVALS * intervalMs) {
      return;
    }
    try {
      server.send(Route.post("ingest/status"), status.encode());
      trouble.clear("the server takes this agent's status again");
    } catch (HttpRefusal e) {
      trouble.report("the server does not take this agent's status: " + e.getMessage());
    }
    told = status;
    toldMs = nowMs;
  }
}
