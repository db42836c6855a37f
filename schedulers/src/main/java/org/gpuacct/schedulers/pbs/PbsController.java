package org.gpuacct.schedulers.pbs;

import java.util.List;
import java.util.Optional;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.JobControl;

/** Asks the PBS server. */
record PbsController(PbsCommands commands, String cluster, Qstat qstat) implements Controller {
  PbsController(PbsCommands commands, String cluster) {
    this(commands, cluster, new Qstat(commands, cluster));
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return Pbsnodes.withGpus(commands);
  }

  @Override
  public SchedulerSyntax phrases() {
    return Pbs.KIND.phrases();
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(new PbsControl(cluster, commands, qstat));
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    return new Findings(qstat.survey(sinceMs, wanted), null);
  }
}
