package org.gpuacct.schedulers.htcondor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Programs;
import org.gpuacct.model.Failure;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.LineEdits;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;

/** Words an execute node's configuration. It only adds to lists, and installs no starter hook. */
final class CondorSetup implements Hooks {
  private static final String RUNS =
      """
      # gpuacct: lets the node tell one run of a job from the next.
      STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) NumShadowStarts
      """;

  /** Only what the schedd itself sets. A shadow that is refused an attribute sends none. */
  private static final String GUARDS =
      """
      # gpuacct: tells jobs that have flocked here, and keeps an owner from hiding a run.
      STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) RemotePool
      IMMUTABLE_JOB_ATTRS = $(IMMUTABLE_JOB_ATTRS) GlobalJobId QDate JobUniverse InteractiveJob
      PROTECTED_JOB_ATTRS = $(PROTECTED_JOB_ATTRS) NumShadowStarts ShadowBday JobCurrentStartDate RemoteHost LastRemoteHost RemotePool LastRemotePool
      """;

  private static final String USAGE =
      """
      # gpuacct: publishes each job's GPU usage in its slot's ad.
      STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) GPUACCT
      # gpuacct: the starter copies these into the job's ad. The startd must not work them out again.
      STARTER.STARTD_CRON_GPUACCT_METRICS = @METRICS@
      # gpuacct: silences the stock GPU monitor, which sets the same attributes.
      STARTD_CRON_GPUs_MONITOR_MODE = OneShot
      STARTD_CRON_GPUs_MONITOR_EXECUTABLE = /bin/true
      """;

  private static final String CRON =
      """
      STARTD_CRON_GPUACCT_MODE = WaitForExit
      STARTD_CRON_GPUACCT_PERIOD = 10
      STARTD_CRON_GPUACCT_EXECUTABLE = @SLOTS@.bash
      STARTD_CRON_GPUACCT_ARGS = @SLOTS@
      # gpuacct: a run that no agent measures does not keep the values of the run before.
      GPUsAverageUsage = undefined
      GPUsMemoryUsage = undefined
      DeviceGPUsAverageUsage = undefined
      GPUsMeasuredSecondsUsage = undefined
      GPUsIdleSecondsUsage = undefined
      STARTD_ATTRS = $(STARTD_ATTRS) GPUsAverageUsage GPUsMemoryUsage DeviceGPUsAverageUsage GPUsMeasuredSecondsUsage GPUsIdleSecondsUsage
      """;

  /** Prints the file whenever it has changed, and starts no process for that. */
  private static final String PUBLISHER =
      """
      #!/bin/bash
      exec {never}<> <(:)
      while [[ -d /proc/$PPID ]]; do
        IFS= read -rd '' ads <"$1"
        [[ $ads == "${last-}" ]] || printf %s "$ads"
        last=$ads
        read -rt 0.5 -u "$never"
      done 2>/dev/null
      """;

  @Override
  public SetupInstructions install(Site site) {
    Path slotsFile = UsageAds.slotsFile(site);
    if (!slotsFile.toString().matches("[\\w/.+@-]+")) {
      throw new Failure(
          "HTCondor cannot take the path "
              + slotsFile
              + "; set GPUACCT_HOME to one of letters, digits and -_.+@");
    }
    List<String> notes =
        new ArrayList<>(List.of(site.writeBackNote("in its ad, the history and the slot's ad")));
    String text = setting("STARTD_JOB_ATTRS").contains("NumShadowStarts") ? "" : RUNS;
    text += isGuarded(CondorSetup::setting) ? "" : GUARDS;
    if (site.writeBack()) {
      create(slotsFile, notes);
      if (!setting("STARTD_CRON_JOBLIST").contains("GPUACCT")) {
        text += USAGE.replace("@METRICS@", UsageAds.METRICS);
      }
      if (!setting("STARTD_CRON_GPUACCT_EXECUTABLE").equals(slotsFile + ".bash")) {
        text += CRON.replace("@SLOTS@", slotsFile.toString());
      }
    }
    if (!site.writeBack() && setting("STARTD_CRON_JOBLIST").contains("GPUACCT")) {
      notes.add(
          "remove gpuacct's lines with STARTD_CRON from the configuration, which gives the stock GPU monitor back");
    }
    notes.add(
        text.isEmpty()
            ? "HTCondor's configuration already has all that gpuacct needs"
            : "add the output to the end of HTCondor's configuration, here and on the access points, run condor_reconfig, start the agent, and check with `gpuacct doctor`");
    // The empty line is for a file that does not end in a newline.
    return new SetupInstructions(text.isEmpty() ? "" : "\n" + text, notes);
  }

