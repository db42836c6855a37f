package org.gpuacct.schedulers.pbs;

import java.util.List;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.JobControl;

/** Stops PBS's jobs. That takes a manager's rights on its server. */
record PbsControl(String cluster, PbsCommands commands, Qstat qstat) implements JobControl {
  @Override
  public List<JobFacts> current(AttemptKey key) {
    return qstat.describe(List.of(key.rawId()), false).stream()
        .filter(QstatJob::isRunning)
        .flatMap(job -> job.runs(cluster, List.of()).stream())
        .toList();
  }

  /** A job that is deleted takes no comment afterwards, and keeps the one that it has. */
  @Override
  public void tell(JobFacts job, String line) {
    String id = job.attempt().key().rawId();
    commands.run("qmsg", List.of("-E", line, id));
    commands.run("qalter", List.of("-W", "comment=\"" + line + "\"", id));
  }

  @Override
  public void stop(JobFacts job, StopOrder order) {
    String id = job.attempt().key().rawId();

    switch (order.action()) {
      case HOLD -> hold(id, order.ownerMayRelease() ? "u" : "s");
      case REQUEUE -> rerun(id, () -> {});
      case CANCEL -> commands.run("qdel", List.of(id)).outOrFail();
      case NOTIFY -> {}
    }
    JobControl.afterwards(
        () -> commands.run("qalter", List.of("-W", "comment=\"" + order.comment() + "\"", id)));
  }

  /** A hold alone leaves a running job running. */
  private void hold(String id, String type) {
    commands.run("qhold", List.of("-h", type, id)).outOrFail();
    rerun(id, () -> commands.run("qrls", List.of("-h", type, id)));
  }

  /**
   * qrerun answers once the job's files are back on the server, and gives up waiting for that while
   * the rerun goes on. So only the job's own state tells whether it was refused.
   */
  private void rerun(String id, Runnable ifRefused) {
    List<String> before = undisturbedRuns(id);
    try {
      commands.run("qrerun", List.of(id)).outOrFail();
    } catch (Failure e) {
      if (undisturbedRuns(id).stream().anyMatch(before::contains)) {
        ifRefused.run();
        throw e;
      }
    }
  }

  private List<String> undisturbedRuns(String id) {
    return qstat.describe(List.of(id), false).stream()
        .flatMap(job -> job.undisturbedRun().stream())
        .toList();
  }
}
