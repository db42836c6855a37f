package org.gpuacct.agent.ledger;

import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.jspecify.annotations.Nullable;

/**
 * One sample of a shared GPU, and its holders' parts. The card's figures are the totals, and its
 * processes only say whose they are, so the parts never add up to more.
 */
final class SampleSplit {
  /** A look's memory belongs to the sample that it completes. */
  private static final long LOOK_DELAY_MS = 300;

  /** One who holds a share of the GPU. */
  record Holder(Holding job, int lane, double share) {}

  /**
   * The processes of one look.
   *
   * @param busyMs how long the GPU worked between the two times
   * @param processes null if they were not listed
   */
  record ProcessLook(long fromMs, long toMs, double busyMs, @Nullable List<GpuProcess> processes) {}

  private final Sample whole;
  private final List<Holder> holders;
  private final ProcessOwners owners;
  private final double[] ownMs;
  private final double[] guessedMs;
  private final long[] peakBytes;
  private double othersMs;

  SampleSplit(Sample whole, List<Holder> holders, List<ProcessLook> looks, ProcessOwners owners) {
    this.whole = whole;
    this.holders = holders;
    this.owners = owners;
    ownMs = new double[holders.size()];
    guessedMs = new double[holders.size()];
    peakBytes = new long[holders.size()];
    Arrays.fill(peakBytes, -1);
    for (ProcessLook look : looks) {
      long insideMs =
          Math.min(look.toMs(), whole.endMs()) - Math.max(look.fromMs(), whole.startMs());
      List<GpuProcess> processes = look.processes();
      if (insideMs > 0 && processes != null) {
        addWork(processes, look.busyMs() * insideMs / (look.toMs() - look.fromMs()));
        if (look.toMs() <= whole.endMs() + LOOK_DELAY_MS) {
          addMemory(processes);
        }
      }
    }
    if (totalMs() == 0) {
      guess(holders, 1);
    }
  }

  /** In the order of the holders. */
  Sample partOf(int holder) {
    double work = (ownMs[holder] + guessedMs[holder]) / totalMs();
    double share = holders.get(holder).share();
    double ofHolders = share / holders.stream().mapToDouble(Holder::share).sum();
    double busy = whole.getOrZero(Metric.UTILIZATION_PERMILLE) / 1e3;
    Sample.Builder part = whole.toBuilder();
    Metric.summedAs(Metric.Sum.MEAN).stream()
        .filter(metric -> metric != Metric.SM_CLOCK_MEGAHERTZ)
        .forEach(metric -> part.set(metric, scaled(metric, work)));
    if (whole.has(Metric.UTILIZATION_PERMILLE)) {
      part.set(Metric.SHARE_USED_PERMILLE, Math.round(1000 * busy * work / share));
      part.set(Metric.UNDIVIDED, busy > 0 && guessedMs[holder] > 0 ? 1L : null);
    }
    // What the card draws while it works goes by the work, and the rest by the shares.
    part.set(
        Metric.ENERGY_MILLIJOULES,
        scaled(Metric.ENERGY_MILLIJOULES, busy * work + (1 - busy) * ofHolders));
    part.set(
        Metric.ENERGY_ESTIMATED, whole.has(Metric.ENERGY_MILLIJOULES) ? Metric.FROM_CARD : null);
    return part.set(Metric.MEMORY_USED_BYTES, peakBytes[holder]).build();
  }

  private void addWork(List<GpuProcess> processes, double busyMs) {
    long work = processes.stream().mapToLong(GpuProcess::work).sum();
    if (work > 0) {
      for (GpuProcess process : processes) {
        credit(candidates(process), isPlaced(process), busyMs * process.work() / work);
      }
    } else if (busyMs > 0) {
      // Where the driver does not say who worked, it was one of those who are there.
      List<Holder> present =
          processes.stream().flatMap(process -> candidates(process).stream()).distinct().toList();
      boolean isSure =
          !processes.isEmpty()
              && processes.stream()
                  .allMatch(process -> isPlaced(process) && candidates(process).equals(present));
      credit(processes.isEmpty() ? holders : present, isSure, busyMs);
    }
  }

  private void credit(List<Holder> candidates, boolean isSure, double ms) {
    if (candidates.isEmpty()) {
      othersMs += ms;
    } else if (isSure) {
      ownMs[holders.indexOf(candidates.getFirst())] += ms;
    } else {
      guess(candidates, ms);
    }
  }

  private void guess(List<Holder> candidates, double ms) {
    double shares = candidates.stream().mapToDouble(Holder::share).sum();
    for (Holder candidate : candidates) {
      guessedMs[holders.indexOf(candidate)] += ms * candidate.share() / shares;
    }
  }

  /** A holder's memory is unknown while a process that may be its own cannot be placed. */
  private void addMemory(List<GpuProcess> processes) {
    for (int i = 0; i < holders.size(); i++) {
      long sureBytes = 0;
      boolean isInDoubt = false;
      for (GpuProcess process : processes) {
        Long bytes = process.memoryBytes();
        if (candidates(process).contains(holders.get(i))) {
          sureBytes += isPlaced(process) && bytes != null ? bytes : 0;
          isInDoubt |= bytes == null || (!isPlaced(process) && bytes > 0);
        }
      }
      peakBytes[i] = Math.max(peakBytes[i], isInDoubt && sureBytes == 0 ? -1 : sureBytes);
    }
  }

  /**
   * Those whose work a process may be doing. One in no job, as an MPS server or a container that a
   * daemon started, is its user's or else anyone's: no job may seem idle for want of a name.
   */
  private List<Holder> candidates(GpuProcess process) {
    ProcessOwners.Owner owner = owners.of(process.id());
    if (owner != null && owner.job() != null) {
      return holders.stream().filter(holder -> holder.job().isJob(owner.job())).toList();
    }
    List<Holder> users =
        holders.stream()
            .filter(holder -> owner != null && holder.job().attempt().user().equals(owner.user()))
            .toList();
    return users.isEmpty() ? holders : users;
  }

  /** Whether its job, or else its user, names just one holder. */
  private boolean isPlaced(GpuProcess process) {
    ProcessOwners.Owner owner = owners.of(process.id());
    List<Holder> candidates = candidates(process);
    return owner != null
        && candidates.size() == 1
        && (owner.job() != null
            || candidates.getFirst().job().attempt().user().equals(owner.user()));
  }

  private double totalMs() {
    return DoubleStream.of(ownMs).sum() + DoubleStream.of(guessedMs).sum() + othersMs;
  }

  /** Rounded down, so that the parts stay within the whole. */
  private @Nullable Long scaled(Metric metric, double part) {
    return whole.has(metric) ? (long) (whole.getOrZero(metric) * part + 1e-6) : null;
  }
}
