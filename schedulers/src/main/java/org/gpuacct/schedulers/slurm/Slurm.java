package org.gpuacct.schedulers.slurm;

import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpuacct.host.Programs;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.SchedulerKind;

/** Slurm, asked through its own commands. */
public final class Slurm {

  public static final SchedulerKind KIND =
      new SchedulerKind(
          "slurm",
          Slurm::isPresent,
          _ -> new SlurmNode(SlurmCommands.SYSTEM),
          site -> new SlurmController(SlurmCommands.SYSTEM, site),
          new SlurmSetup(),
          new SlurmTrial(),
          Slurm::currentJob,
          file -> Sacct.read(file),
          /* choosesGpus= */ true,
          new SchedulerSyntax(
              "--gpus={n}, or --gres=gpu:{n} on one node",
              "--cpus-per-gpu={each}",
              "",
              "scontrol release {job}",
              "scancel {job}",
              List.of(),
              "--nodes={nodes} <--gres=gpu:{n}>[ --cpus-per-gpu={each}][ --mem={gib}G][ --time={time}]"));

  static final Pattern RAW_ID = Pattern.compile("\\d{1,18}");

  private Slurm() {}

  /** A configless node has no slurm.conf until its slurmd has reached the controller. */
  private static boolean isPresent() {
    return Programs.find("squeue").isPresent()
        && (SlurmConf.find().isPresent() || Files.exists(HookPlace.BESIDE_TRUE.file()));
  }

  /** A bare id would mean the whole array or heterogeneous job that has it too. */
  private static Optional<String> currentJob(Map<String, String> environment) {
    String array = environment.get("SLURM_ARRAY_JOB_ID");
    String task = environment.get("SLURM_ARRAY_TASK_ID");
    return Optional.ofNullable(
        array != null && task != null ? array + "_" + task : environment.get("SLURM_JOB_ID"));
  }
}
