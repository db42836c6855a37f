package org.gpuacct.schedulers.htcondor;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.JobControl;

/** Asks the pool's collector and its access points. */
final class CondorController implements Controller {
  private final CondorCommands commands;
  private final String pool;

  /** Those that have been in the pool since the steward started. */
  private final Set<String> machines = new HashSet<>();

  CondorController(CondorCommands commands) {
    this.commands = commands;
    pool = commands.pool();
  }

  @Override
  public String cluster() {
    return pool;
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    return Machines.withGpus(commands);
  }

  @Override
  public SchedulerSyntax phrases() {
    return HtCondor.KIND.phrases();
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(new CondorControl(commands, pool));
  }

  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    Machines.withGpus(commands).forEach(machine -> machines.add(machine.name()));
    return new Schedds(commands)
        .survey(pool, sinceMs, wanted, job -> job.nodes().stream().anyMatch(machines::contains));
  }
}
