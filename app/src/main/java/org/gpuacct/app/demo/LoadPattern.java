package org.gpuacct.app.demo;

import java.util.SplittableRandom;
import org.gpuacct.gpus.simulated.SimulatedGpus;

/** What a simulated job does with its GPUs. */
enum LoadPattern {
  BUSY("train-llm"),
  IDLE("notebook"),
  BURSTY("slow-loader"),
  ONE_OF_FOUR("forgot-ddp"),
  HUNG("nccl-hang");

  private static final long MINUTE_MS = 60_000;
  private static final long START_UP_MS = 4 * MINUTE_MS;

  private final String jobName;

  LoadPattern(String jobName) {
    this.jobName = jobName;
  }

  String jobName() {
    return jobName;
  }

  /** The load on the job's GPU of a rank, at an age. The same arguments give the same load. */
  SimulatedGpus.Load load(int rank, long ageMs) {
    long noise = new SplittableRandom(ageMs / 1000 * 31 + rank).nextLong(60);
    if (this == IDLE || (this == ONE_OF_FOUR && rank > 0)) {
      return SimulatedGpus.Load.IDLE;
    }
    long gib = Math.min(ageMs, START_UP_MS) * (this == BURSTY ? 22 + 9 * rank : 62) / START_UP_MS;
    if (this == HUNG && ageMs > 25 * MINUTE_MS) {
      return new SimulatedGpus.Load(1000, gib << 30, 110);
    }
    boolean waits =
        ageMs < START_UP_MS
            || (this == BURSTY
                ? (ageMs / MINUTE_MS) % 15 >= 9 - 4 * rank
                : (ageMs / MINUTE_MS) % 40 == 39);
    long permille = waits ? noise : 930 + noise;
    return new SimulatedGpus.Load(permille, gib << 30, 70 + permille * 55 / 100);
  }
}
