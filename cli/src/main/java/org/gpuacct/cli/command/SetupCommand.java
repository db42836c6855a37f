package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.agent.sampler.Inventory;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Vendors;
import org.gpuacct.gpus.probe.ProbedGpus;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.Setup;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "setup",
    description =
        "Install a scheduler's hooks on this host, and print what to add to its configuration.",
    footer = {
      "%nExamples:",
      "  gpuacct setup slurm --apply",
      "  gpuacct setup pbs | qmgr",
      "  gpuacct setup gridengine | sh",
      "  gpuacct setup htcondor >> /etc/condor/condor_config.local",
      "  gpuacct setup slurm --undo | sh"
    })
final class SetupCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "SCHEDULER",
      converter = SchedulerName.class,
      completionCandidates = SchedulerName.class,
      description = "One of ${COMPLETION-CANDIDATES}.")
  Schedulers.@Nullable Kind scheduler;

  @Option(
      names = "--isolation",
      negatable = true,
      description =
          "On Grid Engine, whether a job can open only its own GPUs (default: as before, and at first yes).")
  @Nullable Boolean isolation;

  @Option(
      names = "--apply",
      description = "On Slurm, change slurm.conf instead of printing lines for it.")
  boolean isApplied;

  @Option(
      names = "--undo",
      description =
          "Instead, print what takes the hooks out again: for qmgr on PBS, and for sh elsewhere. No data is deleted.")
  boolean isUndo;

  @Override
  public Integer call() {
    if (isApplied && isUndo) {
      throw new WrongCall("give either --apply or --undo");
    }
    Site site = Config.load().site();
    Setup setup = isUndo ? requireNonNull(scheduler).hooks().undo(site) : install(site);
    Terminal.OUT.print(setup.configuration());
    setup.notes().forEach(Log::say);
    return 0;
  }

  private Setup install(Site site) {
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
    if (!requireNonNull(scheduler).choosesGpus()) {
      prepareHandOut(site);
    }
    return isApplied ? scheduler.hooks().apply(site) : scheduler.hooks().install(site);
  }

  /** With a list of the GPUs, the hook works before any agent has run. */
  private static void prepareHandOut(Site site) {
    try {
      List<Reading> readings = ProbedGpus.glance().readings();
      new Inventory(site.folder()).update(readings, 0);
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
