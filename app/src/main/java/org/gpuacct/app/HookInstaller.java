package org.gpuacct.app;

import java.io.IOException;
import java.util.List;
import org.gpuacct.agent.sampler.InventoryFile;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/** Prepares the agent's folder, and has a scheduler put its hooks in. */
public final class HookInstaller {
  private HookInstaller() {}

  public static SetupInstructions install(
      SchedulerKind scheduler, Site site, @Nullable Boolean isolation, boolean isApplied) {
    try {
      // Hooks write only where this exists. With it, jobs that run before any agent count too.
      Disk.privateFolder(site.folder());
      Disk.privateFolder(site.events());
      if (isolation != null) {
        site.setIsolation(isolation);
      }
    } catch (IOException e) {
      throw new Failure(
          site.events() + " cannot be made (" + Failure.reason(e) + "); run this as root", e);
    }
    if (!scheduler.choosesGpus()) {
      prepareHandOut(site);
    }
    return isApplied ? scheduler.hooks().apply(site) : scheduler.hooks().install(site);
  }

  /** With a list of the GPUs, the hook works before any agent has run. */
  private static void prepareHandOut(Site site) {
    try {
      List<Reading> readings = ProbedGpus.glance().readings();
      new InventoryFile(site.folder()).update(readings, 0);
      Vendors.of(readings.stream().map(Reading::identity).toList()).keySet().stream()
          .flatMap(vendor -> vendor.visibility().isolationWarning().stream())
          .filter(_ -> site.isolate())
          .forEach(Log::say);
    } catch (Failure | IOException e) {
      Log.say(
          "the GPUs cannot be listed, so jobs go by the last list, or get none until an agent has made one: "
              + Failure.reason(e));
    }
  }
}
