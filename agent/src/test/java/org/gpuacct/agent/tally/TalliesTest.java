package org.gpuacct.agent.tally;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Summary;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.schedulers.NodeRecords;
import org.junit.jupiter.api.Test;

class TalliesTest {
  private static final Gpu GPU = new Gpu("GPU-1", "model", 0, null);
  private static final Gpu OTHER = new Gpu("GPU-2", "model", 1, null);
  private static final Attempt ATTEMPT =
      new Attempt(new AttemptKey("c", "1", 0, null), "1", null, "alice", null, null, 1, 1);

  private Tallies tallies = new Tallies();

  private static Allocation held(Gpu gpu, long startMs, Long endMs) {
    return new Allocation(
        ATTEMPT, "n", gpu.uuid(), gpu, startMs, startMs, endMs, endMs != null, Portion.WHOLE);
  }

  private static Sample sample(long startMs, long endMs, Long permille) {
    return Sample.over(startMs, endMs)
        .set(Metric.UTILIZATION_PERMILLE, permille)
        .set(Metric.MEMORY_USED_BYTES, startMs)
        .build();
  }

  private static List<Batch.Series> series(Gpu gpu, Sample sample) {
    return List.of(new Batch.Series(gpu, List.of(sample)));
  }

  private void run(Gpu gpu, long fromS, long toS, Long permille) {
    for (long s = fromS; s < toS; s += 10) {
      tallies.addLook(series(gpu, sample(s * 1000, s * 1000 + 10_000, permille)), List.of());
    }
  }

  private long idleSeconds(long nowS) {
    return tallies.entries(nowS * 1000).getFirst().idleMs() / 1000;
  }

  @Test
  void theSumIsTheServersHoweverLateTheLedgerTellsAndWheneverTheAgentRestarts() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      tallies = new Tallies();
      int start = random.nextInt(20);
      int end = start + 10 + random.nextInt(50);
      int granted = start + random.nextInt(5);
      int restarted = random.nextInt(granted, end);
      int released = end + random.nextInt(5);
      List<Sample> samples = new ArrayList<>();
      for (int s = 0; s < 100; s++) {
        samples.add(
            sample(
                s * 1000L,
                s * 1000L + 1000,
                random.nextInt(9) == 0 ? null : random.nextLong(1001)));
        tallies.addLook(series(GPU, samples.getLast()), List.of());
        if (s == granted) {
          tallies.addAllocations(List.of(held(GPU, start * 1000L, null)));
        }
        if (s == restarted) {
          byte[] saved = tallies.save();
          tallies = new Tallies();
          tallies.restore(saved);
          tallies.addLook(series(GPU, samples.getLast()), List.of());
          tallies.addAllocations(List.of(held(GPU, start * 1000L, null)));
        }
        if (s == released) {
          tallies.addAllocations(List.of(held(GPU, start * 1000L, end * 1000L)));
        }
      }

      assertThat(tallies.entries(end * 1000L))
          .as("seed %d", seed)
          .extracting(NodeRecords.Entry::summary)
          .containsExactly(
              new Summary(1, (end - start) * 1000L, Usage.of(samples.subList(start, end))));
    }
  }

  @Test
  void aJobIsIdleSinceItsLastWorkOnAnyGpuAndNeverWhileUnmeasured() {
    tallies.addAllocations(List.of(held(GPU, 0, null), held(OTHER, 0, null)));
    run(GPU, 0, 300, 0L);
    run(OTHER, 0, 100, 10L);
    run(OTHER, 100, 300, 9L);
    assertThat(idleSeconds(300)).isEqualTo(200);

    run(GPU, 330, 400, 0L);
    run(OTHER, 330, 400, 0L);
    assertThat(idleSeconds(400)).as("a short gap adds nothing").isEqualTo(270);

    run(GPU, 400, 500, 0L);
    assertThat(idleSeconds(500)).as("one GPU is silent").isZero();
    run(OTHER, 500, 510, 0L);
    assertThat(idleSeconds(510)).isEqualTo(10);
    run(OTHER, 510, 520, null);
    assertThat(idleSeconds(520)).isZero();
  }

  @Test
  void aPreviewCountsOnceAndOnlyIfItBeginsInsideTheJob() {
    tallies.addAllocations(List.of(held(GPU, 5_000, null)));
    tallies.addLook(List.of(), series(GPU, sample(0, 5_100, 1000L)));
    assertThat(tallies.entries(5_100).getFirst().summary().usage()).isEqualTo(Usage.NONE);

    tallies.addLook(List.of(), series(GPU, sample(5_000, 7_000, 500L)));
    assertThat(tallies.entries(7_000).getFirst().summary().usage().busySeconds()).isEqualTo(1);

    tallies.addLook(series(GPU, sample(5_000, 10_000, 500L)), List.of());
    assertThat(tallies.entries(10_000).getFirst().summary().usage().busySeconds()).isEqualTo(2.5);
  }

  @Test
  void talliesOfVersion1GoOn() {
    Tallies restored = new Tallies();
    restored.restore(
        Base64.getDecoder()
            .decode(
                "AgICYwI3AgACCgI3AAphbGljZQAAAgICbgIwAgpHUFUtMQptb2RlbAQCGC9kZXYvbnZpZGlhMAAAANAP0A8AAICAgICAgIDwfwACoJwBgLbcBQAAAAAAAIC23AWApOgDAAAAAAAAAAAA8KsBAA=="));
    Attempt attempt =
        new Attempt(new AttemptKey("c", "7", 0, 5L), "7", null, "alice", null, null, 1, 1);
    restored.addAllocations(
        List.of(
            new Allocation(
                attempt,
                "n",
                "0",
                new Gpu("GPU-1", "model", 2, "/dev/nvidia0"),
                1_000,
                1_000,
                null,
                false,
                Portion.WHOLE)));

    assertThat(restored.entries(11_000).getFirst().summary().usage().busySeconds()).isEqualTo(6);
  }
}
