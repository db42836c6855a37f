package org.gpuacct.server.query;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Gatherers;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Summary;
import org.gpuacct.reports.Comparison;
import org.gpuacct.reports.FitReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.SweepReport;
import org.gpuacct.reports.advice.Advisor;
import org.gpuacct.reports.advice.Fit;
import org.gpuacct.reports.advice.SampleSource;
import org.gpuacct.reports.advice.Sweep;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.HostTable;
import org.gpuacct.server.store.Tables;

/** Reports on several jobs together. */
public record Sweeps(JobReviewer reviewer, Clocks clocks) {
  private static final int TASKS_PER_QUERY = 500;

  /** Past either, reading the tasks' samples would take a second. */
  private static final int MOST_TASKS_READ = 200;

  private static final long MOST_READ_MS = 1_000 * 3_600_000L;
  private static final SampleSource NO_SAMPLES = (_, _, _) -> List.of();

  public SweepReport report(Tables tables, TaskSet tasks, int mostListed, boolean withSeries) {
    long nowMs = clocks.wallMs();
    Sweep sweep = new Sweep();
    review(tables, tasks, nowMs, sweep::add);
    tasks.earlier().stream()
        .gather(Gatherers.windowFixed(TASKS_PER_QUERY))
        .forEach(
            some -> {
              Map<Long, List<AllocationRow>> rows = tables.allocations().ofAll(ids(some));
              some.forEach(
                  attempt ->
                      sweep.addEarlierAttempt(
                          Jobs.summary(
                              attempt, rows.getOrDefault(attempt.id(), List.of()), nowMs)));
            });
    return sweep.report(
        tasks.label(),
        areSamplesRead(tasks, nowMs),
        mostListed,
        withSeries ? new ElapsedCharts(tables, nowMs).of(sweep.recordsToChart()) : null);
  }

  public FitReport fit(Tables tables, TaskSet tasks) {
    List<String> clusters =
        tasks.latest().stream().map(AttemptRow::cluster).distinct().sorted().toList();
    if (clusters.size() > 1) {
      throw new Rejection(
          Rejection.Reason.CONFLICT,
          "these jobs ran on " + String.join(" and on ", clusters) + "; choose one with --cluster");
    }
    long nowMs = clocks.wallMs();
    Fit fit = new Fit(reviewer.advisor(tables, clusters.getFirst(), nowMs));
    review(tables, tasks, nowMs, (run, _) -> fit.add(run));
    return fit.report(tasks.label());
  }

  public Comparison compare(Tables tables, List<JobReport> runs) {
    return new Comparison(
        runs,
        new ElapsedCharts(tables, clocks.wallMs())
            .of(runs.stream().map(run -> requireNonNull(run.recordId())).toList()));
  }

  private void review(
      Tables tables, TaskSet tasks, long nowMs, BiConsumer<JobReport, Summary> reader) {
    boolean withSamples = areSamplesRead(tasks, nowMs);
    Map<String, Advisor> advisors = new HashMap<>();
    tasks.latest().stream()
        .gather(Gatherers.windowFixed(TASKS_PER_QUERY))
        .forEach(
            some -> {
              Map<Long, List<AllocationRow>> allocations = tables.allocations().ofAll(ids(some));
              Map<Long, List<HostTable.Row>> hosts = tables.hosts().ofAll(ids(some));
              for (AttemptRow attempt : some) {
                List<AllocationRow> rows = allocations.getOrDefault(attempt.id(), List.of());
                reader.accept(
                    advisors
                        .computeIfAbsent(
                            attempt.cluster(), cluster -> reviewer.advisor(tables, cluster, nowMs))
                        .of(attempt.traits())
                        .review(
                            Jobs.totals(attempt, rows, nowMs),
                            JobReviewer.hosts(attempt, hosts.getOrDefault(attempt.id(), List.of())),
                            withSamples ? JobReviewer.samples(tables, attempt, rows) : NO_SAMPLES,
                            List.of()),
                    Jobs.summary(attempt, rows, nowMs));
              }
            });
  }

  private static boolean areSamplesRead(TaskSet tasks, long nowMs) {
    return tasks.latest().size() == 1
        || (tasks.latest().size() <= MOST_TASKS_READ
            && tasks.latest().stream().mapToLong(task -> task.untilMs(nowMs) - task.startMs()).sum()
                <= MOST_READ_MS);
  }

  private static List<Long> ids(List<AttemptRow> attempts) {
    return attempts.stream().map(AttemptRow::id).toList();
  }
}
