package org.gpuacct.core;

import org.jspecify.annotations.Nullable;

/** What the scheduler's controller says of an attempt that has started. */
public record JobFacts(
    Attempt attempt, String name, JobState state, long startMs, @Nullable Long endMs) {}
