package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.gpuacct.app.HookInstaller;
import org.gpuacct.host.Log;
import org.gpuacct.schedulers.Platform;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;
import org.gpuacct.schedulers.registry.Schedulers;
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
      "  gpuacct setup kubernetes --server | kubectl apply -f -",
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

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description =
          "On Kubernetes, the cluster's name in reports (default: kubernetes). Give the same one each time.")
  @Nullable String cluster;

  @Option(
      names = "--image",
      paramLabel = "NAME",
      description =
          "On Kubernetes, where the nodes find the image that dist/build leaves (default: the name that it has once it is imported on a node).")
  @Nullable String image;

  @Option(
      names = "--server",
      description = "On Kubernetes, also run the server there, with a volume.")
  boolean withServer;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description =
          "With --server, how laptops and other clusters reach it through a load balancer, such as https://gpuacct.example.org:9480.")
  @Nullable String url;

  @Option(
      names = "--runtime-class",
      paramLabel = "NAME",
      description =
          "On Kubernetes, the runtime class that gives a pod NVIDIA's libraries, unless the default one does.")
  @Nullable String runtimeClass;

  @Override
  int call() {
    if (isApplied && isUndo) {
      throw new UsageError("give either --apply or --undo");
    }
    Site site = config().site();
    SchedulerKind kind = requireNonNull(scheduler);
    Optional<Platform> platform = Schedulers.platformOf(kind);
    Platform.Choices choices = new Platform.Choices(cluster, image, withServer, url, runtimeClass);
    if (platform.isEmpty() && !choices.equals(Platform.Choices.NONE)) {
      throw new UsageError(
          "--cluster, --image, --server, --url and --runtime-class are for kubernetes");
    }
    if (platform.isPresent() && (isApplied || isolation != null)) {
      throw new UsageError(
          "--apply and --isolation are not for kubernetes; pipe what is printed into `kubectl apply -f -`");
    }
    SetupInstructions setup =
        isUndo
            ? kind.hooks().undo(site)
            : platform
                .map(one -> one.install(choices))
                .orElseGet(() -> HookInstaller.install(kind, site, isolation, isApplied));
    print(setup.configuration());
    setup.notes().forEach(Log::say);
    return 0;
  }
}
