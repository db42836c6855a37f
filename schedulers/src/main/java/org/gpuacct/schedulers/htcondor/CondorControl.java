package org.gpuacct.schedulers.htcondor;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.JobControl;

/**
 * Stops HTCondor's jobs. The constraint names the run, so the schedd itself spares any later one.
 */
record CondorControl(CondorCommands commands, String pool) implements JobControl {
  @Override
  public List<JobFacts> current(AttemptKey key) {
    // The name is from the job's ad, which its owner can edit, so it must be one of the pool's.
    String name = schedd(key);
    if (!new Schedds(commands).names().contains(name)) {
      throw new Failure("the pool has no access point " + name);
    }
    return new Schedds(commands)
        .queue(name, running(key)).stream().flatMap(ad -> ad.latestRun(pool).stream()).toList();
  }

  @Override
  public void stop(JobFacts job, StopOrder order) {
    AttemptKey key = job.attempt().key();
    List<String> command =
        switch (order.action()) {
          case HOLD -> List.of("condor_hold", "-reason", order.comment());
          case REQUEUE -> List.of("condor_vacate_job");
          case CANCEL -> List.of("condor_rm", "-reason", order.comment());
          case NOTIFY -> throw new Failure("a notice is no order");
        };
    commands
        .run(
            Stream.concat(
                    command.stream(),
                    Stream.of(
                        "-name",
                        schedd(key),
                        "-constraint",
                        running(key) + " && JobCurrentStartDate == " + job.startMs() / 1000))
                .toList())
        .outOrFail();
  }

  private static String running(AttemptKey key) {
    String[] id = JobIds.jobId(key).split("\\.", 2);
    if (id.length < 2) {
      throw new Failure("the run of " + key.rawId() + " cannot be told");
    }
    return "ClusterId == " + id[0] + " && ProcId == " + id[1] + " && JobStatus == 2";
  }

  private static String schedd(AttemptKey key) {
    return key.rawId().substring(key.rawId().lastIndexOf('#') + 1);
  }
}
