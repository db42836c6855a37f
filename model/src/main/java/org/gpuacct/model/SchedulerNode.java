package org.gpuacct.model;

import java.util.List;

/**
 * A node with GPUs, as its scheduler has it.
 *
 * @param state in the scheduler's own words
 * @param takesJobs false while it is drained, down or powered off
 * @param request the words that ask for {n} GPUs of its kind; empty if the scheduler has none
 * @param isAsleep whether the scheduler has powered it off, and would wake it for a job
 * @param partitions or queues; empty where the scheduler ties it to none
 */
public record SchedulerNode(
    String name,
    String state,
    boolean takesJobs,
    int gpuCount,
    String request,
    boolean isAsleep,
    List<String> partitions) {
  public SchedulerNode(String name, String state, boolean takesJobs, int gpuCount) {
    this(name, state, takesJobs, gpuCount, "", false, List.of());
  }

  public SchedulerNode in(List<String> names) {
    return new SchedulerNode(name, state, takesJobs, gpuCount, request, isAsleep, names);
  }
}
