package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PolicyEvent;

/**
 * Works out a job's findings, the one that costs most first.
 *
 * @param types the GPUs and slices that its cluster has
 * @param traits the job's
 */
public record Advisor(
    AdviceSettings settings,
    SchedulerSyntax phrases,
    List<SchedulerSyntax.GpuType> types,
    JobTraits traits) {
  /** The rest would blame its owner for the time in which a job was not allowed to work. */
  private static final List<String> DESPITE_SUSPENSION =
      Stream.of(
              Finding.Kind.POORLY_MEASURED,
              Finding.Kind.UNUSED_GPUS,
              Finding.Kind.NEAR_MEMORY_LIMIT,
              Finding.Kind.THROTTLED)
          .map(Finding.Kind::word)
          .toList();

  public Advisor(
      AdviceSettings settings, SchedulerSyntax phrases, List<SchedulerSyntax.GpuType> types) {
    this(settings, phrases, types, JobTraits.of(null, false, 0, true));
  }

  public Advisor of(JobTraits other) {
    return new Advisor(settings, phrases, types, other);
  }

  /** Returns the report with the hosts and the findings in it. */
  public JobReport review(
      JobReport job, List<HostReport> hosts, SampleSource series, List<PolicyEvent> events) {
    boolean wasSuspended =
        requireNonNullElse(job.suspendedGpuSeconds(), 0.0) * 10 > job.countedGpuSeconds();
    List<Finding> findings =
        findings(job, hosts, series).stream()
            .filter(finding -> !wasSuspended || DESPITE_SUSPENSION.contains(finding.kind()))
            .map(finding -> withinWaste(finding, job))
            .sorted(
                Comparator.comparingDouble(finding -> -requireNonNullElse(finding.gpuHours(), 0.0)))
            .toList();
    return job.reviewed(hosts, findings, events);
  }

  /** A stall that the totals do not have is waste all the same. */
  private static Finding withinWaste(Finding finding, JobReport job) {
    double stalledSeconds = requireNonNullElse(job.stalledGpuSeconds(), 0.0);
    return stalledSeconds == 0 && finding.kind().equals(Finding.Kind.STALLED.word())
        ? finding
        : finding.withStakeUpTo(
            Math.floor(
                    (requireNonNullElse(job.idleGpuSeconds(), 0.0) + stalledSeconds) / 3600 * 1e5)
                / 1e5);
  }

  private List<Finding> findings(JobReport job, List<HostReport> hosts, SampleSource series) {
    boolean isShort = job.elapsedSeconds() * 1000 < settings.shortestMs();
    GpuFindings gpus = new GpuFindings(this, job);
    MemoryFindings memory = new MemoryFindings(gpus);
    if (memory.failedFull() && (isShort || gpus.used().isEmpty())) {
      return memory.nearLimit().stream().toList();
    }
    if ((isShort && job.end() == null) || job.countedGpuSeconds() < 1) {
      return List.of();
    }
    if (job.imported() && job.gpus().isEmpty()) {
      return gpus.neverUsedByRecord().stream().toList();
    }
    Optional<Finding> only = gpus.poorlyMeasured().or(gpus::neverUsed);
    // On a shared GPU, a low figure may be all that the other jobs left.
    if (only.isPresent() || isShort || job.shared()) {
      return only.or(gpus::unused).stream().toList();
    }
    ProfileFindings profile = new ProfileFindings(this, job, gpus.used(), hosts, series);
    List<Finding> overTime = profile.all();
    Optional<Finding> limit =
        overTime.stream().anyMatch(finding -> finding.kind().equals(Finding.Kind.STALLED.word()))
            ? Optional.empty()
            : new CounterFindings(gpus, profile.workingPct()).limit();
    return Stream.of(
            overTime.stream(),
            gpus.unused().stream(),
            limit.stream(),
            gpus.lagging().stream(),
            memory.smallerGpu(profile.workingPct()).stream(),
            memory.nearLimit().stream(),
            gpus.throttled().stream())
        .flatMap(found -> found)
        .toList();
  }

  /** The advice for an interactive job that sits idle. */
  String howToLeave(JobReport job) {
    return "It holds its GPUs for as long as it is left open. Leave it when you stop working, and give it a short time limit."
        + howToEnd(job);
  }

  String howToEnd(JobReport job) {
    String cancel = SchedulerSyntax.command(phrases.cancel(), job.job(), job.name(), job.account());
    return job.end() != null || cancel.isEmpty() ? "" : " To end it now: " + cancel;
  }

  /** The scheduler's words in brackets, if it has any. */
  static String quoted(String phrase) {
    return phrase.isEmpty() ? "" : " (" + phrase + ")";
  }
}
