package org.gpuacct.schedulers.gridengine;

import java.util.List;
import java.util.function.Function;
import org.gpuacct.host.Programs;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.JobControl;

/** Stops Grid Engine's jobs. That takes a manager's rights. */
record GridEngineControl(Cell cell, Function<String, List<JobFacts>> running)
    implements JobControl {
  @Override
  public List<JobFacts> current(AttemptKey key) {
    return running.apply(key.rawId());
  }

  @Override
  public void stop(JobFacts job, StopOrder order) {
    String id = job.attempt().label();

    switch (order.action()) {
      case HOLD -> hold(id, order.ownerMayRelease() ? "u" : "s");
      case REQUEUE -> reschedule(id);
      case CANCEL -> cell.run("qdel", id).outOrFail();
      case NOTIFY -> {}
    }
    JobControl.afterwards(
        () ->
            cell.run(
                "qalter",
                "-ac",
                OrphanedRuns.mark(id) + "=" + order.reason(),
                GridEngine.jobNumber(id)));
  }

  /** A hold alone leaves a running job running. */
  private void hold(String id, String type) {
    cell.run("qhold", "-h", type, id).outOrFail();
    try {
      reschedule(id);
    } catch (Failure e) {
      cell.run("qrls", "-h", type, id);
      throw e;
    }
  }

  /** Without -f, qmod refuses a job that may not be rerun, and exits with 0 all the same. */
  private void reschedule(String id) {
    Programs.Result result = cell.run("qmod", "-rj", id);
    String answer = (result.outOrFail() + result.err()).strip();
    if (!answer.contains("Pushed rescheduling")) {
      throw new Failure("qmod did not reschedule it: " + answer);
    }
  }
}
