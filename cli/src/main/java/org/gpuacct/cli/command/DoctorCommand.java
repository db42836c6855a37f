package org.gpuacct.cli.command;

import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.doctor.Check;
import org.gpuacct.cli.doctor.Checkup;
import org.gpuacct.cli.doctor.Comparison;
import org.gpuacct.cli.doctor.DoctorView;
import org.gpuacct.cli.doctor.HostChecks;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description =
        "Check the whole way on this host: what its GPUs give, the hooks, the agent, the server and the mail. The exit status is 1 if anything fails.",
    sortOptions = false,
    footer = "%nExamples:%n  sudo gpuacct doctor%n  gpuacct doctor --hardware")
final class DoctorCommand implements Callable<Integer> {
  @Option(
      names = "--hardware",
      description =
          "Instead, compare the readings with those of nvidia-smi, rocm-smi or xpu-smi for a few seconds. Try it under load.")
  boolean hardware;

  @Mixin SchedulerOption scheduler = new SchedulerOption();

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() throws InterruptedException {
    if (hardware) {
      return compare(Config.load());
    }
    Config config;
    try {
      config = Config.load();
    } catch (Failure e) {
      return show(List.of(), List.of(Check.failed("configuration", e)));
    }
    List<Checkup> checkups = Checkup.make(config);
    return show(checkups, HostChecks.make(config, scheduler.kind(), checkups));
  }

  private int compare(Config config) throws InterruptedException {
    List<Comparison> comparisons = Comparison.make(config);
    Terminal.OUT.print(DoctorView.comparisons(comparisons, output.format));
    if (comparisons.stream().allMatch(one -> one.tool() == null)) {
      throw new Failure(
          "the vendor's tool gave no figure, so nothing was compared; run it by hand to see why");
    }
    return comparisons.stream().allMatch(Comparison::passes) ? 0 : 1;
  }

  private int show(List<Checkup> checkups, List<Check> checks) {
    Terminal.OUT.print(DoctorView.checkups(checkups, checks, output.format));
    return checks.stream().anyMatch(Check::fails) ? 1 : 0;
  }
}
