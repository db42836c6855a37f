package org.gpuacct.cli.command;

import java.time.Duration;
import java.time.Instant;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.host.Terminal;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.reports.PersonalToken;
import org.gpuacct.reports.TokenReport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "token",
    description =
        "Manage my personal tokens for the API or, as an admin on the server's host, those by which other hosts join.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      TokenCommand.Create.class,
      TokenCommand.Listing.class,
      TokenCommand.Rotate.class,
      TokenCommand.Revoke.class,
      TokenCommand.Pin.class
    },
    footer =
        "%nExamples:%n  gpuacct token create notebook --personal%n  gpuacct token create gpu-image --cluster north > token")
final class TokenCommand extends BaseCommand {
  @Override
  int call() {
    throw new UsageError("one of create, list, rotate, revoke and pin is needed");
  }

  private static void printToken(Terminal out, String token) {
    out.closeToOthers();
    out.print(token);
    String url = Token.find(token).orElseThrow().server().url();
    Log.say(
        "this token is shown only once; put it into /etc/gpuacct/token on its hosts, closed to other users, and start the agent there, or with a steward's token the steward");
    Log.say(
        url.startsWith("http:")
            ? "it leads to "
                + url
                + ", which no other host can reach; set server.listen to \"0.0.0.0:9480\", restart the server and rotate the token"
            : "it leads to "
                + url
                + "; if the hosts know the server by another name, set server.url, restart the server and rotate the token");
  }

  @Command(
      name = "create",
      description = "Make a token, and print it.",
      sortOptions = false,
      footer = "%nExample: gpuacct token create login --role login --cluster north > token")
  static final class Create extends BaseCommand {
    @Parameters(paramLabel = "NAME", description = "A name by which to list, rotate and revoke it.")
    String name = "";

    @Option(
        names = "--role",
        paramLabel = "ROLE",
        converter = RoleName.class,
        description =
            "node (the default) sends samples; steward also speaks for the scheduler; login only vouches for its host's users.")
    Token.@Nullable Role role;

    @Option(
        names = "--cluster",
        paramLabel = "NAME",
        description =
            "The scheduler's name for the cluster (default: the only one that the server knows).")
    @Nullable String cluster;

    @Option(
        names = "--nodes",
        paramLabel = "NAMES",
        description =
            "The nodes that it may speak for, such as gpu01,gpu02 or 'gpu*' (default: any of the cluster).")
    @Nullable String nodes;

    @Option(
        names = "--personal",
        description = "For a program of mine, and not for a host. It reads what I may.")
    boolean personal;

    @Option(
        names = "--until",
        paramLabel = "TIME",
        converter = FutureTimeConverter.class,
        description =
            "When a personal token lapses: 2030-03-01, or a span from now of up to 10y (default: 90d).")
    @Nullable Instant until;

    @Override
    int call() {
      if (personal) {
        createPersonal();
        return 0;
      }
      if (until != null) {
        throw new UsageError("--until goes with --personal");
      }
      printToken(
          out(),
          server()
              .line(
                  Route.post("tokens/create"),
                  QueryString.NONE
                      .with("name", name)
                      .with("role", role)
                      .with("cluster", cluster)
                      .with("nodes", nodes)));
      return 0;
    }

    private void createPersonal() {
      if (role != null || cluster != null || nodes != null) {
        throw new UsageError(
            "--role, --cluster and --nodes are for hosts' tokens, and do not go with --personal");
      }
      long lifeMs =
          until == null
              ? Duration.ofDays(90).toMillis()
              : until.toEpochMilli() - Clocks.SYSTEM.wallMs();
      if (lifeMs > Duration.ofDays(3_660).toMillis()) {
        throw new UsageError("--until must lie at most 10y ahead");
      }
      String token =
          server()
              .line(
                  Route.post("personal-tokens/create"),
                  QueryString.NONE.with("name", name).with("until_ms", until));
      out().closeToOthers();
      print(token);
      Log.say(
          "this token is shown only once, and lasts "
              + Units.span(lifeMs / 1e3)
              + "; send it as `Authorization: Bearer TOKEN`");
    }
  }

  @Command(
      name = "list",
      description = "List the tokens, without their secrets.",
      footer = "%nExample: gpuacct token list --personal")
  static final class Listing extends BaseCommand {
    @Option(names = "--personal", description = "My personal tokens; for an admin, everyone's.")
    boolean personal;

    @Mixin FormatOption output = new FormatOption();

    @Override
    int call() {
      if (personal) {
        printList(
            output.format,
            PersonalToken.class,
            server().list(Route.get("personal-tokens"), QueryString.NONE, PersonalToken[].class),
            PersonalToken.table(),
            "");
      } else {
        printList(
            output.format,
            TokenReport.class,
            server().list(Route.get("tokens"), QueryString.NONE, TokenReport[].class),
            TokenReport.table(),
            "");
      }
      return 0;
    }
  }

  @Command(
      name = "rotate",
      description =
          "Print a new token for the same hosts. Agents take it up when their file changes.",
      footer = "%nExample: gpuacct token rotate gpu-image --grace 1d > token")
  static final class Rotate extends BaseCommand {
    @Parameters(paramLabel = "NAME", description = "The token's name.")
    String name = "";

    @Option(
        names = "--grace",
        paramLabel = "SPAN",
        converter = DurationConverter.class,
        description = "How long the old one still works (default: 7d; up to 1y).")
    Duration grace = Duration.ofDays(7);

    @Override
    int call() {
      if (grace.toDays() > 365) {
        throw new UsageError("--grace may be a year at most");
      }
      printToken(
          out(),
          server()
              .line(
                  Route.post("tokens/rotate"),
                  QueryString.NONE.with("name", name).with("grace_ms", grace.toMillis())));
      Log.say(
          grace.isZero()
              ? "the old one has ended"
              : "the old one works for another " + Units.span(grace.toMillis() / 1e3));
      return 0;
    }
  }

  @Command(
      name = "revoke",
      description = "End a token at once, and those that it replaced.",
      footer = "%nExample: gpuacct token revoke notebook --personal")
  static final class Revoke extends BaseCommand {
    @Parameters(paramLabel = "NAME", description = "The token's name.")
    String name = "";

    @Option(names = "--personal", description = "Revoke a personal token, not a host's.")
    boolean personal;

    @Option(
        names = "--user",
        paramLabel = "NAME",
        description = "For admins: whose personal token it is.")
    @Nullable String user;

    @Override
    int call() {
      if (personal || user != null) {
        server()
            .line(
                Route.post("personal-tokens/revoke"),
                QueryString.NONE.with("name", name).with("user", user));
        Log.say("revoked " + name);
        return 0;
      }
      server().line(Route.post("tokens/revoke"), QueryString.NONE.with("name", name));
      Log.say("revoked " + name + "; its nodes keep their samples until they get another");
      return 0;
    }
  }

  @Command(
      name = "pin",
      description =
          "Print the gpuacct.toml by which a login node with MUNGE finds the server. It holds no secret.",
      footer = "%nExample: gpuacct token pin > gpuacct.toml")
  static final class Pin extends BaseCommand {
    @Override
    int call() {
      ServerAddress address =
          server().object(Route.get("endpoint"), QueryString.NONE, ServerAddress.class);
      print(
          "[server]\nurl = \""
              + address.url()
              + "\"\n"
              + (address.pin() == null ? "" : "pin = \"" + address.pin() + "\"\n"));
      return 0;
    }
  }

  static final class RoleName extends EnumConverter<Token.Role> {
    RoleName() {
      super(Token.Role.class);
    }
  }
}
