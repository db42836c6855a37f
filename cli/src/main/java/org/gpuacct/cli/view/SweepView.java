package org.gpuacct.cli.view;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Caveats;
import org.gpuacct.reports.FitReport;
import org.gpuacct.reports.SweepReport;

/** The reports on several jobs together. */
public final class SweepView {
  private SweepView() {}

  /** A sweep with more tasks than the most lists none. */
  public static String sweep(SweepReport sweep, int mostTasks, int width) {
    int textWidth = JobView.textWidth(width);
    return parts(
        Units.wrapped("", sweep.summary(), textWidth),
        SweepReport.spreadTable().render(sweep.spread()),
        sweep.outliers().isEmpty() ? "" : SweepReport.outlierTable().render(sweep.outliers()),
        sweep.taskCount() <= mostTasks
            ? SweepReport.taskTable().render(sweep.tasks(), width)
            : "--format csv lists each of the " + sweep.taskCount() + " tasks.\n",
        paragraphs("", sweep.caveats(), textWidth),
        sweep.findings().isEmpty()
            ? ""
            : sweep.findings().stream()
                .map(finding -> finding.asOne().text(textWidth))
                .collect(Collectors.joining("", "Findings\n", "")));
  }

  public static String fit(FitReport fit, int width) {
    int textWidth = JobView.textWidth(width);
    return parts(
        Units.wrapped("", fit.basis() + " " + fit.advice(), textWidth),
        fit.flags() == null
            ? ""
            : fit.flags()
                .lines()
                .map(line -> "    " + Units.text(line) + "\n")
                .collect(Collectors.joining()),
        fit.types().isEmpty() ? "" : FitReport.table().render(fit.types()),
        paragraphs("* ", fit.unknowns(), textWidth),
        fit.simulated() ? Caveats.SIMULATED + "\n" : "");
  }

  private static String paragraphs(String lead, List<String> texts, int width) {
    return texts.stream()
        .map(text -> Units.wrapped(lead, text, width))
        .collect(Collectors.joining());
  }

  private static String parts(String... all) {
    return Stream.of(all).filter(part -> !part.isEmpty()).collect(Collectors.joining("\n"));
  }
}
