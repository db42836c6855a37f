package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;
import org.jspecify.annotations.Nullable;

/** The findings that follow from each GPU's totals. */
record GpuFindings(Advisor advisor, JobReport job) {
  /** A library that only starts keeps a GPU busy for less. */
  private static final double BLIP_SECONDS = 30;

  /** A GPU that was not measured may have done anything, so nothing else can be said. */
  Optional<Finding> poorlyMeasured() {
    List<GpuReport> poor =
        where(gpu -> gpu.utilizationPct() == null || gpu.measuredPct() < settings().measuredPct());
    if (poor.isEmpty() && job.gpus().size() == job.gpuCount()) {
      return Optional.empty();
    }
    return found(
        Finding.Kind.POORLY_MEASURED,
        "Too little was measured to judge this job",
        "Utilization is known for "
            + Units.percent(job.measuredPct())
            + " of the time held"
            + (poor.isEmpty() || poor.size() == job.gpuCount()
                ? ""
                : "; the gaps are on " + names(poor))
            + ".",
        null,
        "Nothing here says that the job is idle."
            + ((!poor.isEmpty() && poor.stream().allMatch(gpu -> gpu.limitation() != null))
                    || job.imported()
                ? ""
                : " On a cluster, tell the admin if this keeps happening."));
  }

  Optional<Finding> neverUsed() {
    if (!used().isEmpty()) {
      return Optional.empty();
    }
    if (!advisor.traits().askedForGpus()) {
      return found(
          Finding.Kind.UNREQUESTED_GPUS,
          "Held " + Units.count(job.gpuCount(), "GPU") + " that it did not ask for",
          "It had its nodes to itself, and so their GPUs too. They were idle for "
              + Units.span(job.elapsedSeconds())
              + ", and no other job could have them.",
          job.idleGpuSeconds(),
          "Run it on nodes without GPUs, or ask for the cores and memory that it needs instead of whole nodes.");
    }
    boolean isOne = job.gpuCount() == 1;
    boolean isOpen = advisor.traits().isInteractive();
    return found(
        Finding.Kind.NEVER_USED,
        (job.end() == null ? "Has not used its GPU" : "Never used its GPU")
            + (isOne ? "" : "s")
            + (isOpen ? ", in an interactive job that was left open" : ""),
        "Utilization was "
            + Units.percent(job.utilizationPct())
            + " over "
            + Units.span(job.elapsedSeconds())
            + (job.memoryPeakBytes() == null
                ? "."
                : ", with at most "
                    + Units.bytes(job.memoryPeakBytes())
                    + " of GPU memory in use."),
        job.idleGpuSeconds(),
        isOpen
            ? advisor.howToLeave(job)
            : "Check that the program is built for GPUs and finds "
                + (isOne ? "it" : "them")
                + ". If it needs none, submit it without asking for a GPU.");
  }

  /** Of a job that has only a mean over all its GPUs, nothing else can be said. */
  Optional<Finding> neverUsedByRecord() {
    return job.measuredPct() >= settings().measuredPct()
            && Objects.equals(job.busyGpuSeconds(), 0.0)
        ? neverUsed()
        : Optional.empty();
  }

  Optional<Finding> unused() {
    List<GpuReport> idle = where(this::isUnused);
    int usedCount = job.gpuCount() - idle.size();
    if (idle.isEmpty()) {
      return Optional.empty();
    }
    return found(
        Finding.Kind.UNUSED_GPUS,
        "Used " + usedCount + " of its " + job.gpuCount() + " GPUs",
        names(idle)
            + " stayed idle, while the "
            + (usedCount == 1 ? "other" : "others")
            + " ran at "
            + Units.percent(meanPct(where(gpu -> !isUnused(gpu))))
            + ".",
        idle.stream().mapToDouble(gpu -> measuredSeconds(gpu) - busySeconds(gpu)).sum(),
        "Ask for "
            + Units.count(usedCount, "GPU")
            + Advisor.quoted(gpuRequest(usedCount))
            + ", or start a process on each one.");
  }

  Optional<Finding> lagging() {
    List<GpuReport> working = used().stream().map(job.gpus()::get).toList();
    if (working.size() < 2) {
      return Optional.empty();
    }
    GpuReport last = working.getLast();
    List<GpuReport> others = working.subList(0, working.size() - 1);
    if (pct(others.getLast()) - pct(last) < settings().lagPoints()) {
      return Optional.empty();
    }
    return found(
        Finding.Kind.LAGGING_GPU,
        "One GPU lags behind",
        names(List.of(last))
            + " ran at "
            + Units.percent(pct(last))
            + ", and the rest at "
            + Units.percent(meanPct(others))
            + ".",
        measuredSeconds(last) * (meanPct(others) - pct(last)) / 100,
        "Share the work evenly, and check that this GPU's process gets its data and cores as the others do.");
  }

