package org.gpuacct.cli.command;

import java.net.URI;
import java.util.concurrent.Callable;
import org.gpuacct.cli.api.ServerApi;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.host.Log;
import org.gpuacct.core.report.SignInLink;
import org.gpuacct.core.report.Units;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "web",
    description =
        "Print a link that signs me in to the web pages. It works once, within five minutes.",
    sortOptions = false,
    footer = "%nExample: gpuacct web 1234")
final class WebCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "ID",
      description = "Open this job's page, and not the list of my jobs.")
  @Nullable String job;

  @Mixin ClusterOption cluster = new ClusterOption();

  @Override
  public Integer call() {
    SignInLink link =
        ServerApi.connect()
            .object(Route.LINK, cluster.parameters().with("id", job), SignInLink.class);
    Terminal.OUT.print(Units.text(link.url()) + "\n");
    explain(link);
    return 0;
  }

  static void explain(SignInLink link) {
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
