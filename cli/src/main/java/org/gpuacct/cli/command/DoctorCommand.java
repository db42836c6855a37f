package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.config.StartupSettings;
import org.gpuacct.app.doctor.Check;
import org.gpuacct.app.doctor.GpuCheck;
import org.gpuacct.app.doctor.HostChecks;
import org.gpuacct.app.doctor.JobChecks;
import org.gpuacct.app.doctor.ToolComparison;
import org.gpuacct.cli.view.DoctorView;
import org.gpuacct.host.HostName;
import org.gpuacct.host.HostProcess;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.TrialJob;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "doctor",
    description =
        "Check this host: its GPUs, the hooks, the agent, the server and the mail. The exit status is 1 if anything fails.",
    sortOptions = false,
    footer =
        "%nExamples:%n  sudo gpuacct doctor%n  sudo gpuacct doctor --job -- --account=ops%n  gpuacct doctor --hardware")
final class DoctorCommand extends BaseCommand {
  private static final Duration USUAL_WAIT = Duration.ofMinutes(5);
  private static final Set<String> NEED_DAEMONS = Set.of("agent", "server", "steward", "nodes");
  private static final long RETRY_MS = 1_000;

  @Option(
      names = "--hardware",
      description =
          "Instead, compare the readings with those of nvidia-smi, rocm-smi or xpu-smi for a few seconds. Try it under load.")
  boolean hardware;

  @Option(
      names = "--job",
      description =
          "Instead, submit a job of a few seconds with one GPU, on this host if it has any, and follow it from the hook to the scheduler's record.")
  boolean job;

  @Option(
      names = "--user",
      paramLabel = "NAME",
      description = "For root: whose job it is (default: that of who ran sudo, or else root's).")
  @Nullable String user;

  @Option(
      names = "--wait",
      paramLabel = "SPAN",
      converter = DurationConverter.class,
      description = "How long it may wait in the queue before it is cancelled (default: 5m).")
  @Nullable Duration wait;

  @Parameters(
      paramLabel = "OPTION",
      description =
          "After --, options for the scheduler's own command, such as a partition or an account.")
  List<String> options = new ArrayList<>();

  @Mixin SchedulerOption scheduler = new SchedulerOption();

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() throws InterruptedException {
    if (job ? hardware : user != null || wait != null || !options.isEmpty()) {
      throw new UsageError(
          job
              ? "give either --job or --hardware"
              : "--user, --wait and a scheduler's options go with --job");
    }
    if (hardware) {
      return compare(config());
    }
    Config config;
    try {
      config = config();
    } catch (Failure e) {
      return show(List.of(), List.of(Check.failed("configuration", e)));
    }
    GpuCheck.All drivers = GpuCheck.make(config);
    if (job) {
      return tryJob(config, !drivers.present().isEmpty());
    }
    List<Check> checks = HostChecks.make(config, scheduler.kind(), drivers);
    while (checks.stream().anyMatch(check -> check.fails() && NEED_DAEMONS.contains(check.name()))
        && StartupSettings.isAnyStarting(config)) {
      Thread.sleep(RETRY_MS);
      checks = HostChecks.make(config, scheduler.kind(), drivers);
    }
    return show(drivers.gpuChecks(), checks);
  }

  private int tryJob(Config config, boolean hasGpus) {
    TrialJob trial = scheduler.kind().trial();
    if (trial == null) {
      throw new Failure(
          "--job needs a scheduler, and none was found; put its commands on the PATH, or name it with --scheduler");
    }
    boolean isRoot = HostProcess.self().uid() == 0;
    if (user != null && !isRoot) {
      throw new UsageError("only root can submit as another user; leave out --user");
    }
    String owner = user != null || !isRoot ? user : System.getenv("SUDO_USER");
    TrialJob.Request request =
        new TrialJob.Request(
            owner == null
                ? List.of()
                : List.of(
                    "runuser",
                    "--user=" + owner,
                    "--",
                    "env",
                    "--chdir=/",
                    "PATH=" + System.getenv("PATH")),
            hasGpus ? requireNonNullElse(config.node(), HostName.get()) : null,
            options);
    return show(
        List.of(),
        JobChecks.make(config, trial, request, requireNonNullElse(wait, USUAL_WAIT).toMillis()));
  }

  private int compare(Config config) throws InterruptedException {
    List<ToolComparison> comparisons = ToolComparison.make(config);
    print(new DoctorView(output.format, width()).comparisons(comparisons));
    if (comparisons.stream().allMatch(one -> one.tool() == null)) {
      throw new Failure(
          "the vendor's tool gave no figure, so nothing was compared; run it by hand to see why");
    }
    return comparisons.stream().allMatch(ToolComparison::passes) ? 0 : 1;
  }

  private int show(List<GpuCheck> gpuChecks, List<Check> checks) {
    print(new DoctorView(output.format, width()).gpuChecks(gpuChecks, checks));
    return checks.stream().anyMatch(Check::fails) ? 1 : 0;
  }
}
