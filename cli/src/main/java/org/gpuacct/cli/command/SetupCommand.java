package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Disk;
import org.gpuacct.core.host.Log;
import org.gpuacct.schedulers.Schedulers;
import org.gpuacct.schedulers.Setup;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "setup",
    description =
        "Install a scheduler's hooks on this host, and print what to add to its configuration.",
    footer = {
      "%nExamples:",
      "  gpuacct setup slurm >> /etc/slurm/slurm.conf",
      "  gpuacct setup pbs | qmgr",
      "  gpuacct setup htcondor >> /etc/condor/condor_config.local"
    })
final class SetupCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "SCHEDULER",
      converter = SchedulerName.class,
      completionCandidates = SchedulerName.class,
      description = "One of ${COMPLETION-CANDIDATES}.")
  Schedulers.@Nullable Kind scheduler;

  @Override
  public Integer call() {
    Site site = Config.load().site();
    try {
      // Hooks write only where this exists. With it, jobs that run before any agent count too.
      Disk.privateFolder(site.folder());
      Disk.privateFolder(site.events());
    } catch (IOException e) {
      throw new Failure(
          site.events() + " cannot be made (" + Failure.reason(e) + "); run this as root", e);
    }
    Setup setup = requireNonNull(scheduler).setup().apply(site);
    Terminal.OUT.print(setup.configuration());
    setup.notes().forEach(Log::say);
    return 0;
  }
}
