package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.JobState;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.FitReport;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobReport;
import org.jspecify.annotations.Nullable;

/**
 * Gathers what some runs needed, and works out what to ask for. The run that needed most decides.
 */
public final class Fit {
  /** Of cores, host memory and time. */
  private static final double MARGIN = 1.25;

  private static final double FITS_SHARE = 0.9;
  private static final long TIME_STEP_SECONDS = 300;
  private static final Pattern OPTIONAL = Pattern.compile("\\[([^\\]]*)]");

  private final Advisor advisor;
  private final Needs roomy = new Needs();

  /** Those that failed with their memory full, and so need more than they show. */
  private final Needs full = new Needs();

  private final List<String> unusable = new ArrayList<>();
  private boolean isSimulated;

  private static final class Needs {
    final List<String> jobs = new ArrayList<>();
    final Set<String> models = new HashSet<>();

    /** On the busiest GPU, in seconds of a whole card, by its model. */
    final Map<String, Double> workSeconds = new HashMap<>();

    long memoryBytes;
    long cardBytes;
    int nodes;
    int gpusPerNode;
    int cores;
    long hostBytes;
    double completedSeconds;
    double longestSeconds;
    boolean lackedHostMemory;
    boolean isStarved;
    boolean hasTimedOut;
    boolean lacksSmActivity;
    boolean isNearlyFull;

    boolean usesSeveralGpus() {
      return nodes * gpusPerNode > 1;
    }
  }

  /** Takes that of the runs' cluster. */
  public Fit(Advisor advisor) {
    this.advisor = advisor;
  }

  /** Takes one that has been reviewed. */
  public void add(JobReport run) {
    isSimulated |= run.simulated();
    GpuFindings gpus = new GpuFindings(advisor, run);
    MemoryFindings memory = new MemoryFindings(gpus);
    boolean failedFull = memory.failedFull();
    List<GpuReport> used =
        failedFull ? run.gpus() : gpus.used().stream().map(run.gpus()::get).toList();
    if (used.isEmpty() || (!failedFull && gpus.poorlyMeasured().isPresent())) {
      unusable.add(run.job());
      return;
    }
    Needs needs = failedFull ? full : roomy;
    needs.jobs.add(run.job());
    needs.memoryBytes = Math.max(needs.memoryBytes, requireNonNullElse(run.memoryPeakBytes(), 0L));
    needs.isNearlyFull |= memory.fullest().isPresent();
    int nodes = (int) used.stream().map(GpuReport::node).distinct().count();
    needs.nodes = Math.max(needs.nodes, nodes);
    needs.gpusPerNode = Math.max(needs.gpusPerNode, Math.ceilDiv(used.size(), nodes));
    used.forEach(
        gpu ->
            needs.cardBytes =
                Math.max(needs.cardBytes, requireNonNullElse(gpu.memoryTotalBytes(), 0L)));
    for (HostReport host : requireNonNullElse(run.hosts(), List.<HostReport>of())) {
      addHost(needs, host, run.has(Finding.Kind.STARVED));
    }
    needs.models.add(requireNonNullElse(run.model(), ""));
    needs.longestSeconds = Math.max(needs.longestSeconds, run.elapsedSeconds());
    needs.lackedHostMemory |= run.state().equals(JobState.OUT_OF_MEMORY.word());
    needs.hasTimedOut |= run.state().equals(JobState.TIMEOUT.word());
    if (run.state().equals(JobState.COMPLETED.word())) {
      addWork(needs, run, used, gpus.smShare());
    }
  }

  private static void addHost(Needs needs, HostReport host, boolean isStarved) {
    boolean lacksCores = isStarved && ProfileFindings.isSaturated(host);
    int wanted = (int) Math.max(1, Math.ceil(host.cpuMeanCores() * MARGIN));
    int had = requireNonNullElse(host.cores(), wanted);
    needs.cores =
        Math.max(
            needs.cores, lacksCores ? 2 * had : ProfileFindings.isSaturated(host) ? had : wanted);
    needs.isStarved |= lacksCores;
    needs.hostBytes = Math.max(needs.hostBytes, host.memoryPeakBytes());
  }

  /** Only a run that was completed shows all of its work. */
  private static void addWork(
      Needs needs, JobReport run, List<GpuReport> used, @Nullable Double smShare) {
    needs.completedSeconds = Math.max(needs.completedSeconds, run.elapsedSeconds());
    needs.lacksSmActivity |= smShare == null;
    used.forEach(
        gpu ->
            needs.workSeconds.merge(
                requireNonNullElse(gpu.model(), ""),
                GpuFindings.busySeconds(gpu)
                    / (gpu.shared() ? gpu.share() : 1)
                    * requireNonNullElse(smShare, 1.0),
                Math::max));
  }