  Optional<Finding> throttled() {
    List<GpuReport> slow =
        where(
            gpu ->
                gpu.throttledSeconds() * gpu.share()
                    > gpu.gpuSeconds() * settings().throttledAbovePct() / 100);
    double seconds = slow.stream().mapToDouble(GpuReport::throttledSeconds).sum();
    return slow.isEmpty()
        ? Optional.empty()
        : found(
            Finding.Kind.THROTTLED,
            "Throttled",
            "Heat or the power supply slowed "
                + names(slow)
                + " for "
                + Units.span(seconds / slow.size())
                + slow.stream()
                    .flatMap(gpu -> Stream.ofNullable(gpu.temperaturePeakCelsius()))
                    .max(Long::compare)
                    .map(peak -> ", at up to " + Units.celsius(peak))
                    .orElse("")
                + ".",
            null,
            "That is the machine's fault and not the job's. Send this report to its admin.");
  }

  /** Their positions, the busiest first. */
  List<Integer> used() {
    return IntStream.range(0, job.gpus().size())
        .boxed()
        .filter(position -> !isUnused(job.gpus().get(position)))
        .sorted(Comparator.comparingDouble(position -> -pct(job.gpus().get(position))))
        .toList();
  }

  static double measuredSeconds(GpuReport gpu) {
    return gpu.gpuSeconds() * gpu.measuredPct() / 100;
  }

  static double busySeconds(GpuReport gpu) {
    return measuredSeconds(gpu) * pct(gpu) / 100;
  }

  /** How much of a GPU the job's kernels filled while they ran; null where that is not measured. */
  @Nullable Double smShare() {
    Double smPct = job.smActivityPct();
    double pct = requireNonNullElse(job.utilizationPct(), 0.0);
    return smPct == null
            || pct == 0
            || job.gpus().stream().anyMatch(gpu -> gpu.smActivityPct() == null)
        ? null
        : Math.min(1, smPct / pct);
  }

  /** Beside a GPU that did much more, a long job's blips may add up to more. */
  private boolean isUnused(GpuReport gpu) {
    return pct(gpu) < RunningSum.IDLE_BELOW_PCT
        && gpu.undividedSeconds() == 0
        && (busySeconds(gpu) / gpu.share() < BLIP_SECONDS
            || job.gpus().stream().anyMatch(other -> pct(other) > 50 * pct(gpu)));
  }

  String names(List<GpuReport> gpus) {
    if (gpus.stream().anyMatch(gpu -> gpu.uuid() == null)) {
      return Units.count(gpus.size(), "GPU")
          + " on "
          + Units.some(gpus.stream().map(GpuReport::node).distinct().toList());
    }
    boolean isOneNode = job.gpus().stream().map(GpuReport::node).distinct().count() == 1;
    return (gpus.size() == 1 ? "GPU " : "GPUs ")
        + Units.some(
            gpus.stream().map(gpu -> (isOneNode ? "" : gpu.node() + ":") + label(gpu)).toList());
  }

  /** Each vendor numbers its own. */
  private String label(GpuReport gpu) {
    return job.gpus().stream()
            .anyMatch(
                other ->
                    other.label().equals(gpu.label())
                        && Objects.equals(other.node(), gpu.node())
                        && !Objects.equals(other.model(), gpu.model()))
        ? gpu.label() + " (" + gpu.model() + ")"
        : gpu.label();
  }

  private String gpuRequest(int count) {
    return advisor.phrases().gpus().replace("{n}", String.valueOf(count));
  }

  private List<GpuReport> where(Predicate<GpuReport> wanted) {
    return job.gpus().stream().filter(wanted).toList();
  }

  AdviceSettings settings() {
    return advisor.settings();
  }

  Optional<Finding> found(
      Finding.Kind kind,
      String title,
      String evidence,
      @Nullable Double gpuSeconds,
      String advice) {
    return Optional.of(settings().finding(kind, title, evidence, gpuSeconds, advice));
  }

  private static double pct(GpuReport gpu) {
    return requireNonNullElse(gpu.utilizationPct(), 0.0);
  }

  private static double meanPct(List<GpuReport> gpus) {
    return gpus.stream().mapToDouble(GpuFindings::pct).average().orElse(0);
  }
}
