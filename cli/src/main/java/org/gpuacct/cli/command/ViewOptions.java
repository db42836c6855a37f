package org.gpuacct.cli.command;

import org.gpuacct.cli.plot.Plots;
import org.gpuacct.cli.view.JobView;
import org.gpuacct.host.Log;
import org.gpuacct.host.Terminal;
import org.gpuacct.reports.output.Format;
import org.gpuacct.reports.samples.SampleFile;
import org.gpuacct.reports.samples.SampledJob;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of the commands that report on one job. */
final class ViewOptions {

  @Mixin FormatOption output = new FormatOption();

  @Option(names = "--plot", description = "Chart utilization and memory over time.")
  boolean plot;

  @Option(names = "--save", description = "Write the raw samples to JOB_gpu_usage.csv.")
  boolean save;

  void show(SampledJob job, Terminal terminal, Terminal messages) {
    terminal.print(JobView.render(job.report(), output.format, terminal.lineLimit()));
    // Charts must not spoil what a program reads.
    showSamples(job, output.format == Format.TABLE ? terminal : messages);
  }

  void showSamples(SampledJob job, Terminal charts) {
    if ((plot || save) && job.lacksSamples()) {
      Log.say(
          "only the totals of this job are stored; it was imported with no samples, or they have expired (server.keep_samples)");
    } else if (plot) {
      charts.print(Plots.draw(job, charts));
    }
    if (save) {
      Log.say("saved the samples to " + SampleFile.save(job));
    }
  }
}
