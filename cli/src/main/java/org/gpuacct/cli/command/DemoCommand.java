package org.gpuacct.cli.command;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.app.demo.DemoCluster;
import org.gpuacct.cli.plot.Plots;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.JobView;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Daemon;
import org.gpuacct.host.Log;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.SignInLink;
import org.gpuacct.reports.output.Format;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description = "Show gpuacct on a simulated cluster. It needs no GPU, scheduler or root.",
    sortOptions = false,
    footer = "%nExample: gpuacct demo")
final class DemoCommand extends BaseCommand {
  private static final int JOBS_SHOWN = 5;

  @Option(
      names = "--stay",
      description = "Serve the pages until Ctrl-C, also when the output is not a terminal.")
  boolean stay;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() throws IOException, InterruptedException {
    stay |= out().isTerminal();
    Log.say("simulating a quarter on 60 GPUs; the agents, the server and the store are real");
    try (DemoCluster cluster = new DemoCluster(Clocks.SYSTEM)) {
      Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
      cluster.playThePast();
      cluster.startAgents();
      ServerApi server = new ServerApi(new LocalEndpoint(cluster.socket()));
      List<JobReport> jobs = server.jobs(Route.get("jobs"), QueryString.NONE);
      if (output.format == Format.TABLE) {
        show(server, jobs);
      } else {
        print(JobList.render(jobs, output.format, width()));
      }
      if (stay) {
        Log.say("the demo runs with GPUACCT_HOME=" + cluster.folder() + " until Ctrl-C");
        (output.format == Format.TABLE ? out() : context().err())
            .print(thingsToTry(server, cluster.folder()));
        Daemon.runUntilSignal(cluster::close);
      } else if (output.format == Format.TABLE) {
        print(
            """

   Next:
     %1$s demo --stay        keep this cluster running, with its web pages
     %1$s run -- COMMAND     measure one command on this machine's GPUs
     %1$s setup --help       account for a real cluster
   """
                .formatted(program()));
      }
    }
    return 0;
  }

  private void show(ServerApi server, List<JobReport> jobs) {
    JobReport newest = server.find(jobs.getFirst().job(), null, null).getFirst();
    print(
        "\n$ gpuacct jobs --limit "
            + JOBS_SHOWN
            + "\n"
            + JobList.render(jobs.subList(0, JOBS_SHOWN), Format.TABLE, width())
            + "\n$ gpuacct job "
            + newest.job()
            + " --plot\n"
            + JobView.render(newest, Format.TABLE, width())
            + Plots.draw(server.withSamples(newest), out()));
  }

  private static String thingsToTry(ServerApi server, Path home) {
    URI admins = link(server, QueryString.NONE);
    return """

        Three things to try, in another terminal or a browser. First run:
          export GPUACCT_HOME=%2$s

        1. As alice, a researcher: which tasks of my sweep wasted their GPU?
             %1$s sweep 2001
             %3$s
        2. As bob, a manager: how does physics do? In the browser, open Accounts.
             %1$s account physics --since 90d
             %4$s
        3. As the admin: who idles now? In the browser, open Cluster.
           The policy holds its first job within two minutes.
             %1$s policy; cat $GPUACCT_HOME/mail
             %5$s

        The commands run as the admin. Each link signs you in as that person, once
        and within 5 minutes. For another: %1$s web --as alice
        From another machine, first run: ssh -NL %6$d:127.0.0.1:%6$d HOST
        """
        .formatted(
            program(),
            home,
            link(server, QueryString.NONE.with("as", "alice").with("id", "2001")),
            link(server, QueryString.NONE.with("as", "bob")),
            admins,
            admins.getPort());
  }

  private static URI link(ServerApi server, QueryString query) {
    return URI.create(server.object(Route.post("sign-in-link"), query, SignInLink.class).url());
  }

  /** The launcher says how it was called, since a checkout is seldom on the PATH. */
  private static String program() {
    return System.getProperty("gpuacct.program", "gpuacct");
  }
}
