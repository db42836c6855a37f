package org.gpuacct.core.report;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A stretch of unassigned use. Its components, in snake case, are the JSON fields. */
public record UnassignedReport(
    String node,
    int index,
    String uuid,
    String user,
    @Nullable String job,
    String program,
    Instant start,
    Instant end,
    double seconds) {}
