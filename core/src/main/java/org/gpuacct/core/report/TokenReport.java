package org.gpuacct.core.report;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the server knows of a token, which is not its secret.
 *
 * @param nodes the names that it may speak for, with * for any text
 * @param state active, retiring (replaced, and good until it ends), expired or revoked
 */
public record TokenReport(
    String name,
    String role,
    String cluster,
    @Nullable String nodes,
    String state,
    Instant created,
    @Nullable Instant lastUsed,
    @Nullable Instant ends) {}
