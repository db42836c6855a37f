package org.gpuacct.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

public final class RandomSamples {
  private RandomSamples() {}

  /** Samples in order of time, with gaps between them and unknown values in them. */
  public static List<Sample> series(Random random, int count) {
    List<Sample> samples = new ArrayList<>();
    long endMs = 1_800_000_000_000L;
    for (int i = 0; i < count; i++) {
      long startMs = endMs + (random.nextInt(5) == 0 ? random.nextInt(100_000) : 0);
      endMs = startMs + 1 + random.nextInt(10_000);
      Sample.Builder sample = Sample.over(startMs, endMs);
      for (Metric metric : Metric.ALL) {
        long most =
            switch (metric) {
              case UTILIZATION_PERMILLE, BANDWIDTH_PERMILLE -> 1001;
              case UNMEASURED_MS -> endMs - startMs;
              default -> 1L << random.nextInt(40);
            };
        sample.set(metric, random.nextInt(4) == 0 ? null : random.nextLong(most));
      }
      samples.add(sample.build());
    }
    return samples;
  }
}
