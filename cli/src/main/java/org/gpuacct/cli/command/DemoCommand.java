package org.gpuacct.cli.command;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.gpuacct.app.demo.DemoCluster;
import org.gpuacct.cli.plot.Plots;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.JobView;
import org.gpuacct.cli.view.PeriodView;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Daemon;
import org.gpuacct.host.Log;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Ranking;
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
  private static final int JOBS_SHOWN = 12;
  private static final long PATIENCE_MS = 30_000;

  @Option(
      names = "--stay",
      description = "Serve the pages until Ctrl-C, also when the output is not a terminal.")
  boolean stay;

  @Mixin FormatOption output = new FormatOption();

  @Override
  int call() throws IOException, InterruptedException {
    stay |= out().isTerminal();
    Log.say(
        "simulating a week on two nodes of 8 GPUs; the agents, the server and the store are real");
    try (DemoCluster cluster = new DemoCluster()) {
      Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
      cluster.play();
      ServerApi server = new ServerApi(new LocalEndpoint(cluster.socket()));
      List<JobReport> jobs = awaitNames(server);
      if (output.format == Format.TABLE) {
        show(server, jobs, cluster.folder());
      } else {
        print(JobList.render(jobs, output.format, width()));
      }
      if (stay) {
        Log.say("the demo runs with GPUACCT_HOME=" + cluster.folder() + " until Ctrl-C");
        SignInLink link =
            server.object(Route.post("sign-in-link"), QueryString.NONE, SignInLink.class);
        WebCommand.explain(link);
        (output.format == Format.TABLE ? out() : context().err())
            .print("\nThe demo's pages: " + link.url() + "\n");
        Daemon.runUntilSignal(cluster::close);
      }
    }
    return 0;
  }

  private static List<JobReport> awaitNames(ServerApi server) throws InterruptedException {
    for (long deadlineMs = Clocks.SYSTEM.monotonicMs() + PATIENCE_MS;
        Clocks.SYSTEM.monotonicMs() < deadlineMs;
        Thread.sleep(50)) {
      List<JobReport> jobs = server.jobs(Route.get("jobs"), QueryString.NONE);
      if (jobs.stream().allMatch(job -> job.name() != null)) {
        return jobs;
      }
    }
    throw new Failure("the demo's steward did not report; the messages above say why");
  }

  private void show(ServerApi server, List<JobReport> jobs, Path home) {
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
            + Plots.draw(server.withSamples(newest), out())
            + "\n$ gpuacct waste\n"
            + new PeriodView(Format.TABLE, width())
                .waste(server.object(Route.get("waste"), QueryString.NONE, Ranking.class)));
    // The launcher says how it was called, since a checkout is seldom on the PATH.
    String program = System.getProperty("gpuacct.program", "gpuacct");
    print(
        stay
            ? "\nNext, in another terminal:\n  export GPUACCT_HOME=%2$s\n  %1$s top\n  %1$s account physics\n  %1$s job %3$s --plot\n  %1$s sweep 2001\n  %1$s fit 2001\n  %1$s web\n"
                .formatted(program, home, jobs.get(1).job())
            : """

          Next:
            %1$s demo --stay        keep this cluster running, with its web pages
            %1$s run -- COMMAND     measure one command on this machine's GPUs
            %1$s report LOG --plot  read a log of nvidia-smi
            %1$s setup --help       account for a real cluster
          """
                .formatted(program));
  }
}
