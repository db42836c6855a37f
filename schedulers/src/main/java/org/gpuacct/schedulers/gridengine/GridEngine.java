package org.gpuacct.schedulers.gridengine;

import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.SchedulerKind;

/** Grid Engine, which only counts GPUs. gpuacct's prolog hands them out, as leases. */
public final class GridEngine {

  public static final SchedulerKind KIND =
      new SchedulerKind(
          "gridengine",
          () ->
              Files.exists(Cell.find().common("act_qmaster")) && Cell.find().programs().isPresent(),
          GridEngineNode::new,
          _ -> new GridEngineController(Cell.find()),
          new GridEngineSetup(),
          new GridEngineTrial(),
          GridEngine::currentJob,
          file -> AccountingHistory.read(file),
          /* choosesGpus= */ false,
          new SchedulerSyntax(
              "-l gpu={n}",
              "-pe smp {n}, or your site's parallel environment",
              "",
              "qrls -h us {job}",
              "qdel {job}",
              List.of(),
              "-l gpu={n}[ -l h_rt={time}]"));

  private GridEngine() {}

  /** Outside an array, the task is missing, 0 or {@code undefined}. */
  static String id(String job, String task) {
    return KeyValues.count(task) > 0 ? job + "." + task : job;
  }

  /** An id without its task. */
  static String jobNumber(String id) {
    return id.split("\\.", 2)[0];
  }

  /** Grid Engine counts no runs and renews the submit time, so only their times tell runs apart. */
  static Attempt attempt(
      String cluster, String id, String user, String project, String queue, int gpus) {
    return new Attempt(
        new AttemptKey(cluster, id, null, null),
        id,
        id.contains(".") ? jobNumber(id) : null,
        user,
        project.isEmpty() || project.equals("NONE") ? null : project,
        queue.isEmpty() ? null : queue,
        gpus,
        0);
  }

  private static Optional<String> currentJob(Map<String, String> environment) {
    return Optional.ofNullable(environment.get("JOB_ID"))
        .filter(_ -> environment.containsKey("SGE_JOB_SPOOL_DIR"))
        .map(job -> id(job, environment.getOrDefault("SGE_TASK_ID", "")));
  }
}
