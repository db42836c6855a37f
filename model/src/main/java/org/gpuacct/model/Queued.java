package org.gpuacct.model;

/**
 * From when an attempt waited for its start.
 *
 * @param isSubmit whether that is only its submit time, so that holds and dependencies count too
 */
public record Queued(long sinceMs, boolean isSubmit) {}
