package org.gpuacct.cli.plot;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.gpuacct.host.Terminal;
import org.gpuacct.model.Units;
import org.gpuacct.reports.ElapsedSeries;
import org.jspecify.annotations.Nullable;

/** Several runs' utilization and memory, over the time since each started. */
public final class RunPlots {
  private RunPlots() {}

  public static String draw(ElapsedSeries series, Terminal terminal) {
    if (series.steps() == 0) {
      return "\nNothing was measured that could be charted.\n";
    }
    Chart chart =
        Chart.fitting(
            new CurveStyle(terminal.hasColour(), terminal.hasUnicode()),
            series.steps() * series.stepMs(),
            terminal.size());
    List<Chart.Line> utilization = lines(series, chart, ElapsedSeries.Run::utilizationPct, 1);
    long peakBytes =
        series.runs().stream()
            .flatMap(run -> run.memoryUsedBytes().stream())
            .mapToLong(bytes -> requireNonNullElse(bytes, 0L))
            .max()
            .orElse(0);
    return "\nUtilization\n"
        + chart.draw(utilization, 100, "%")
        + "\nMemory used, GiB\n"
        + chart.draw(
            lines(series, chart, ElapsedSeries.Run::memoryUsedBytes, 0x1p30),
            Plots.topGib(peakBytes),
            "")
        + chart.legend(utilization);
  }

  private static List<Chart.Line> lines(
      ElapsedSeries series,
      Chart chart,
      Function<ElapsedSeries.Run, List<? extends @Nullable Number>> values,
      double divisor) {
    return IntStream.range(0, series.runs().size())
        .mapToObj(
            i ->
                new Chart.Line(
                    Units.text(series.runs().get(i).job()),
                    (char) ('a' + i),
                    Curve.ofSteps(
                        values.apply(series.runs().get(i)),
                        series.stepMs(),
                        divisor,
                        chart.axis(0))))
        .toList();
  }
}
