package org.gpuacct.schedulers.slurm;

import java.util.List;
import org.gpuacct.model.Action;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.JobControl;

/** Stops Slurm's jobs, by their labels: a task's raw id may be that of its whole array. */
record SlurmControl(SlurmCommands commands, Comments comments) implements JobControl {
  @Override
  public List<JobFacts> current(AttemptKey key) {
    // Other states, such as a job that is already ending, are also read as running.
    return commands.squeue("R", "--jobs=" + key.rawId());
  }

  /** Here scontrol reads only the digits that a label starts with. */
  @Override
  public void tell(JobFacts job, String line) {
    commands.run("scontrol", "notify", job.attempt().key().rawId(), line);
  }

  @Override
  public void stop(JobFacts job, StopOrder order) {
    String id = job.attempt().label();
    if (!id.matches("\\d+(_\\d+)?")) {
      throw new Failure("Slurm cannot stop " + id + " alone");
    }

    switch (order.action()) {
      case HOLD -> commands.run("scontrol", "requeuehold", id).outOrFail();
      case REQUEUE -> commands.run("scontrol", "requeue", id).outOrFail();
      case CANCEL -> commands.run("scancel", id).outOrFail();
      case NOTIFY -> {}
    }
    JobControl.afterwards(
        () -> {
          // Until this, its owner could release it.
          if (order.action() == Action.HOLD && !order.ownerMayRelease()) {
            commands.run("scontrol", "hold", id).outOrFail();
          }
          comments.explain(id, order.comment());
          if (order.action() == Action.CANCEL) {
            comments.explainInAccounting(job.attempt(), order.comment());
          }
        });
  }
}
