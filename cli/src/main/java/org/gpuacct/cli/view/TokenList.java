package org.gpuacct.cli.view;

import java.time.Instant;
import java.util.List;
import org.gpuacct.core.report.PersonalToken;
import org.gpuacct.core.report.Table;
import org.gpuacct.core.report.TokenReport;
import org.gpuacct.core.report.Units;

/** Tokens, a line each. */
public final class TokenList {
  private TokenList() {}

  public static String render(List<TokenReport> tokens, Format format) {
    return switch (format) {
      case TABLE ->
          new Table<TokenReport>()
              .text("NAME", token -> Units.text(token.name()))
              .text("ROLE", token -> Units.text(token.role()))
              .text("CLUSTER", token -> Units.text(token.cluster()))
              .text("NODES", token -> Units.text(token.nodes()))
              .text("STATE", token -> Units.text(token.state()))
              .text("CREATED", token -> Units.minute(token.created()))
              .text("LAST USED", token -> Units.minute(token.lastUsed()))
              .text("ENDS", token -> Units.minute(token.ends()))
              .fit(tokens, Terminal.OUT.lineLimit(), List.of("CREATED"))
              .render(tokens);
      case JSON -> Json.write(tokens);
      case CSV ->
          Json.csv(new TokenReport("", "", "", null, "", Instant.EPOCH, null, null), tokens);
    };
  }

  public static String personal(List<PersonalToken> tokens, Format format) {
    return switch (format) {
      case TABLE ->
          new Table<PersonalToken>()
              .text("NAME", token -> Units.text(token.name()))
              .text("USER", token -> Units.text(token.user()))
              .text("CREATED", token -> Units.minute(token.created()))
              .text("LAST USED", token -> Units.minute(token.lastUsed()))
              .text("ENDS", token -> Units.minute(token.ends()))
              .render(tokens);
      case JSON -> Json.write(tokens);
      case CSV -> Json.csv(new PersonalToken("", "", Instant.EPOCH, null, Instant.EPOCH), tokens);
    };
  }
}