  public FitReport report(String subject) {
    boolean isAllFull = roomy.jobs.isEmpty() && !full.jobs.isEmpty();
    Needs needs = isAllFull ? full : roomy;
    boolean isKnown = !roomy.jobs.isEmpty();
    Long gib =
        needs.hostBytes == 0 || isAllFull || needs.lackedHostMemory
            ? null
            : Long.valueOf((long) Math.ceil(needs.hostBytes * MARGIN / (1 << 30)));
    Long seconds =
        needs.completedSeconds == 0 || needs.hasTimedOut
            ? null
            : Long.valueOf(
                (long) Math.ceil(needs.longestSeconds * MARGIN / TIME_STEP_SECONDS)
                    * TIME_STEP_SECONDS);
    Integer cores =
        needs.cores == 0 || isAllFull
            ? null
            : Integer.valueOf(Math.ceilDiv(needs.cores, needs.gpusPerNode) * needs.gpusPerNode);
    List<FitReport.Type> types =
        advisor.types().stream()
            .filter(type -> !type.isSlice() || !needs.usesSeveralGpus())
            .sorted(
                Comparator.comparingLong(SchedulerSyntax.GpuType::memoryBytes)
                    .thenComparing(SchedulerSyntax.GpuType::name))
            .map(type -> row(type, needs, isAllFull))
            .toList();
    return new FitReport(
        subject,
        needs.jobs.size(),
        needs.memoryBytes == 0 ? null : needs.memoryBytes,
        isKnown ? needs.nodes : null,
        isKnown ? needs.gpusPerNode : null,
        cores,
        gib == null ? null : gib << 30,
        seconds,
        isKnown ? flags(needs, cores, gib, seconds) : null,
        types,
        unknowns(needs, isAllFull),
        isSimulated);
  }

  private static FitReport.Type row(SchedulerSyntax.GpuType type, Needs needs, boolean isAllFull) {
    boolean isOpen =
        needs.memoryBytes == 0 || (isAllFull && FITS_SHARE * type.memoryBytes() > needs.cardBytes);
    Boolean fits =
        isOpen
            ? null
            : Boolean.valueOf(
                !isAllFull
                    && (needs.memoryBytes <= FITS_SHARE * type.memoryBytes()
                        || (needs.cardBytes > 0 && type.memoryBytes() >= needs.cardBytes)));
    List<Optional<Double>> seconds =
        needs.workSeconds.entrySet().stream()
            .map(
                work ->
                    GpuSpeed.of(type, work.getKey()).map(speed -> work.getValue() / speed.most()))
            .toList();
    Double least =
        seconds.stream()
            .flatMap(Optional::stream)
            .max(Double::compare)
            .map(Math::rint)
            .orElse(null);
    return new FitReport.Type(
        type.name(),
        type.memoryBytes(),
        fits,
        Boolean.FALSE.equals(fits) ? null : least,
        type.request().isEmpty() ? null : type.request(Math.max(1, needs.gpusPerNode)));
  }

  private @Nullable String flags(
      Needs needs, @Nullable Integer cores, @Nullable Long gib, @Nullable Long seconds) {
    String own =
        advisor.types().stream()
            .filter(type -> needs.models.equals(Set.of(type.name())) && !type.request().isEmpty())
            .map(type -> Matcher.quoteReplacement(type.request()))
            .findFirst()
            .orElse("$1");
    String text =
        advisor
            .phrases()
            .request()
            .replaceFirst("<(.*)>", own)
            .replace("{nodes}", String.valueOf(needs.nodes))
            .replace("{n}", String.valueOf(needs.gpusPerNode));
    if (cores != null) {
      text =
          text.replace("{cores}", cores.toString())
              .replace("{each}", String.valueOf(cores / needs.gpusPerNode));
    }
    if (gib != null) {
      text = text.replace("{gib}", gib.toString());
    }
    if (seconds != null) {
      text =
          text.replace(
              "{time}",
              String.format(Locale.ROOT, "%d:%02d:00", seconds / 3600, seconds / 60 % 60));
    }
    return text.isEmpty()
        ? null
        : OPTIONAL.matcher(text).replaceAll(part -> part.group().contains("{") ? "" : "$1");
  }

  private List<String> unknowns(Needs needs, boolean isAllFull) {
    List<String> all = new ArrayList<>();
    if (!unusable.isEmpty()) {
      all.add(
          "Left out, since they used no GPU or too little was measured: "
              + Units.some(unusable)
              + ".");
    }
    if (!full.jobs.isEmpty()) {
      all.add(
          (isAllFull
                  ? "How much memory it needs is unknown: "
                  : "Left out, since they need more memory than their GPU had: ")
              + Units.some(full.jobs)
              + (isAllFull
                  ? " failed with a full GPU. Choose a larger type, or make the job smaller."
                  : "."));
    }
    if (needs.jobs.isEmpty() || isAllFull) {
      return all;
    }
    if (needs.lackedHostMemory) {
      all.add(
          "How much host memory it needs is unknown, since a run was stopped for lack of it. Ask for more than that run had.");
    }
    if (needs.usesSeveralGpus()
        && advisor.types().stream().anyMatch(SchedulerSyntax.GpuType::isSlice)) {
      all.add("Slices are left out, since a program cannot use several together.");
    }
    if (needs.isNearlyFull) {
      all.add("Its memory was nearly full. Some frameworks reserve it all, and would run in less.");
    }
    if (needs.hasTimedOut || needs.completedSeconds == 0) {
      all.add(
          "How long it needs is unknown, since "
              + (needs.hasTimedOut ? "a run reached its time limit." : "no run was completed."));
    }
    if (needs.completedSeconds > 0) {
      all.add(
          "No other GPU was tried. The least time is that of the measured work alone, by the data sheets, and waits come on top. The time limit is for the GPUs that it ran on."
              + (needs.lacksSmActivity
                  ? " These GPUs do not tell how full they were while busy, so they count as full."
                  : ""));
    }
    all.add(
        needs.cores == 0
            ? "Its cores and host memory were not measured."
            : needs.isStarved
                ? "It was short of cores, so twice as many is a guess."
                : "Cores go by the mean use, so a short burst may want more.");
    return all;
  }
}
