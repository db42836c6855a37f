package org.gpuacct.model;

import org.jspecify.annotations.Nullable;

/**
 * A user's processes on a GPU that their job, or outside a job the user, does not hold. A node
 * sends it again, with a later end, for as long as it lasts.
 *
 * @param job the id of the job that the processes belong to
 */
public record UnassignedUse(
    String node,
    Gpu gpu,
    String user,
    @Nullable String job,
    String program,
    long startMs,
    long endMs) {}
