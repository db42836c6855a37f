package org.gpuacct.schedulers;

import java.util.List;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.format.Order;

/** How a steward stops a job. Calls throw a {@link Failure} with the scheduler's own words. */
public interface JobControl {
  /** What the controller says at this moment of the jobs with this id, with their traits. */
  List<JobFacts> current(AttemptKey key);

  /**
   * Stops this one job, so that its GPUs come free, and leaves the reason where its owner will
   * look. Where that fails, the job runs on as it was.
   */
  void stop(JobFacts job, Order order);
}
