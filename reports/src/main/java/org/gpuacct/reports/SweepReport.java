package org.gpuacct.reports;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.gpuacct.model.Display;
import org.gpuacct.model.Unit;
import org.gpuacct.model.Units;
import org.gpuacct.reports.output.FiguresOf;
import org.gpuacct.reports.output.InOneCell;
import org.gpuacct.reports.output.Table;
import org.jspecify.annotations.Nullable;

/**
 * Many jobs as one. Its totals are those of the job object, over all attempts of its tasks.
 *
 * @param sweep its id, or the pattern of its names
 * @param end null while a task runs
 * @param unused the tasks that never used a GPU
 * @param memoryFull those that filled a GPU's memory
 * @param memoryNeededBytes the peak of the others
 * @param samplesRead false where it is so large that its findings go by the tasks' totals alone
 * @param tasks each one's latest attempt
 * @param series of some tasks, from the least busy to the busiest; null unless it was asked for
 */
public record SweepReport(
    String sweep,
    String summary,
    List<String> users,
    Instant start,
    @Nullable Instant end,
    double elapsedSeconds,
    int taskCount,
    int earlierAttempts,
    List<StateCount> states,
    int gpuCount,
    double gpuSeconds,
    @Nullable Double busyGpuSeconds,
    @Nullable Double idleGpuSeconds,
    @Nullable Double stalledGpuSeconds,
    @Nullable Double suspendedGpuSeconds,
    @Nullable Double utilizationPct,
    double measuredPct,
    @JsonAnyGetter @JsonAnySetter @FiguresOf(Display.Place.JOB)
        Map<String, @Nullable Object> figures,
    @Nullable Long memoryPeakBytes,
    @Nullable Double energyJoules,
    double energyMeasuredPct,
    boolean energyEstimated,
    boolean simulated,
    List<String> unused,
    List<String> memoryFull,
    @Nullable Long memoryNeededBytes,
    List<Spread> spread,
    List<Outlier> outliers,
    List<Shared> findings,
    boolean samplesRead,
    List<Task> tasks,
    @Nullable ElapsedSeries series) {
  public SweepReport {
    figures = FigureValues.known(Display.Place.JOB, figures);
  }

  /** How many tasks are in one state. */
  public record StateCount(String state, int tasks) {}

  /** How one field of the tasks is spread. */
  public record Spread(
      String field,
      double lowest,
      double lowerQuartile,
      double median,
      double upperQuartile,
      double highest) {}

  /** A task whose field lies far from the others'. */
  public record Outlier(String job, String field, double value, double median) {}

  /**
   * A finding, with the tasks that have it. Its evidence is that of the first, and its hours are
   * those of all.
   */
  public record Shared(
      String kind,
      String title,
      String evidence,
      @Nullable Double gpuHours,
      String advice,
      @Nullable String link,
      List<String> tasks) {
    public Finding asOne() {
      return new Finding(
          kind,
          title + ": " + Units.some(tasks),
          tasks.size() == 1 ? evidence : tasks.getFirst() + ", for one: " + evidence,
          gpuHours,
          advice,
          link);
    }
  }

  /** A part of its job object. */
  public record Task(
      String job,
      int attempt,
      @Nullable Long arrayTask,
      @Nullable String name,
      String state,
      @Nullable Integer exitCode,
      double elapsedSeconds,
      int gpuCount,
      @Nullable Double gpuSeconds,
      @Nullable Double utilizationPct,
      double measuredPct,
      @Nullable Long memoryPeakBytes,
      @InOneCell List<String> findingKinds,
      long recordId) {
    public static Task of(JobReport job) {
      return new Task(
          job.job(),
          job.attempt(),
          job.arrayTask(),
          job.name(),
          job.state(),
          job.exitCode(),
          job.elapsedSeconds(),
          job.gpuCount(),
          job.gpuSeconds(),
          job.utilizationPct(),
          job.measuredPct(),
          job.memoryPeakBytes(),
          requireNonNull(job.findingKinds()),
          requireNonNull(job.recordId()));
    }
  }

  /** The fields that are spread. */
  public enum Field {
    UTILIZATION_PCT("Utilization", Unit.PERCENT),
    MEMORY_PEAK_BYTES("Peak memory", Unit.BYTES),
    ELAPSED_SECONDS("Run time", Unit.SECONDS);

    private final String label;
    private final Unit unit;

    Field(String label, Unit unit) {
      this.label = label;
      this.unit = unit;
    }

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    public @Nullable Number of(Task task) {
      return switch (this) {
        case UTILIZATION_PCT -> task.utilizationPct;
        case MEMORY_PEAK_BYTES -> task.memoryPeakBytes;
        case ELAPSED_SECONDS -> task.elapsedSeconds;
      };
    }

    static Field named(String word) {
      return valueOf(word.toUpperCase(Locale.ROOT));
    }
  }

  public static Table<Spread> spreadTable() {
    BiFunction<Spread, Double, String> text =
        (one, value) -> Field.named(one.field).unit.text(value);
    return new Table<Spread>()
        .text("FIGURE", one -> Field.named(one.field).label)
        .figure("LOWEST", one -> text.apply(one, one.lowest))
        .figure("25%", one -> text.apply(one, one.lowerQuartile))
        .figure("MEDIAN", one -> text.apply(one, one.median))
        .figure("75%", one -> text.apply(one, one.upperQuartile))
        .figure("HIGHEST", one -> text.apply(one, one.highest));
  }

  public static Table<Outlier> outlierTable() {
    return new Table<Outlier>()
        .text("OUTLIER", Outlier::job)
        .text("FIGURE", one -> Field.named(one.field).label)
        .figure("VALUE", one -> Field.named(one.field).unit.text(one.value))
        .figure("MEDIAN", one -> Field.named(one.field).unit.text(one.median));
  }

  public static Table<Task> taskTable() {
    return new Table<Task>()
        .text("TASK", Task::job)
        .text("NAME", task -> Units.shortened(task.name, 20))
        .text("STATE", Task::state)
        .figure("TIME", task -> Units.span(task.elapsedSeconds))
        .figure("GPUS", Task::gpuCount)
        .figure("UTIL", task -> Units.percent(task.utilizationPct))
        .labelled("Utilization")
        .figure("PEAK MEM", task -> Units.bytes(task.memoryPeakBytes))
        .labelled("Peak memory")
        .text("FINDINGS", task -> String.join(", ", task.findingKinds).replace('_', ' '))
        .ifAny(task -> !task.findingKinds.isEmpty())
        .expendable("NAME", "FINDINGS");
  }

  /** What a reader must know so as not to misread it. */
  public List<String> caveats() {
    return Stream.of(
            measuredPct < 99
                ? "Utilization is known for "
                    + Units.percent(measuredPct)
                    + " of the time held. The rest is unmeasured, not idle."
                : "",
            earlierAttempts > 0
                ? "The totals include "
                    + Units.count(earlierAttempts, "earlier attempt")
                    + " of tasks that ran again."
                : "",
            users.size() > 1
                ? "These are the jobs of "
                    + Units.some(users)
                    + "; --mine or --user keeps to one person's."
                : "",
            samplesRead
                ? ""
                : "In a sweep of this size, the findings go by each task's totals. `gpuacct job ID` also reads its course over time.",
            simulated ? Caveats.SIMULATED : "")
        .filter(note -> !note.isEmpty())
        .toList();
  }
}
