package org.gpuacct.model;

/**
 * A node with GPUs, as its scheduler has it.
 *
 * @param state in the scheduler's own words
 * @param takesJobs false while it is drained, down or powered off
 */
public record SchedulerNode(String name, String state, boolean takesJobs, int gpuCount) {}
