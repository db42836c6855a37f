package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PolicyEvent;

/**
 * Works out a job's findings, the one that costs most first.
 *
 * @param types the GPUs and slices that its cluster has
 * @param askedForGpus false where the job's GPUs only came with its nodes
 */
public record Advisor(
    AdviceSettings settings,
    SchedulerSyntax phrases,
    List<SchedulerSyntax.GpuType> types,
    boolean askedForGpus) {
  public Advisor(
      AdviceSettings settings, SchedulerSyntax phrases, List<SchedulerSyntax.GpuType> types) {
    this(settings, phrases, types, true);
  }

  /** Returns the report with the hosts and the findings in it. */
  public JobReport review(
      JobReport job, List<HostReport> hosts, SampleSource series, List<PolicyEvent> events) {
    List<Finding> findings =
        findings(job, hosts, series).stream()
            .sorted(
                Comparator.comparingDouble(finding -> -requireNonNullElse(finding.gpuHours(), 0.0)))
            .toList();
    return job.reviewed(hosts, findings, events);
  }

  private List<Finding> findings(JobReport job, List<HostReport> hosts, SampleSource series) {
    boolean isShort = job.elapsedSeconds() * 1000 < settings.shortestMs();
    if ((isShort && job.end() == null) || job.countedGpuSeconds() < 1) {
      return List.of();
    }
    GpuFindings gpus = new GpuFindings(this, job);
    if (job.imported() && job.gpus().isEmpty()) {
      return gpus.neverUsedByRecord().stream().toList();
    }
    Optional<Finding> only = gpus.poorlyMeasured().or(gpus::neverUsed);
    // On a shared GPU, a low figure may be all that the other jobs left.
    if (only.isPresent() || isShort || job.shared()) {
      return only.or(gpus::unused).stream().toList();
    }
    ProfileFindings profile = new ProfileFindings(this, job, gpus.used(), hosts, series);
    return Stream.of(
            profile.all().stream(),
            gpus.unused().stream(),
            gpus.smallKernels(profile.workingPct()).stream(),
            gpus.lagging().stream(),
            gpus.smaller(profile.workingPct()).stream(),
            gpus.nearMemoryLimit().stream(),
            gpus.throttled().stream())
        .flatMap(found -> found)
        .toList();
  }

  /** The scheduler's words in brackets, if it has any. */
  static String quoted(String phrase) {
    return phrase.isEmpty() ? "" : " (" + phrase + ")";
  }
}
