package org.gpuacct.core.report;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What the server knows of a user's token, which is not its secret. */
public record PersonalToken(
    String name, String user, Instant created, @Nullable Instant lastUsed, Instant ends) {}