  @Override
  public SetupInstructions undo(Site site) {

    String script =
        CondorCommands.SYSTEM
            .run(List.of("condor_config_val", "-config"))
            .outOrFail()
            .lines()
            .map(String::strip)
            .filter(line -> line.startsWith("/"))
            .map(Path::of)
            .filter(Files::isRegularFile)
            .map(CondorSetup::undoScript)
            .collect(Collectors.joining());
    return new SetupInstructions(
        script,
        List.of(
            script.isEmpty()
                ? "HTCondor's configuration has no lines of gpuacct's"
                : "stop the agent, pipe the output into sh, which takes gpuacct's lines out of the configuration, and run condor_reconfig"));
  }

  /** The site may have one of the same lines, so a block goes only where its comment stands. */
  static String undoScript(Path file) {
    List<String> lines = LineEdits.lines(file);
    List<String> own =
        Stream.of(RUNS, GUARDS, USAGE, CRON)
            .filter(
                block ->
                    block.lines().anyMatch(line -> line.startsWith("#") && lines.contains(line)))
            .flatMap(String::lines)
            .toList();
    return LineEdits.command(
        file, line -> own.contains(line) || line.contains("STARTD_CRON_GPUACCT_") ? "" : line);
  }

  @Override
  public List<String> faults(Site site) {
    Path slotsFile = UsageAds.slotsFile(site);
    boolean isWhole =
        ofStartd("STARTD_JOB_ATTRS").contains("NumShadowStarts")
            && isGuarded(CondorSetup::ofStartd)
            && (!site.writeBack()
                || (ofStartd("STARTD_CRON_JOBLIST").contains("GPUACCT")
                    && ofStartd("STARTD_CRON_GPUACCT_EXECUTABLE").equals(slotsFile + ".bash")));
    if (!isWhole) {
      return List.of(
          "the running startd lacks gpuacct's settings; add what `gpuacct setup htcondor` prints to its configuration, and run condor_reconfig");
    }
    if (!site.writeBack()) {
      return List.of();
    }
    return Files.exists(slotsFile)
        ? closedFolders(slotsFile)
        : List.of(slotsFile + " is missing; run `gpuacct setup htcondor` on this host");
  }

  private static String ofStartd(String name) {
    Programs.Result result =
        CondorCommands.SYSTEM.run(List.of("condor_config_val", "-startd", name));
    return (result.out() + result.err()).startsWith("Not defined")
        ? ""
        : result.outOrFail().strip();
  }

  private static boolean isGuarded(UnaryOperator<String> settings) {
    return settings.apply("PROTECTED_JOB_ATTRS").contains("ShadowBday");
  }

  private static List<String> closedFolders(Path slotsFile) {
    return Disk.closedAbove(slotsFile).stream()
        .map(folder -> "HTCondor must be able to read " + slotsFile + "; run chmod o+x " + folder)
        .toList();
  }

  private static void create(Path slotsFile, List<String> notes) {
    try {
      if (!Files.exists(slotsFile)) {
        Disk.replace(slotsFile, new byte[0], "rw-r--r--");
      }
      Disk.replace(Path.of(slotsFile + ".bash"), PUBLISHER.getBytes(UTF_8), "rwxr-xr-x");
      closedFolders(slotsFile).forEach(fault -> notes.add("warning: " + fault));
    } catch (IOException e) {
      throw new Failure(
          slotsFile + " cannot be made (" + Failure.reason(e) + "); run this as root", e);
    }
  }

  /** Empty where HTCondor is not installed or configured yet, as in a node's image. */
  private static String setting(String name) {
    try {
      return CondorCommands.SYSTEM.setting(name);
    } catch (Failure unconfigured) {
      return "";
    }
  }
}
