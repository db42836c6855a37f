package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import org.gpuacct.app.HookInstaller;
import org.gpuacct.host.Log;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.SetupInstructions;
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
final class SetupCommand extends BaseCommand {
  @Parameters(
      paramLabel = "SCHEDULER",
      converter = SchedulerConverter.class,
      completionCandidates = SchedulerConverter.class,
      description = "One of ${COMPLETION-CANDIDATES}.")
  @Nullable SchedulerKind scheduler;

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
  int call() {
    if (isApplied && isUndo) {
      throw new UsageError("give either --apply or --undo");
    }
    Site site = config().site();
    SetupInstructions setup =
        isUndo
            ? requireNonNull(scheduler).hooks().undo(site)
            : HookInstaller.install(requireNonNull(scheduler), site, isolation, isApplied);
    print(setup.configuration());
    setup.notes().forEach(Log::say);
    return 0;
  }
}
