package org.gpuacct.cli.command;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.pick.Picker;
import org.gpuacct.app.run.ChildProcess;
import org.gpuacct.app.run.Recording;
import org.gpuacct.app.run.Signals;
import org.gpuacct.gpus.registry.Vendors;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.reports.output.Json;
import org.gpuacct.reports.samples.SampledJob;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The one command whose options end at its first argument, so that CMD keeps its own. */
@Command(
    name = "run",
    sortOptions = false,
    showEndOfOptionsDelimiterInUsageHelp = true,
    description = {
      "Run one command, and report on the GPUs that it can see.",
      "The report goes to standard error. The exit status is the command's."
    },
    footer = "%nExample: gpuacct run --plot -- python train.py")
public final class RunCommand extends BaseCommand {
  @Option(
      names = "--summary",
      paramLabel = "FILE",
      description = "Also write the job object to FILE, as JSON.")
  @Nullable Path summary;

  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "Take N GPUs, as `gpuacct pick` does, and run on those alone.")
  @Nullable Integer gpus;

  @Mixin ViewOptions view = new ViewOptions();

  @Parameters(paramLabel = "CMD", arity = "1..*", description = "The command and its arguments.")
  List<String> command = new ArrayList<>();

  @Override
  int call() throws IOException {
    if (gpus != null && gpus < 1) {
      throw new UsageError("--gpus must be at least 1");
    }
    Signals.takeOver();
    ChildProcess child = new ChildProcess(command.size());
    if (summary != null
        && (Files.isDirectory(summary)
            || !Files.isWritable(
                Files.exists(summary)
                    ? summary
                    : requireNonNull(summary.toAbsolutePath().getParent())))) {
      throw new Failure(
          summary
              + " cannot be written, so the command was not started; give --summary another file");
    }
    Config config = config();
    AdviceSettings advice = config.advice();
    Map<String, String> picked = Map.of();
    if (gpus != null) {
      Picker picker = new Picker();
      picked = picker.environment(picker.pick(gpus, HostProcess::self));
    }
    Map<String, String> environment = new HashMap<>(context().environment());
    environment.putAll(picked);
    try (Recording recording =
        Recording.start(
            config, (all, silent) -> Vendors.visible(all, silent.checked(environment)))) {
      // Looking for it opens every jar, so an upgrade that deletes them leaves the report whole.
      ClassLoader.getSystemResource("none");
      ChildProcess.Exit exit = child.run(picked);
      if (exit.started()) {
        report(
            recording
                .finish(String.join(" ", command), exit.state())
                .reviewed(advice, Schedulers.phrases(context().environment())));
      }
      exit.imitateInterrupt();
      return exit.status();
    }
  }

  /** The command has run, so its status stands whatever becomes of the report. */
  private void report(SampledJob job) {
    try {
      if (summary != null) {
        Files.writeString(summary, Json.write(job.report()));
      }
    } catch (IOException e) {
      Log.say(summary + " could not be written: " + Failure.reason(e));
    }
    try {
      view.show(job, context().err(), context().err());
    } catch (Failure e) {
      Log.say(Failure.reason(e));
    }
  }
}
