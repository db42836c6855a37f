package org.gpuacct.agent.simulated;

import java.nio.file.Path;
import java.util.List;
import org.gpuacct.agent.Agent;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Programs;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.registry.Schedulers;

/** An agent's first second on a simulated GPU, while the build records which classes to archive. */
public final class ClassArchiveRun {
  private static final long INTERVAL_MS = 100;

  private ClassArchiveRun() {}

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
    SchedulerKind local = Schedulers.named("local").orElseThrow();
    try (Agent _ =
        Agent.start(settings, gpus, local.node().apply(site), local.controller(), Clocks.SYSTEM)) {
      Programs.SYSTEM.run(List.of("true"), _ -> {}).outOrFail();
      HostProcess.self().lineage().getLast().user();
      Thread.sleep(10 * INTERVAL_MS);
    }
  }
}
