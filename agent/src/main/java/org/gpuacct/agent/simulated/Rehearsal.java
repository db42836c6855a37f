package org.gpuacct.agent.simulated;

import java.nio.file.Path;
import java.util.List;
import org.gpuacct.agent.Agent;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.HostProcess;
import org.gpuacct.core.host.Programs;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.schedulers.Scheduler;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.Site;

/** An agent's first second on a simulated GPU, while the build records which classes to archive. */
public final class Rehearsal {
  private static final long INTERVAL_MS = 100;

  private Rehearsal() {}

  /** Takes a demo's folder. */
  public static void main(String[] arguments) throws InterruptedException {
    Site site = new Site(Path.of(arguments[0], "rehearsal"), false, null);
    AgentSettings settings =
        new AgentSettings(
            site,
            Path.of(arguments[0], "server.sock"),
            null,
            INTERVAL_MS,
            1 << 20,
            "rehearsal",
            null,
            false);
    GpuSource gpus =
        new SimulatedGpus(
            List.of(SimulatedGpus.gpu("rehearsal", 0)),
            (_, _) -> SimulatedGpus.Load.IDLE,
            INTERVAL_MS,
            Clocks.SYSTEM);
    Scheduler scheduler = Schedulers.named("local").orElseThrow().connect().apply(site);
    try (Agent _ = Agent.start(settings, gpus, scheduler, Clocks.SYSTEM)) {
      Programs.run(List.of("true"), _ -> {}).outOrFail();
      HostProcess.self().lineage().getLast().user();
      Thread.sleep(10 * INTERVAL_MS);
    }
  }
}
