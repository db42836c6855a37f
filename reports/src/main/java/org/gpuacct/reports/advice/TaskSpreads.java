package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.gpuacct.model.JobState;
import org.gpuacct.reports.SweepReport;

/** How a sweep's tasks differ. */
final class TaskSpreads {
  /** Fewer tasks have no quartiles to speak of. */
  private static final int FEWEST_FOR_OUTLIERS = 5;

  private static final int MOST_OUTLIERS_OF_FIELD = 5;
  private static final double QUARTILE_RANGES = 3;

  /** Among tasks that are all alike, a small difference is still no outlier. */
  private static final double LEAST_DIFFERENCE = 0.25;

  final List<SweepReport.Spread> spreads = new ArrayList<>();
  final List<SweepReport.Outlier> outliers = new ArrayList<>();

  TaskSpreads(List<SweepReport.Task> tasks) {
    for (SweepReport.Field field : SweepReport.Field.values()) {
      // A task that runs has no run time yet.
      add(
          field,
          tasks.stream()
              .filter(
                  task ->
                      field.of(task) != null
                          && (field != SweepReport.Field.ELAPSED_SECONDS
                              || JobState.of(task.state()).orElseThrow().isOver()))
              .toList());
    }
  }

  private void add(SweepReport.Field field, List<SweepReport.Task> tasks) {
    if (tasks.isEmpty()) {
      return;
    }
    ToDoubleFunction<SweepReport.Task> value = task -> requireNonNull(field.of(task)).doubleValue();
    double[] sorted = tasks.stream().mapToDouble(value).sorted().toArray();
    double low = quantile(sorted, 0.25);
    double median = quantile(sorted, 0.5);
    double high = quantile(sorted, 0.75);
    spreads.add(
        new SweepReport.Spread(
            field.word(), sorted[0], low, median, high, sorted[sorted.length - 1]));
    double reach = Math.max(QUARTILE_RANGES * (high - low), LEAST_DIFFERENCE * median);
    tasks.stream()
        .filter(
            task ->
                sorted.length >= FEWEST_FOR_OUTLIERS
                    && (value.applyAsDouble(task) < low - reach
                        || value.applyAsDouble(task) > high + reach))
        .sorted(Comparator.comparingDouble(task -> -Math.abs(value.applyAsDouble(task) - median)))
        .limit(MOST_OUTLIERS_OF_FIELD)
        .forEach(
            task ->
                outliers.add(
                    new SweepReport.Outlier(
                        task.job(), field.word(), value.applyAsDouble(task), median)));
  }

  private static double quantile(double[] sorted, double share) {
    double at = share * (sorted.length - 1);
    double below = sorted[(int) at];
    return Math.round(1000 * (below + (at - (int) at) * (sorted[(int) Math.ceil(at)] - below)))
        / 1000.0;
  }
}
