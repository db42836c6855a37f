package org.gpuacct.reports;

import java.time.Instant;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** What the server knows of a user's token, which is not its secret. */
public record PersonalToken(
    String name, String user, Instant created, @Nullable Instant lastUsed, Instant ends) {
  public static Table<PersonalToken> table() {
    return new Table<PersonalToken>()
        .text("NAME", PersonalToken::name)
        .text("USER", PersonalToken::user)
        .text("CREATED", token -> Units.minute(token.created))
        .text("LAST USED", token -> Units.minute(token.lastUsed))
        .text("ENDS", token -> Units.minute(token.ends));
  }
}
