package org.gpuacct.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.gpuacct.agent.pause.Pause;
import org.gpuacct.app.config.Config;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "pause",
    description = {
      "Have this host's agent let go of the GPUs' drivers, for a reset, a change of slices or an upgrade.",
      "It returns once they are free. Jobs are still recorded, and that time counts as unmeasured."
    },
    footer =
        "%nExample: sudo gpuacct agent pause 30m && sudo nvidia-smi --gpu-reset; sudo gpuacct agent resume")
final class PauseCommand extends BaseCommand {
  private static final long PATIENCE_MS = 30_000;
  private static final long POLL_MS = 100;

  @Parameters(
      paramLabel = "SPAN",
      arity = "0..1",
      converter = DurationConverter.class,
      description = "After how long the pause ends by itself (default: 15m; up to 1d).")
  Duration span = Duration.ofMinutes(15);

  @Override
  int call() throws IOException, InterruptedException {
    if (span.toSeconds() < 10 || span.compareTo(Duration.ofDays(1)) > 0) {
      throw new UsageError("a pause lasts 10s to 1d");
    }
    Pause pause = find(config());
    long untilMs = Clocks.SYSTEM.wallMs() + span.toMillis();
    pause.begin(untilMs);
    String until =
        " until " + Units.second(Units.toSecond(untilMs)) + ", or `gpuacct agent resume`";
    if (!Disk.isClaimed(pause.folder())) {
      Log.say("no agent runs here; one that starts keeps away from the drivers" + until);
      return 0;
    }
    if (!await(() -> pause.answer().equals(Optional.of(Pause.Answer.RELEASED)))) {
      throw new Failure(
          pause.answer().isPresent()
              ? "the agent is paused, but a call that hangs in the kernel keeps the driver open; only a reboot may end it"
              : "the agent has not let go of the drivers in "
                  + PATIENCE_MS / 1000
                  + " s; check its log, or stop it");
    }
    Log.say("the agent has let go of the drivers" + until);
    return 0;
  }

  private static Pause find(Config config) {
    Path folder = config.site().folder();
    if (!Files.isDirectory(folder)) {
      throw new Failure(
          "no agent has run in "
              + folder
              + "; run this as root on a GPU node, or set GPUACCT_HOME to the agent's");
    }
    if (!Files.isWritable(folder)) {
      throw new Failure("no permission for " + folder + "; run this as root");
    }
    return new Pause(folder);
  }

  private static boolean await(BooleanSupplier condition) throws InterruptedException {
    long deadlineMs = Clocks.SYSTEM.monotonicMs() + PATIENCE_MS;
    while (!condition.getAsBoolean()) {
      if (Clocks.SYSTEM.monotonicMs() > deadlineMs) {
        return false;
      }
      Thread.sleep(POLL_MS);
    }
    return true;
  }

  @Command(
      name = "resume",
      description = "End a pause, so that the agent finds the GPUs afresh and reads them again.",
      footer = "%nExample: sudo gpuacct agent resume")
  static final class Resume extends BaseCommand {
    @Override
    int call() throws IOException, InterruptedException {
      Pause pause = find(config());
      boolean wasPaused = pause.untilMs(Clocks.SYSTEM.wallMs()).isPresent();
      pause.end();
      if (!wasPaused || !Disk.isClaimed(pause.folder())) {
        Log.say(
            wasPaused ? "the pause is over, and no agent runs here" : "the agent is not paused");
      } else if (await(() -> pause.answer().isEmpty())) {
        Log.say("the agent reads the GPUs again");
      } else {
        throw new Failure("the pause is over, but the agent has not noticed; check its log");
      }
      return 0;
    }
  }
}
