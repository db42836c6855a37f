package org.gpuacct.cli.command;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.gpuacct.cli.config.Config;
import org.gpuacct.cli.view.JobList;
import org.gpuacct.cli.view.Terminal;
import org.gpuacct.core.Failure;
import org.gpuacct.core.report.JobReport;
import org.gpuacct.schedulers.Schedulers;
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
final class JobCommand implements Callable<Integer> {
  private static final int MAX_ID_LENGTH = 200;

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

  @Mixin ViewOptions view = new ViewOptions();

  @Override
  public Integer call() {
    String job =
        Optional.ofNullable(id)
            .or(() -> Schedulers.currentJob(System.getenv()))
            .map(String::strip)
            .orElseThrow(
                () ->
                    new WrongCall("outside a job, an ID is needed, and `gpuacct jobs` lists them"));
    if (job.isEmpty() || job.length() > MAX_ID_LENGTH) {
      throw new WrongCall("an ID has 1 to " + MAX_ID_LENGTH + " characters");
    }
    if (attempt != null && attempt < 1) {
      throw new WrongCall("--attempt counts from 1");
    }
    ServerApi server = new ServerApi(Config.load().socket());
    List<JobReport> found = server.find(job, attempt);
    if (found.size() == 1) {
      view.show(server.withSamples(found.getFirst()), Terminal.OUT);
    } else if (view.plot || view.save) {
      throw new Failure(
          job
              + " has "
              + found.size()
              + " parts; name one of them, such as "
              + found.getFirst().job()
              + ", to plot or save it");
    } else {
      Terminal.OUT.print(JobList.render(found, view.output.format));
    }
    return 0;
  }
}
