package org.gpuacct.schedulers;

import java.util.List;
import org.gpuacct.host.Log;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.protocol.format.StopOrder;

/** How a steward stops a job. Calls throw a {@link Failure} with the scheduler's own words. */
public interface JobControl {
  /** What the controller says at this moment of the jobs with this id, with their traits. */
  List<JobFacts> current(AttemptKey key);

  /** Writes a line into a running job's output, where the scheduler can. */
  default void tell(JobFacts job, String line) {}

  /**
   * Stops this one job at once, so that its GPUs come free, and then leaves the reason where its
   * owner will look. Where that fails, the job runs on as it was.
   */
  void stop(JobFacts job, StopOrder order);

  /** Once a job is stopped, no fault may make it seem that it was not. */
  static void afterwards(Runnable step) {
    try {
      step.run();
    } catch (Failure e) {
      Log.say("a job was stopped, and its record not completed: " + e.getMessage());
    }
  }
}
