package org.gpuacct.schedulers.pbs;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.SchedulerKind;

/** PBS Professional and OpenPBS. */
public final class Pbs {

  public static final SchedulerKind KIND =
      new SchedulerKind(
          "pbs",
          () -> PbsConf.get("PBS_SERVER").isPresent(),
          PbsNode::new,
          _ -> new PbsController(PbsCommands.SYSTEM, cluster()),
          new PbsSetup(),
          new PbsTrial(),
          environment -> Optional.ofNullable(environment.get("PBS_JOBID")),
          file -> AccountingLog.read(file),
          /* choosesGpus= */ true,
          new SchedulerSyntax(
              "-l select=1:ngpus={n}",
              "ncpus={n} in -l select",
              "",
              "qrls -h us {job}",
              "qdel {job}",
              List.of(),
              "-l select={nodes}:ngpus={n}[:ncpus={cores}][:mem={gib}gb][ -l walltime={time}]"));

  static final Pattern JOB_ID = Pattern.compile("(\\d{1,18})(\\[\\d{1,9}\\])?(\\.[\\w.:-]+)?");

  private Pbs() {}

  static String cluster() {
    return PbsConf.get("PBS_SERVER")
        .orElseThrow(
            () -> new Failure("no pbs.conf names a PBS_SERVER; set PBS_CONF_FILE to yours"))
        .split("[.:]", 2)[0];
  }

  /** An attempt with the facts that its id holds, or empty for an array as a whole. */
  static Optional<Attempt> attempt(
      AttemptKey key, String user, String account, String queue, int gpus, int nodes) {
    Matcher id = JOB_ID.matcher(key.rawId());
    if (!id.matches()) {
      return Optional.empty();
    }
    String array =
        id.group(2) == null ? null : id.group(1) + "[]" + requireNonNullElse(id.group(3), "");
    return Optional.of(
        new Attempt(
            key,
            key.rawId(),
            array,
            user,
            account.isEmpty() ? null : account,
            queue.isEmpty() ? null : queue,
            gpus,
            nodes));
  }
}
