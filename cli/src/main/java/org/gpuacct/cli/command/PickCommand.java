package org.gpuacct.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import org.gpuacct.app.config.Config;
import org.gpuacct.app.pick.CallingShell;
import org.gpuacct.app.pick.Picker;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.host.HostName;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "pick",
    description = {
      "Print the UUIDs of GPUs that are yours alone until your job or the calling shell ends.",
      "Inside a job that was given GPUs, print those."
    },
    sortOptions = false,
    footer = "%nExample: export CUDA_VISIBLE_DEVICES; CUDA_VISIBLE_DEVICES=$(gpuacct pick) || exit")
final class PickCommand extends BaseCommand {
  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "How many (default: 1, or all that the job was given).")
  @Nullable Integer count;

  @Option(
      names = "--number",
      description = "Print CUDA's number for one GPU instead, as get_CUDA_VISIBLE_DEVICES does.")
  boolean number;

  @Option(
      names = "--env",
      description =
          "Print the vendor's variable with its value instead, as in `export $(gpuacct pick --env)`. Intel's GPUs and AMD's partitions need this.")
  boolean env;

  @Override
  int call() {
    if (count != null && (count < 1 || (number && count > 1))) {
      throw new UsageError(number ? "--number is for one GPU" : "--gpus must be at least 1");
    }
    if (number && env) {
      throw new UsageError("give either --number or --env");
    }
    Optional<String> job = Schedulers.currentJob(context().environment());
    try {
      Picker picker = new Picker();
      List<GpuIdentity> gpus =
          picker.pick(
              number ? Integer.valueOf(1) : count, () -> CallingShell.find(job.isPresent()));
      if (env) {
        picker.environment(gpus).forEach((name, value) -> print(name + "=" + value + "\n"));
      } else {
        print(
            (number
                    ? String.valueOf(picker.number(gpus.getFirst()))
                    : String.join(",", Picker.units(gpus)))
                + "\n");
      }
      return 0;
    } catch (Failure e) {
      job.ifPresent(
          id ->
              tellAdmin(
                  "Job " + id + " on " + HostName.get() + " got no GPU:\n\n" + Failure.reason(e)));
      throw e;
    }
  }

  private void tellAdmin(String text) {
    try {
      new ServerClient(Config.findServer(context().home()))
          .send(Route.post("no-gpu"), text.getBytes(UTF_8));
    } catch (Failure e) {
      Log.say("the admin was not told: " + e.getMessage());
    }
  }
}
