package org.gpuacct.cli.command;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.gpuacct.app.CurrentJobFetcher;
import org.gpuacct.cli.screen.JobPage;
import org.gpuacct.cli.screen.Screen;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.JobView;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.SweepReport;
import org.gpuacct.reports.output.Format;
import org.gpuacct.schedulers.registry.Schedulers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "job",
    description = "Show what one job did with each of its GPUs.",
    sortOptions = false,
    footer = "%nExample: gpuacct job 1234_7 --plot")
final class JobCommand extends BaseCommand {
  private static final int MAX_ID_LENGTH = 200;
  private static final long WATCH_EVERY_MS = 5_000;

  @Parameters(
      paramLabel = "ID",
      arity = "0..1",
      description =
          "The job's id; inside a job, that job's by default. An array's id lists its tasks.")
  @Nullable String id;

  @Option(
      names = "--attempt",
      paramLabel = "N",
      description = "The Nth run of a job that was requeued (default: the latest).")
  @Nullable Integer attempt;

  @Option(
      names = "--watch",
      description =
          "Keep the report up to date: in place in a terminal, and elsewhere by printing it again until the job ends.")
  boolean watch;

  @Mixin ViewOptions view = new ViewOptions();
  @Mixin ClusterOption cluster = new ClusterOption();

  @Override
  int call() throws IOException, InterruptedException {
    String job =
        Optional.ofNullable(id)
            .or(() -> Schedulers.currentJob(context().environment()))
            .map(String::strip)
            .orElseThrow(
                () ->
                    new UsageError(
                        "outside a job, an ID is needed, and `gpuacct jobs` lists them"));
    if (job.isEmpty() || job.length() > MAX_ID_LENGTH) {
      throw new UsageError("an ID has 1 to " + MAX_ID_LENGTH + " characters");
    }
    if (attempt != null && attempt < 1) {
      throw new UsageError("--attempt counts from 1");
    }
    if (watch && view.save) {
      throw new UsageError("give either --watch or --save");
    }
    ServerApi server = server();
    Supplier<List<JobReport>> finder = () -> server.find(job, attempt, cluster.name);
    if (watch && view.output.format == Format.TABLE && out().isInteractive()) {
      Screen.show(out(), new JobPage(server, finder, view.plot, null));
      watch = false;
    }
    // An array's task has a second id.
    boolean isOwn =
        Schedulers.currentJob(context().environment())
            .filter(
                own ->
                    own.equals(job)
                        || finder.get().stream().map(JobReport::job).toList().equals(List.of(own)))
            .isPresent();
    for (List<JobReport> found =
            isOwn
                ? new CurrentJobFetcher(finder, Clocks.SYSTEM).fetch(context().home().agentFolder())
                : finder.get();
        ;
        found = finder.get()) {
      show(server, job, found);
      if (!watch || out().isClosed() || found.stream().allMatch(part -> part.end() != null)) {
        return 0;
      }
      Thread.sleep(WATCH_EVERY_MS);
      print(view.output.format == Format.TABLE ? "\n" : "");
    }
  }

  private void show(ServerApi server, String job, List<JobReport> found) {
    if (found.size() == 1) {
      view.show(server.withSamples(found.getFirst()), out(), context().err());
    } else if (view.plot || view.save) {
      throw new Failure(
          job
              + " has "
              + found.size()
              + " parts; name one of them, such as "
              + found.getFirst().job()
              + ", or give the id to `gpuacct sweep`, to plot or save it");
    } else {
      print(JobList.render(found, view.output.format, width()));
      if (view.output.format == Format.TABLE) {
        SweepReport sweep =
            server.object(
                Route.get("sweep"),
                cluster.parameters().with("id", job).with("limit", 0),
                SweepReport.class);
        print(
            "\n"
                + Units.wrapped(
                    "",
                    "Total of "
                        + sweep.summary()
                        + " `gpuacct sweep "
                        + Units.shellWord(job)
                        + "` tells more.",
                    JobView.textWidth(width())));
      }
    }
  }
}
