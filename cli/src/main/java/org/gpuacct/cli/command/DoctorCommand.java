package org.gpuacct.cli.command;

import java.util.List;
import java.util.concurrent.Callable;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.doctor.Checkup;
import org.gpuacct.cli.doctor.Comparison;
import org.gpuacct.cli.doctor.DoctorView;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Log;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description =
        "List this host's GPUs with what can be read from each, what cannot, and why. The exit status is 1 if one fails.",
    sortOptions = false,
    footer = "%nExample: sudo gpuacct doctor --hardware")
final class DoctorCommand implements Callable<Integer> {
  @Option(
      names = "--hardware",
      description =
          "Instead, compare the readings with those of nvidia-smi, rocm-smi or xpu-smi for a few seconds. Try it under load.")
  boolean hardware;

  @Mixin FormatOption output = new FormatOption();

  @Override
  public Integer call() throws InterruptedException {
    Config config = Config.load();
    if (new Pause(config.site().folder()).untilMs(Clocks.SYSTEM.wallMs()).isPresent()) {
      Log.say("this host's agent is paused; `gpuacct agent resume` ends that");
    }
    if (hardware) {
      List<Comparison> comparisons = Comparison.make(config);
      Terminal.OUT.print(DoctorView.comparisons(comparisons, output.format));
      if (comparisons.stream().allMatch(one -> one.tool() == null)) {
        throw new Failure(
            "the vendor's tool gave no figure, so nothing was compared; run it by hand to see why");
      }
      return comparisons.stream().allMatch(Comparison::passes) ? 0 : 1;
    }
    List<Checkup> checkups = Checkup.make(config);
    Terminal.OUT.print(DoctorView.checkups(checkups, output.format));
    return checkups.stream().anyMatch(Checkup::fails) ? 1 : 0;
  }
}
