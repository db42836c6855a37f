package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Units;
import org.gpuacct.reports.ElapsedSeries;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.SweepReport;
import org.jspecify.annotations.Nullable;

/** Gathers a sweep's tasks, and keeps little of each. */
public final class Sweep {
  private static final int MOST_NAMED = 8;

  private final List<SweepReport.Task> tasks = new ArrayList<>();
  private final Map<String, List<Found>> findings = new LinkedHashMap<>();
  private final Set<String> users = new TreeSet<>();
  private final Set<String> arrays = new HashSet<>();
  private Summary total = Summary.NONE;
  private int earlierAttempts;
  private long startMs = Long.MAX_VALUE;
  private long untilMs;
  private boolean isFinal = true;
  private boolean isSimulated;
  private boolean isSuspensionKnown;

  private record Found(String job, Finding finding) {}

  /** Takes a task's latest attempt, reviewed, and its totals. */
  public void add(JobReport task, Summary sum) {
    total = total.plus(sum);
    tasks.add(SweepReport.Task.of(task));
    requireNonNull(task.findings())
        .forEach(
            finding ->
                findings
                    .computeIfAbsent(finding.kind(), _ -> new ArrayList<>())
                    .add(new Found(task.job(), finding)));
    users.add(Units.text(task.user()));
    arrays.add(task.arrayTask() == null ? "#" + task.recordId() : requireNonNull(task.arrayId()));
    startMs = Math.min(startMs, task.start().toEpochMilli());
    untilMs =
        Math.max(untilMs, task.start().toEpochMilli() + Math.round(1000 * task.elapsedSeconds()));
    isFinal &= task.end() != null;
    isSimulated |= task.simulated();
    isSuspensionKnown |= task.suspendedGpuSeconds() != null;
  }

  public void addEarlierAttempt(Summary sum) {
    total = total.plus(new Summary(0, sum.heldMs(), sum.usage()));
    earlierAttempts++;
  }

  /** As many as a chart can show, evenly spread from the least busy to the busiest. */
  public List<Long> recordsToChart() {
    List<SweepReport.Task> measured =
        tasks.stream()
            .filter(task -> task.utilizationPct() != null)
            .sorted(Comparator.comparingDouble(task -> requireNonNull(task.utilizationPct())))
            .toList();
    int count = Math.min(measured.size(), ElapsedSeries.MAX_RUNS);
    return IntStream.range(0, count)
        .mapToObj(i -> measured.get(i * (measured.size() - 1) / Math.max(1, count - 1)).recordId())
        .toList();
  }

  public SweepReport report(
      String sweep, boolean areSamplesRead, int mostTasks, @Nullable ElapsedSeries series) {
    JobReport sum =
        JobReport.of(
            JobHeading.standalone(sweep, "", null, JobState.ENDED, startMs, untilMs),
            List.of(),
            total,
            0,
            List.of(),
            List.of());
    List<SweepReport.Task> unused = having(Finding.Kind.NEVER_USED, Finding.Kind.UNREQUESTED_GPUS);
    List<SweepReport.Task> full = having(Finding.Kind.NEAR_MEMORY_LIMIT);
    Set<SweepReport.Task> odd = new HashSet<>(unused);
    odd.addAll(full);
    Long neededBytes =
        tasks.stream()
            .filter(task -> !odd.contains(task))
            .flatMap(task -> Stream.ofNullable(task.memoryPeakBytes()))
            .max(Long::compare)
            .orElse(null);
    List<SweepReport.StateCount> states =
        tasks.stream()
            .collect(
                Collectors.groupingBy(SweepReport.Task::state, TreeMap::new, Collectors.counting()))
            .entrySet()
            .stream()
            .map(state -> new SweepReport.StateCount(state.getKey(), state.getValue().intValue()))
            .sorted(Comparator.comparingInt(state -> -state.tasks()))
            .toList();
    TaskSpreads spread = new TaskSpreads(tasks);
    return new SweepReport(
        sweep,
        totals(states, sum) + needs(unused, full, neededBytes),
        List.copyOf(users),
        sum.start(),
        isFinal ? sum.end() : null,
        sum.elapsedSeconds(),
        tasks.size(),
        earlierAttempts,
        states,
        sum.gpuCount(),
        sum.countedGpuSeconds(),
        sum.busyGpuSeconds(),
        sum.idleGpuSeconds(),
        sum.stalledGpuSeconds(),
        isSuspensionKnown ? Double.valueOf(total.usage().suspendedMs() / 1e3) : null,
        sum.utilizationPct(),
        sum.measuredPct(),
        sum.figures(),
        sum.memoryPeakBytes(),
        sum.energyJoules(),
        sum.energyMeasuredPct(),
        sum.energyEstimated(),
        isSimulated,
        unused.stream().map(SweepReport.Task::job).toList(),
        full.stream().map(SweepReport.Task::job).toList(),
        neededBytes,
        spread.spreads,
        spread.outliers,
        shared(),
        areSamplesRead,
        tasks.subList(0, Math.min(mostTasks, tasks.size())),
        series);
  }

