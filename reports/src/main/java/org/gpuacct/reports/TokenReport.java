package org.gpuacct.reports;

import java.time.Instant;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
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
    @Nullable Instant ends) {
  public static Table<TokenReport> table() {
    return new Table<TokenReport>()
        .text("NAME", TokenReport::name)
        .text("ROLE", TokenReport::role)
        .text("CLUSTER", TokenReport::cluster)
        .text("NODES", TokenReport::nodes)
        .text("STATE", TokenReport::state)
        .text("CREATED", token -> Units.minute(token.created))
        .text("LAST USED", token -> Units.minute(token.lastUsed))
        .text("ENDS", token -> Units.minute(token.ends))
        .expendable("CREATED");
  }
}
