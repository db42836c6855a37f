package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Units;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;

/** The findings that follow from how a job went over time, on the GPUs that it used. */
final class ProfileFindings {
  private static final double SATURATED_SHARE = 0.85;

  /** A job that nothing confines may take more cores than it asked for, and lacks none. */
  private static final double UNCONFINED_SHARE = 1.15;

  private final Advisor advisor;
  private final JobReport job;
  private final List<HostReport> hosts;
  private final JobProfile profile;
  private final Optional<JobProfile.Stretch> start;
  private final Optional<JobProfile.Stretch> tail;
  private final int usedCount;

  /** Between the idle start and the idle tail. */
  private final double workingSeconds;

  private final double busySeconds;

  ProfileFindings(
      Advisor advisor,
      JobReport job,
      List<Integer> used,
      List<HostReport> hosts,
      SampleSource series) {
    this.advisor = advisor;
    this.job = job;
    this.hosts = hosts;
    profile = new JobProfile(series, job.gpus(), used, advisor.settings());
    start = profile.idleStart();
    tail = profile.idleTail();
    usedCount = used.size();
    Usage edges =
        Stream.of(start, tail)
            .flatMap(Optional::stream)
            .map(JobProfile.Stretch::usage)
            .reduce(Usage.NONE, Usage::plus);
    workingSeconds =
        used.stream().map(job.gpus()::get).mapToDouble(GpuFindings::measuredSeconds).sum()
            - edges.measuredMs() / 1e3;
    busySeconds =
        used.stream().map(job.gpus()::get).mapToDouble(GpuFindings::busySeconds).sum()
            - edges.busyUs() / 1e6;
  }

  double workingPct() {
    return Math.clamp(100 * busySeconds / Math.max(1, workingSeconds), 0, 100);
  }

  List<Finding> all() {
    return Stream.of(
            profile.stall().map(this::stalled),
            start.map(this::idleStart),
            tail.map(this::idleTail),
            starved().or(this::lowUse))
        .flatMap(Optional::stream)
        .toList();
  }

  private Finding stalled(JobProfile.Stretch stall) {
    double seconds = stall.time().lengthMs() / 1e3;
    return advisor
        .settings()
        .finding(
            Finding.Kind.STALLED,
            "Probably stalled",
            "For "
                + Units.span(seconds)
                + " utilization read "
                + Units.percent(stall.usage().utilizationPct())
                + " at only "
                + Units.watts(stall.usage().powerMeanWatts())
                + ", with flat memory. A GPU that waits in a hung collective looks so.",
            seconds * usedCount,
            "Check in the job's output whether it made progress, and give its collectives a timeout."
                + advisor.howToEnd(job));
  }

  private Finding idleStart(JobProfile.Stretch edge) {
    return advisor
        .settings()
        .finding(
            Finding.Kind.IDLE_START,
            "Long idle start",
            "Utilization was "
                + Units.percent(edge.usage().utilizationPct())
                + " in the first "
                + share(edge),
            edge.usage().idleSeconds(),
            "Download, compile and prepare data beforehand, in a job without GPUs.");
  }

  private Finding idleTail(JobProfile.Stretch edge) {
    return advisor
        .settings()
        .finding(
            Finding.Kind.IDLE_TAIL,
            "Long idle tail",
            "Utilization was "
                + Units.percent(edge.usage().utilizationPct())
                + " in the last "
                + share(edge),
            edge.usage().idleSeconds(),
            advisor.traits().isInteractive()
                ? advisor.howToLeave(job)
                : "End the job when its GPU work is done, and leave what follows to a job without GPUs."
                    + advisor.howToEnd(job));
  }

  private Optional<Finding> starved() {
    if (workingPct() >= advisor.settings().starvedBelowPct()) {
      return Optional.empty();
    }
    Optional<SawTooth> saw = profile.sawTooth();
    Optional<HostReport> saturated =
        hosts.stream().filter(ProfileFindings::isSaturated).findFirst();
    if (saw.isEmpty() && saturated.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        advisor
            .settings()
            .finding(
                Finding.Kind.STARVED,
                saw.isPresent() ? "Starved, in a regular saw-tooth" : "Starved of cores",
                level()
                    + saturated.map(this::saturation).orElseGet(this::spareCores)
                    + "."
                    + saw.map(
                            beat ->
                                " Utilization swung between "
                                    + Units.percent(beat.lowPct())
                                    + " and "
                                    + Units.percent(beat.highPct())
                                    + " about every "
                                    + Units.span(beat.periodMs() / 1e3)
                                    + ", "
                                    + beat.cycles()
                                    + " times.")
                        .orElse(""),
                workingSeconds - busySeconds,
                saturated
                    .map(this::moreCores)
                    .orElse(
                        "The GPUs wait for something in each round. Load data ahead with more workers, keep it on fast local storage, and write checkpoints less often.")));
  }

  private Optional<Finding> lowUse() {
    return workingPct() >= advisor.settings().lowBelowPct()
        ? Optional.empty()
        : Optional.of(
            advisor
                .settings()
                .finding(
                    Finding.Kind.LOW_USE,
                    "Low utilization",
                    level() + spareCores() + ".",
                    workingSeconds - busySeconds,
                    "Profile the program to see what the GPUs wait for. Larger batches, or several runs on one GPU, often help."));
  }

  private String share(JobProfile.Stretch edge) {
    return Units.span(edge.time().lengthMs() / 1e3)
        + " of "
        + Units.span(job.elapsedSeconds())
        + ".";
  }

  private String level() {
    return (usedCount == 1 ? "GPU" : "GPUs")
        + " at "
        + Units.percent(workingPct())
        + (start.isPresent() || tail.isPresent() ? " while at work" : "");
  }

  private String saturation(HostReport host) {
    int cores = requireNonNull(host.cores());
    return (cores == 1 ? ", its one core" : ", all " + cores + " cores")
        + (hosts.size() > 1 ? " on " + host.node() : "")
        + " saturated";
  }

  private String spareCores() {
    return hosts.stream()
        .max(Comparator.comparingDouble(HostReport::cpuMeanCores))
        .map(
            host ->
                ", with "
                    + Units.number(host.cpuMeanCores())
                    + (host.cores() == null ? "" : " of " + host.cores())
                    + " cores busy")
        .orElse("");
  }

  private String moreCores(HostReport host) {
    int cores = 2 * requireNonNull(host.cores());
    long gpus =
        Math.max(1, job.gpus().stream().filter(gpu -> host.node().equals(gpu.node())).count());
    return "Ask for more cores"
        + Advisor.quoted(
            advisor
                .phrases()
                .cores()
                .replace("{n}", String.valueOf(cores))
                .replace("{each}", String.valueOf(Math.ceilDiv(cores, gpus))))
        + ", and start as many data loaders.";
  }

  static boolean isSaturated(HostReport host) {
    Integer cores = host.cores();
    return cores != null
        && host.cpuMeanCores() >= SATURATED_SHARE * cores
        && host.cpuMeanCores() <= UNCONFINED_SHARE * cores;
  }
}
