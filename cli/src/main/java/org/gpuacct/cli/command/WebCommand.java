package org.gpuacct.cli.command;

import java.net.URI;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.reports.SignInLink;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "web",
    description =
        "Print a link that signs me in to the web pages. It works once, within five minutes.",
    sortOptions = false,
    footer = "%nExample: gpuacct web 1234")
final class WebCommand extends BaseCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "ID",
      description = "Open this job's page, and not the list of my jobs.")
  @Nullable String job;

  @Option(
      names = "--as",
      paramLabel = "USER",
      description = "For admins: see the pages as this user does.")
  @Nullable String user;

  @Mixin ClusterOption cluster = new ClusterOption();

  @Override
  int call() {
    if (user != null && user.isBlank()) {
      throw new Failure("--as needs a user's name");
    }
    SignInLink link =
        server()
            .object(
                Route.post("sign-in-link"),
                cluster.parameters().with("id", job).with("as", user),
                SignInLink.class);
    print(Units.text(link.url()) + "\n");
    explain(link);
    if (user != null
        && server()
            .jobs(Route.get("jobs"), QueryString.NONE.with("user", user).with("limit", 1))
            .isEmpty()) {
      Log.say("no job of " + user + " is on record; check the name's spelling");
    }
    return 0;
  }

  private static void explain(SignInLink link) {
    Log.say(
        "whoever opens this link first, within "
            + Units.span(link.validSeconds())
            + ", is signed in as "
            + link.user());
    URI url = URI.create(link.url());
    if (url.getHost() != null && ServerAddress.isLoopback(url.getHost()) && url.getPort() > 0) {
      Log.say(
          "for a browser on another machine, first run there: ssh -NL %1$d:%2$s:%1$d SERVER"
              .formatted(url.getPort(), url.getHost()));
    } else if (link.ownCertificate()) {
      Log.say(
          "your browser will warn of the server's own certificate, until the admin sets server.certificate");
    }
  }
}
