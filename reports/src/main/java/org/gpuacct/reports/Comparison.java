package org.gpuacct.reports;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Figure;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/** Some runs side by side. */
public record Comparison(List<JobReport> runs, ElapsedSeries series) {
  /** One figure of each. */
  public record Row(String label, List<String> cells) {}

  /** Without those that no run has. */
  public List<Row> rows() {
    Stream<Row> usual =
        Stream.of(
            row("Name", run -> Units.shortened(run.name(), 20)),
            row("State", JobReport::state),
            row("Time", run -> Units.span(run.elapsedSeconds())),
            row("GPUs", JobReport::gpuCount),
            row("Model", run -> Units.shortened(run.model(), 24)),
            row("Held", run -> Units.gpuTime(run.gpuSeconds())),
            row("Utilization", run -> Units.percent(run.utilizationPct())),
            row("Measured", run -> Units.percent(run.measuredPct())),
            row("Peak memory", run -> Units.bytes(run.memoryPeakBytes())),
            row("Energy", run -> Units.energy(run.energyJoules())));
    Stream<Row> counters =
        Figure.in(Display.Place.JOB).stream()
            .map(
                figure ->
                    row(
                        figure.display().label(),
                        run -> figure.display().unit().text(run.get(figure))));
    Stream<Row> findings =
        runs.stream()
            .flatMap(run -> requireNonNullElse(run.findingKinds(), List.<String>of()).stream())
            .distinct()
            .map(
                kind ->
                    row(
                        "Finding: " + kind.replace('_', ' '),
                        run ->
                            requireNonNullElse(run.findingKinds(), List.<String>of()).contains(kind)
                                ? "yes"
                                : "no"));
    return Stream.of(usual, counters, findings)
        .flatMap(rows -> rows)
        .filter(row -> !row.cells.stream().allMatch(Units.UNKNOWN::equals))
        .toList();
  }

  public Table<Row> table() {
    Table<Row> table = new Table<Row>().text("JOB", Row::label);
    IntStream.range(0, runs.size())
        .forEach(i -> table.figure(Units.text(runs.get(i).job()), row -> row.cells.get(i)));
    return table;
  }

  private Row row(String label, Function<JobReport, @Nullable Object> cell) {
    return new Row(label, runs.stream().map(run -> Units.text(cell.apply(run))).toList());
  }
}
