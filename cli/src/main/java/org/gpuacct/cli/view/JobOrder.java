package org.gpuacct.cli.view;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.gpuacct.model.Units;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.Live;
import org.jspecify.annotations.Nullable;

/** How running jobs are sorted. What needs a look comes first, and what is unknown last. */
public enum JobOrder {
  START,
  UTILIZATION,
  IDLE,
  MEMORY,
  POWER,
  GPUS,
  USER;

  public List<JobReport> sort(List<JobReport> jobs) {
    Comparator<JobReport> newest = Comparator.comparing(JobReport::start).reversed();
    Comparator<JobReport> first =
        switch (this) {
          case START -> newest;
          case UTILIZATION ->
              Comparator.comparingDouble(
                  job -> requireNonNullElse(job.utilizationNow(), Double.MAX_VALUE));
          case IDLE ->
              Comparator.comparingDouble(
                  job ->
                      -job.lives()
                              .mapToDouble(live -> requireNonNullElse(live.idleSeconds(), 0.0))
                              .sum()
                          - requireNonNullElse(job.stalledGpuSeconds(), 0.0));
          case MEMORY -> most(Live::memoryUsedBytes);
          case POWER -> most(Live::powerWatts);
          case GPUS -> Comparator.comparingInt(JobReport::gpuCount).reversed();
          case USER -> Comparator.comparing(job -> Units.text(job.user()));
        };
    return jobs.stream().sorted(first.thenComparing(newest)).toList();
  }

  public JobOrder next() {
    List<JobOrder> all = List.of(values());
    return all.get((all.indexOf(this) + 1) % all.size());
  }

  /** By the sum over a job's GPUs. */
  private static Comparator<JobReport> most(Function<Live, @Nullable Number> figure) {
    return Comparator.comparingDouble(
        job ->
            -job.lives()
                .mapToDouble(live -> requireNonNullElse(figure.apply(live), 0).doubleValue())
                .sum());
  }
}
