package org.gpuacct.reports.advice;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.model.RunningSum;
import org.gpuacct.model.Unit;
import org.gpuacct.model.Units;
import org.gpuacct.reports.Finding;

/**
 * What holds a job back while it reads as busy, by its GPUs' counters. That time is not idle, so
 * none is put at stake.
 */
record CounterFindings(GpuFindings gpus, double workingPct) {
  /** A collective's kernels, and a wait for a copy, leave most SMs empty. */
  private static final double FILLED_BELOW = 0.5;

  private static final double LINK_MIBPS = 10 << 10;
  private static final double PCIE_MIBPS = 4 << 10;
  private static final double ONE_WAY = 3;
  private static final double DRAM_ABOVE_PCT = 70;
  private static final double PIPES_BELOW_PCT = 10;
  private static final double FP32_ABOVE_PCT = 30;

  /** The first that applies, since each explains the signs of the later ones. */
  Optional<Finding> limit() {
    return hostCopies()
        .or(
            () ->
                workingPct < gpus.settings().lowBelowPct()
                    ? Optional.empty()
                    : communication()
                        .or(this::smallKernels)
                        .or(this::memoryBound)
                        .or(this::noTensorCores));
  }

  private Optional<Finding> hostCopies() {
    double in = atWork(Metric.PCIE_IN_MIBPS);
    return in >= PCIE_MIBPS
            && in >= ONE_WAY * atWork(Metric.PCIE_OUT_MIBPS)
            && workingPct / 100 * requireNonNullElse(gpus.smShare(), 1.0) < FILLED_BELOW
        ? gpus.found(
            Finding.Kind.HOST_COPY_BOUND,
            "Bound by copies from the host",
            "Each GPU took in "
                + Unit.MIB_PER_SECOND.text(in)
                + " over PCIe, while SM activity was "
                + Units.percent(gpus.job().smActivityPct())
                + ".",
            null,
            "Keep data on the GPU between steps, or send it in a smaller form and decode it there. Copy from pinned memory, beside the computation.")
        : Optional.empty();
  }

  /** Between nodes, and between cards with no links, it goes both ways over PCIe. */
  private Optional<Finding> communication() {
    Double smShare = gpus.smShare();
    double links = atWork(Metric.LINK_IN_MIBPS) + atWork(Metric.LINK_OUT_MIBPS);
    double pcie = 2 * Math.min(atWork(Metric.PCIE_IN_MIBPS), atWork(Metric.PCIE_OUT_MIBPS));
    return gpus.used().size() > 1
            && smShare != null
            && smShare < FILLED_BELOW
            && (links >= LINK_MIBPS || pcie >= PCIE_MIBPS)
        ? gpus.found(
            Finding.Kind.COMMUNICATION_BOUND,
            "Probably bound by communication",
            filled()
                + ", while each GPU exchanged "
                + (links >= LINK_MIBPS
                    ? Unit.MIB_PER_SECOND.text(links) + " over its links."
                    : Unit.MIB_PER_SECOND.text(pcie) + " over PCIe."),
            null,
            "Compute more between exchanges, with larger batches or accumulated gradients, and let the two overlap. Fewer GPUs may finish almost as soon.")
        : Optional.empty();
  }

  /** One small kernel reads as 100 % busy. */
  private Optional<Finding> smallKernels() {
    Double smShare = gpus.smShare();
    Double tensorPct = gpus.job().tensorActivityPct();
    return smShare == null || 100 * smShare >= gpus.settings().smBelowPct()
        ? Optional.empty()
        : gpus.found(
            Finding.Kind.SMALL_KERNELS,
            "Busy, with kernels that fill little of the GPU",
            filled()
                + (tensorPct == null
                    ? "."
                    : " and tensor activity " + Units.percent(tensorPct) + "."),
            null,
            "Use larger batches, or run several processes on each GPU."
                + (tensorPct != null && tensorPct < RunningSum.IDLE_BELOW_PCT
                    ? " If it multiplies matrices, mixed precision would put the tensor cores to work."
                    : ""));
  }

  private Optional<Finding> memoryBound() {
    double pipesPct =
        Stream.of(
                Metric.TENSOR_PERMILLE,
                Metric.FP64_PERMILLE,
                Metric.FP32_PERMILLE,
                Metric.FP16_PERMILLE)
            .mapToDouble(this::whileBusy)
            .max()
            .orElseThrow();
    return gpus.job().tensorActivityPct() != null
            && whileBusy(Metric.DRAM_PERMILLE) >= DRAM_ABOVE_PCT
            && pipesPct < PIPES_BELOW_PCT
        ? gpus.found(
            Finding.Kind.MEMORY_BOUND,
            "Bound by memory bandwidth",
            "While kernels ran, they used "
                + Units.percent(whileBusy(Metric.DRAM_PERMILLE))
                + " of the memory's bandwidth, and no arithmetic unit for more than "
                + Units.percent(pipesPct)
                + " of the time.",
            null,
            "Move fewer bytes: use a lower precision, fuse kernels, or do more with each read, as larger batches do. Only a GPU with faster memory would be faster.")
        : Optional.empty();
  }

  private Optional<Finding> noTensorCores() {
    double singlePct = whileBusy(Metric.FP32_PERMILLE) + whileBusy(Metric.FP16_PERMILLE);
    return gpus.job().tensorActivityPct() != null
            && whileBusy(Metric.TENSOR_PERMILLE) < RunningSum.IDLE_BELOW_PCT
            && singlePct >= FP32_ABOVE_PCT
        ? gpus.found(
            Finding.Kind.NO_TENSOR_CORES,
            "No tensor cores in use",
            "While kernels ran, the FP32 and FP16 pipes worked "
                + Units.percent(Math.min(100, singlePct))
                + " of the time, and the tensor cores "
                + Units.percent(whileBusy(Metric.TENSOR_PERMILLE))
                + ".",
            null,
            "If it multiplies matrices, as neural networks do, switch on TF32 or mixed precision, which is often several times as fast. Other programs have no use for them.")
        : Optional.empty();
  }

  private String filled() {
    return "Utilization was "
        + Units.percent(gpus.job().utilizationPct())
        + ", but SM activity only "
        + Units.percent(gpus.job().smActivityPct());
  }

  /** The mean on the GPUs that were used, between an idle start and an idle tail; 0 if unknown. */
  private double atWork(Metric metric) {
    return perBusyPct(metric) * workingPct;
  }

  private double whileBusy(Metric metric) {
    return Math.min(100, perBusyPct(metric) * 100);
  }

  private double perBusyPct(Metric metric) {
    double pct = requireNonNullElse(gpus.job().utilizationPct(), 0.0);
    return pct == 0
        ? 0
        : requireNonNullElse(gpus.job().get(metric.figure()), 0).doubleValue() / pct;
  }
}
