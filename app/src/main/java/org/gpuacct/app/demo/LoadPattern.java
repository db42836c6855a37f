package org.gpuacct.app.demo;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Phase;

/** What a simulated job does with its GPUs. */
enum LoadPattern {
  BUSY("train-llm"),
  IDLE("notebook"),
  BURSTY("slow-loader"),
  ONE_OF_FOUR("forgot-ddp"),
  HUNG("nccl-hang"),
  CHATTY("all-reduce"),
  TRIAL("lr-sweep"),
  TRIAL_ON_CPU("lr-sweep"),
  TRIAL_TOO_LARGE("lr-sweep");

  private static final long MINUTE_MS = 60_000;
  private static final long START_UP_MS = 4 * MINUTE_MS;
  private static final long ROUND_MS = 15 * MINUTE_MS;
  private static final Map<Metric, Long> COMPUTING = counters(850, 480, 9_000);
  private static final Map<Metric, Long> LIGHT = counters(420, 160, 0);
  private static final Map<Metric, Long> EXCHANGING = counters(300, 120, 70_000);

  private final String jobName;

  LoadPattern(String jobName) {
    this.jobName = jobName;
  }

  String jobName() {
    return jobName;
  }

  int gpuCount() {
    return switch (this) {
      case IDLE, TRIAL, TRIAL_ON_CPU, TRIAL_TOO_LARGE -> 1;
      case BURSTY -> 2;
      case BUSY, ONE_OF_FOUR, HUNG, CHATTY -> 4;
    };
  }

  JobState outcome(Random random) {
    return this == HUNG || this == IDLE
        ? JobState.TIMEOUT
        : random.nextInt(6) == 0 ? JobState.FAILED : JobState.COMPLETED;
  }

  /** The load on the job's GPU of a rank, at an age. The same arguments give the same load. */
  SimulatedGpus.Load load(int rank, long ageMs) {
    long noise = new SplittableRandom(ageMs / 1000 * 31 + rank).nextLong(60);
    if (this == IDLE || this == TRIAL_ON_CPU || (this == ONE_OF_FOUR && rank > 0)) {
      return SimulatedGpus.Load.IDLE;
    }
    if (this == TRIAL_TOO_LARGE) {
      return new SimulatedGpus.Load(noise, 79L << 30, 90);
    }
    long gib =
        Math.min(ageMs, START_UP_MS)
            * (this == BURSTY ? 22 + 9 * rank : this == TRIAL ? 8 : 62)
            / START_UP_MS;
    if (this == HUNG && ageMs > 25 * MINUTE_MS) {
      return new SimulatedGpus.Load(1000, gib << 30, 110);
    }
    boolean waits =
        ageMs < START_UP_MS
            || (this == BURSTY
                ? (ageMs / MINUTE_MS) % 15 >= 9 - 4 * rank
                : (ageMs / MINUTE_MS) % 40 == 39);
    long permille = waits ? noise : (this == TRIAL ? 620 : 930) + noise;
    return new SimulatedGpus.Load(
        permille,
        gib << 30,
        70 + permille * 55 / 100,
        switch (this) {
          case BUSY, BURSTY -> COMPUTING;
          case TRIAL -> LIGHT;
          case CHATTY -> EXCHANGING;
          default -> Map.of();
        });
  }

  /** The mark that it sets at an age, if any. */
  Optional<String> markAt(long ageMs) {
    if (this != BURSTY) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        ageMs == 0
            ? "start-up"
            : ageMs == START_UP_MS || ageMs % ROUND_MS == 0
                ? "train"
                : ageMs % ROUND_MS == 9 * MINUTE_MS ? "load" : null);
  }

  List<Phase> steps(JobFacts job) {
    long trainingMs = job.startMs() + START_UP_MS;
    return this != BUSY
        ? List.of()
        : List.of(
            new Phase(job.attempt().key(), "0", "unpack", job.startMs(), trainingMs, List.of()),
            new Phase(job.attempt().key(), "1", "python", trainingMs, job.endMs(), List.of()));
  }

  private static Map<Metric, Long> counters(long smPermille, long tensorPermille, long linkMibps) {
    return Map.of(
        Metric.SM_PERMILLE,
        smPermille,
        Metric.TENSOR_PERMILLE,
        tensorPermille,
        Metric.PEAK_FLOPS_PERMILLE,
        tensorPermille * 1755 / 1980,
        Metric.SM_CLOCK_MEGAHERTZ,
        1755L,
        Metric.OCCUPANCY_PERMILLE,
        smPermille / 3,
        Metric.DRAM_PERMILLE,
        smPermille / 2,
        Metric.PCIE_IN_MIBPS,
        600L,
        Metric.PCIE_OUT_MIBPS,
        80L,
        Metric.LINK_IN_MIBPS,
        linkMibps,
        Metric.LINK_OUT_MIBPS,
        linkMibps);
  }
}
