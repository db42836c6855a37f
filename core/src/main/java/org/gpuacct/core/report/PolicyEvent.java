package org.gpuacct.core.report;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A line of the policy's audit log.
 *
 * @param enforced false for what a rule would have done
 * @param by the user who caused it, if one did
 */
public record PolicyEvent(
    Instant time,
    @Nullable String cluster,
    @Nullable String job,
    @Nullable Integer attempt,
    @Nullable String user,
    @Nullable String rule,
    String event,
    @Nullable String action,
    boolean enforced,
    @Nullable String by,
    String text) {}
