package org.gpuacct.agent;

import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.AgentStatus;
import org.gpuacct.core.host.Build;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Trouble;
import org.jspecify.annotations.Nullable;

/** Tells the server how this agent fares: when that changes, and else now and then. */
final class StatusReporter {
  private static final long REPEAT_INTERVALS = 30;

  /** A driver that was not loaded at the agent's start has been tried again by then. */
  private static final long STARTING_INTERVALS = 4;

  private final String node;
  private final Cards cards;
  private final Pause pause;
  private final Supplier<@Nullable Long> hookMs;
  private final Clocks clocks;
  private final long intervalMs;
  private final Trouble trouble = new Trouble();
  private long readingSinceMs;
  private long toldMs;
  private @Nullable AgentStatus told;

  StatusReporter(
      String node,
      Cards cards,
      Pause pause,
      Supplier<@Nullable Long> hookMs,
      Clocks clocks,
      long intervalMs) {
    this.node = node;
    this.cards = cards;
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
    List<Gpu> gpus = cards.forJobs();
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
      server.send(Route.AGENT_STATUS, status.encode());
      trouble.clear("the server takes this agent's status again");
    } catch (Refusal e) {
      trouble.report("the server does not take this agent's status: " + e.getMessage());
    }
    told = status;
    toldMs = nowMs;
  }
}
