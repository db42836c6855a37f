package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.gpuacct.model.JobState;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;

/** The findings that follow from how full a job's GPUs were. */
record MemoryFindings(GpuFindings gpus) {
  /** A job is given this much of a smaller GPU's memory and time at most. */
  private static final double FITS_SHARE = 0.8;

  /** The state out_of_memory is about the host's. */
  boolean failedFull() {
    return JobState.FAILED.word().equals(gpus.job().state()) && fullest().isPresent();
  }

  Optional<GpuReport> fullest() {
    return gpus.job().gpus().stream()
        .max(Comparator.comparingDouble(MemoryFindings::memoryPct))
        .filter(gpu -> memoryPct(gpu) >= gpus.settings().memoryAbovePct());
  }

  Optional<Finding> nearLimit() {
    return fullest()
        .flatMap(
            gpu ->
                gpus.found(
                    Finding.Kind.NEAR_MEMORY_LIMIT,
                    failedFull() ? "Failed with its GPU memory full" : "Near the memory limit",
                    gpus.names(List.of(gpu))
                        + " reached "
                        + Units.bytes(gpu.memoryPeakBytes())
                        + " of "
                        + Units.bytes(gpu.memoryTotalBytes())
                        + ".",
                    null,
                    (failedFull()
                            ? "It probably ran out of memory."
                            : "A little more would end the run.")
                        + " Use a smaller batch or a larger GPU, unless your framework reserves all memory on purpose."));
  }

  /** One that has room for the job's work as well as for its memory. */
  Optional<Finding> smallerGpu(double workingPct) {
    JobReport job = gpus.job();
    Long peakBytes = job.memoryPeakBytes();
    GpuReport own = job.gpus().get(gpus.used().getFirst());
    long totalBytes =
        job.gpus().stream()
            .mapToLong(gpu -> requireNonNullElse(gpu.memoryTotalBytes(), 0L))
            .min()
            .orElse(0);
    double filledPct = workingPct * requireNonNullElse(gpus.smShare(), 1.0);
    if (peakBytes == null || filledPct >= gpus.settings().smallerBelowPct()) {
      return Optional.empty();
    }
    // A card's speed goes roughly with its memory.
    ToDoubleFunction<SchedulerSyntax.GpuType> speed =
        type ->
            GpuSpeed.of(type, requireNonNullElse(own.model(), ""))
                .map(known -> known.least() / own.share())
                .orElse((double) type.memoryBytes() / totalBytes);
    return gpus.advisor().types().stream()
        .filter(
            type ->
                peakBytes <= FITS_SHARE * type.memoryBytes()
                    && type.memoryBytes() <= FITS_SHARE * totalBytes)
        .filter(type -> gpus.used().size() == 1 || !type.isSlice())
        .filter(type -> filledPct / 100 <= FITS_SHARE * speed.applyAsDouble(type))
        .min(Comparator.comparingLong(SchedulerSyntax.GpuType::memoryBytes))
        .flatMap(
            type ->
                gpus.found(
                    Finding.Kind.SMALLER_GPU,
                    "Would fit a smaller GPU",
                    "It used at most "
                        + Units.bytes(peakBytes)
                        + " of "
                        + Units.bytes(totalBytes)
                        + ", at "
                        + Units.percent(workingPct)
                        + " utilization"
                        + (job.smActivityPct() == null
                            ? "."
                            : " and " + Units.percent(job.smActivityPct()) + " SM activity."),
                    job.countedGpuSeconds()
                        * gpus.used().size()
                        / job.gpuCount()
                        * (1 - (double) type.memoryBytes() / totalBytes),
                    "Try "
                        + type.name()
                        + ", which has "
                        + Units.bytes(type.memoryBytes())
                        + Advisor.quoted(
                            type.request(
                                Math.ceilDiv(gpus.used().size(), Math.max(1, job.nodes().size()))))
                        + "."));
  }

  private static double memoryPct(GpuReport gpu) {
    return gpu.memoryPeakBytes() == null || gpu.memoryTotalBytes() == null
        ? 0
        : 100.0 * gpu.memoryPeakBytes() / gpu.memoryTotalBytes();
  }
}