  private List<SweepReport.Task> having(Finding.Kind... kinds) {
    List<String> words = Stream.of(kinds).map(Finding.Kind::word).toList();
    return tasks.stream()
        .filter(task -> !Collections.disjoint(task.findingKinds(), words))
        .toList();
  }

  private List<SweepReport.Shared> shared() {
    return findings.values().stream()
        .map(
            all -> {
              Finding first = all.getFirst().finding;
              Double hours =
                  all.stream()
                      .flatMap(one -> Stream.ofNullable(one.finding.gpuHours()))
                      .reduce(Double::sum)
                      .map(sum -> Math.round(sum * 1e5) / 1e5)
                      .orElse(null);
              // A title may say what only some of the tasks did.
              String title =
                  all.stream().allMatch(one -> one.finding.title().equals(first.title()))
                      ? first.title()
                      : first.kind().substring(0, 1).toUpperCase(Locale.ROOT)
                          + first.kind().substring(1).replace('_', ' ');
              return new SweepReport.Shared(
                  first.kind(),
                  title,
                  first.evidence(),
                  hours,
                  first.advice(),
                  first.link(),
                  all.stream().map(Found::job).toList());
            })
        .sorted(Comparator.comparingDouble(finding -> -requireNonNullElse(finding.gpuHours(), 0.0)))
        .toList();
  }

  private String totals(List<SweepReport.StateCount> states, JobReport sum) {
    return Units.count(tasks.size(), "task")
        + ": "
        + states.stream()
            .map(state -> state.tasks() + " " + state.state().replace('_', ' '))
            .collect(Collectors.joining(", "))
        + ". "
        + Units.gpuTime(sum.gpuSeconds())
        + (sum.utilizationPct() == null
            ? ", unmeasured."
            : " at " + Units.percent(sum.utilizationPct()) + ".");
  }

  private String needs(
      List<SweepReport.Task> unused, List<SweepReport.Task> full, @Nullable Long neededBytes) {
    List<String> parts = new ArrayList<>();
    if (!unused.isEmpty()) {
      parts.add(names(unused) + " never used " + (unused.size() == 1 ? "its" : "their") + " GPU");
    }
    if (!full.isEmpty()) {
      parts.add(names(full) + " filled the GPU's memory");
    }
    if (neededBytes != null) {
      parts.add(
          (parts.isEmpty() ? "No task needs more than " : "the others need ")
              + Units.bytes(neededBytes));
    }
    return parts.isEmpty() ? "" : " " + String.join("; ", parts) + ".";
  }

  /** The tasks of one array go by their numbers. */
  private String names(List<SweepReport.Task> some) {
    List<String> names =
        some.stream()
            .limit(MOST_NAMED)
            .map(
                task ->
                    arrays.size() == 1 && task.arrayTask() != null
                        ? task.arrayTask().toString()
                        : task.job())
            .toList();
    return some.size() > MOST_NAMED
        ? String.join(", ", names) + " and " + (some.size() - MOST_NAMED) + " more"
        : names.size() == 1
            ? names.getFirst()
            : String.join(", ", names.subList(0, names.size() - 1)) + " and " + names.getLast();
  }
}
