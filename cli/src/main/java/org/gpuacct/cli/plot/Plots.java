package org.gpuacct.cli.plot;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.cli.view.Canvas;
import org.gpuacct.host.Terminal;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Units;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.PhaseReport;
import org.gpuacct.reports.samples.SampledJob;

/** A job's two charts: utilization and memory, over the time since it started. */
public final class Plots {
  private static final String MARKS = "0123456789ABCDEF";

  private Plots() {}

  public static String draw(SampledJob job, Terminal terminal) {
    return draw(job, new CurveStyle(terminal.hasColour(), terminal.hasUnicode()), terminal.size());
  }

  public static String draw(SampledJob job, Canvas canvas, int rows) {
    return draw(
        job,
        new CurveStyle(canvas.colour(), canvas.unicode()),
        new Terminal.Size(canvas.width(), rows));
  }

  static String draw(SampledJob job, CurveStyle curveStyle, Terminal.Size size) {
    List<GpuReport> gpus = job.report().gpus();

    // The report's start is rounded down to a second, which must not show as a gap.
    long secondMs = job.report().start().toEpochMilli();
    long startMs =
        gpus.isEmpty()
            ? secondMs
            : job.samplesOf().apply(0).stream()
                .mapToLong(Sample::startMs)
                .limit(1)
                .filter(ms -> ms < secondMs + 1000)
                .findAny()
                .orElse(secondMs);
    Chart chart =
        Chart.fitting(
            curveStyle, Math.max(1, Math.round(job.report().elapsedSeconds() * 1000)), size);
    Curve.Axis axis = chart.axis(startMs);

    boolean inPercent =
        gpus.stream()
            .allMatch(gpu -> gpu.memoryPeakBytes() == null || gpu.memoryTotalBytes() != null);
    List<Curve> utilization = new ArrayList<>();
    List<Curve> memory = new ArrayList<>();
    for (int i = 0; i < gpus.size(); i++) {
      List<Sample> samples = job.samplesOf().apply(i);
      utilization.add(Curve.rollingUtilization(samples, axis));
      memory.add(
          Curve.memory(
              samples,
              inPercent ? requireNonNullElse(gpus.get(i).memoryTotalBytes(), 1L) / 100.0 : 0x1p30,
              axis));
    }
    long topGib = topGib(requireNonNullElse(job.report().memoryPeakBytes(), 0L));
    List<PhaseReport> phases = requireNonNullElse(job.report().phases(), List.of());
    String bands =
        chart.band(phases.stream().filter(phase -> phase.step() == null).toList(), startMs)
            + chart.band(phases.stream().filter(phase -> phase.step() != null).toList(), startMs);
    String charts =
        titled(
                "Utilization, 2-minute rolling mean",
                utilization,
                () -> chart.draw(lines(gpus, utilization), 100, "%") + bands)
            + titled(
                inPercent ? "Memory used" : "Memory used, GiB (the total is unknown)",
                memory,
                () ->
                    chart.draw(
                        lines(gpus, memory), inPercent ? 100 : topGib, inPercent ? "%" : ""));
    return Stream.concat(utilization.stream(), memory.stream()).allMatch(Curve::isEmpty)
        ? charts
        : charts + chart.legend(lines(gpus, utilization));
  }

  static long topGib(long peakBytes) {
    return 4 * Math.max(1, Math.ceilDiv(peakBytes, 4L << 30));
  }

  private static String titled(String title, List<Curve> curves, Supplier<String> chart) {
    return "\n"
        + title
        + (curves.stream().allMatch(Curve::isEmpty) ? ": not measured\n" : "\n" + chart.get());
  }

  private static List<Chart.Line> lines(List<GpuReport> gpus, List<Curve> curves) {
    if (gpus.size() > CurveStyle.MAX_CURVES) {
      return List.of(
          new Chart.Line("highest", '^', Curve.across(curves, DoubleSummaryStatistics::getMax)),
          new Chart.Line(
              "mean of " + gpus.size() + " GPUs",
              '*',
              Curve.across(curves, DoubleSummaryStatistics::getAverage)),
          new Chart.Line("lowest", 'v', Curve.across(curves, DoubleSummaryStatistics::getMin)));
    }
    // A GPU is drawn as its own number, unless two nodes' numbers would clash.
    List<Integer> indexes =
        gpus.stream()
            .map(gpu -> requireNonNullElse(gpu.index(), -1))
            .filter(index -> index >= 0 && index < MARKS.length())
            .distinct()
            .toList();
    boolean oneNode =
        gpus.stream().map(gpu -> requireNonNullElse(gpu.node(), "")).distinct().count() == 1;
    return IntStream.range(0, gpus.size())
        .mapToObj(
            i ->
                new Chart.Line(
                    Units.printable(
                        (oneNode ? "" : gpus.get(i).node() + " ")
                            + "GPU "
                            + (gpus.get(i).index() == null ? "?" : gpus.get(i).label())),
                    indexes.size() == gpus.size() ? MARKS.charAt(indexes.get(i)) : (char) ('a' + i),
                    curves.get(i)))
        .toList();
  }
}
