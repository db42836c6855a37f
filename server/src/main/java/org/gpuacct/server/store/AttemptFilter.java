package org.gpuacct.server.store;

import java.util.List;
import org.gpuacct.core.JobState;
import org.jspecify.annotations.Nullable;

/**
 * Which attempts to list. Null lets all through.
 *
 * @param owner the only user whose attempts the caller may see
 * @param user the user that was asked for
 * @param sinceMs with {@code untilMs}, a period in which the attempt ran at some time
 * @param states empty for all
 */
public record AttemptFilter(
    @Nullable String owner,
    @Nullable String user,
    @Nullable Long sinceMs,
    @Nullable Long untilMs,
    List<JobState> states,
    int limit) {}
