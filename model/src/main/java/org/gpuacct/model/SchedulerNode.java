package org.gpuacct.model;

/**
 * A node with GPUs, as its scheduler has it.
 *
 * @param state in the scheduler's own words
 * @param takesJobs false while it is drained, down or powered off
 * @param request the words that ask for {n} GPUs of its kind; empty if the scheduler has none
 */
public record SchedulerNode(
    String name, String state, boolean takesJobs, int gpuCount, String request) {
  public SchedulerNode(String name, String state, boolean takesJobs, int gpuCount) {
    this(name, state, takesJobs, gpuCount, "");
  }
}
