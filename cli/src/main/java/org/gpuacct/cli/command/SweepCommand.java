package org.gpuacct.cli.command;

import org.gpuacct.cli.plot.RunPlots;
import org.gpuacct.cli.view.SweepView;
import org.gpuacct.host.Log;
import org.gpuacct.host.Terminal;
import org.gpuacct.protocol.api.ServerApi;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.reports.SweepReport;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.samples.SampleFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "sweep",
    description = "Show an array, or all jobs of a name, as a whole.",
    sortOptions = false,
    footer = "%nExample: gpuacct sweep --name 'lr-*' --since 7d")
final class SweepCommand extends BaseCommand {
  private static final int TASKS_SHOWN = 30;

  @Mixin SweepOptions jobs = new SweepOptions();
  @Mixin FormatOption output = new FormatOption();

  @Option(names = "--plot", description = "Chart the tasks over the time since each started.")
  boolean plot;

  @Option(names = "--save", description = "Write all tasks' raw samples to ID_gpu_usage.csv.")
  boolean save;

  @Override
  int call() {
    boolean isTable = output.format == Format.TABLE;
    QueryString chosen = jobs.parameters();
    ServerApi server = server();
    SweepReport sweep =
        server.object(
            Route.get("sweep"),
            chosen.with("series", plot).with("limit", isTable && !save ? TASKS_SHOWN : null),
            SweepReport.class);
    print(
        output.format.render(
            sweep,
            SweepReport.Task.class,
            sweep.tasks(),
            () -> SweepView.sweep(sweep, TASKS_SHOWN, width())));
    if (sweep.series() != null) {
      Terminal charts = isTable ? out() : context().err();
      charts.print(
          RunPlots.draw(sweep.series(), charts)
              + (sweep.series().runs().size() < sweep.taskCount()
                  ? "These are "
                      + sweep.series().runs().size()
                      + " of the tasks, from the least busy to the busiest.\n"
                  : ""));
    }
    if (save) {
      Log.say(
          "saved the samples to "
              + SampleFile.save(
                  sweep.sweep(),
                  sweep.tasks().stream()
                      .map(
                          task ->
                              server.withSamples(
                                  server
                                      .jobs(
                                          Route.get("job"),
                                          QueryString.NONE.with("record_id", task.recordId()))
                                      .getFirst()))));
    }
    return 0;
  }
}
