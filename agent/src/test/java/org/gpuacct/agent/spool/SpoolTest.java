package org.gpuacct.agent.spool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.LongStream;
import org.gpuacct.agent.AgentSettings;
import org.gpuacct.host.Disk;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolTest {
  private static final Gpu GPU = new Gpu("GPU-1", "m".repeat(20_000), 0, null);
  private static final Allocation ALLOCATION =
      new Allocation(
          new Attempt(new AttemptKey("c", "1", 0, 1L), "1", null, "alice", null, null, 1, 1),
          "n",
          "0",
          GPU,
          1,
          1,
          null,
          false,
          Portion.WHOLE);

  @TempDir Path folder;

  private static void appendSamples(Spool spool, int count) {
    for (int i = 0; i < count; i++) {
      spool.append(
          spool.withKey(
              Batch.ofSamples(
                  List.of(new Batch.Series(GPU, List.of(Sample.over(i, i + 1).build()))),
                  List.of())));
    }
  }

  private static List<Batch> ship(Spool spool) throws IOException {
    List<Batch> batches = new ArrayList<>();
    for (Optional<Spool.Pending> next = spool.pending(); next.isPresent(); next = spool.pending()) {
      next.get().batches().forEach(batch -> batches.add(Batch.decode(batch)));
      spool.acknowledge(next.get());
    }
    return batches;
  }

  @Test
  void offersEverythingInOrderUntilItIsAcknowledged() throws IOException {
    Spool first = new Spool(folder, 64 << 20);
    appendSamples(first, 40);
    assertThat(first.pending()).isPresent();

    Spool restarted = new Spool(folder, 64 << 20);
    assertThat(ship(restarted))
        .extracting(Batch::sequence)
        .isEqualTo(LongStream.range(0, 40).boxed().toList());
    assertThat(ship(restarted)).isEmpty();
    assertThat(Disk.list(folder)).containsExactly(folder.resolve("sent"));
  }

  @Test
  void aDamagedOrTornBatchCostsOnlyItself() throws IOException {
    appendSamples(new Spool(folder, 64 << 20), 4);
    Path segment = Disk.list(folder).getFirst();
    byte[] bytes = Files.readAllBytes(segment);
    bytes[30_000]++;
    Files.write(segment, Arrays.copyOf(bytes, bytes.length - 3));

    assertThat(ship(new Spool(folder, 64 << 20)))
        .extracting(Batch::sequence)
        .containsExactly(0L, 2L);
  }

  @Test
  void atItsLimitItDropsTheOldestSamplesAndKeepsAllocations() throws IOException {
    Spool spool = new Spool(folder, 1 << 20);
    spool.append(spool.withKey(Batch.ofAllocations(List.of(ALLOCATION))));
    spool.append(
        spool.withKey(Batch.ofReports(List.of(), List.of(new AdminNotice("kept", "too")))));
    appendSamples(spool, 199);

    assertThat(Disk.list(folder).stream().mapToLong(file -> file.toFile().length()).sum())
        .isLessThan((1 << 20) + 21_000);
    List<Batch> kept = ship(spool);
    assertThat(kept.getFirst().allocations()).containsExactly(ALLOCATION);
    assertThat(kept.get(1).notices()).hasSize(1);
    assertThat(kept.getLast().sequence()).isEqualTo(200);
  }

  @Test
  void theDefaultLimitHoldsAWeekOfEightGpusWithEveryMetric() throws IOException {
    Spool spool = new Spool(folder, AgentSettings.USUAL_SPOOL_LIMIT_MB << 20);
    List<Batch.Series> series = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Sample.Builder sample = Sample.over(1_800_000_000_000L, 1_800_000_010_000L);
      Metric.ALL.forEach(metric -> sample.set(metric, 80_000_000_001L));
      series.add(
          new Batch.Series(
              new Gpu("GPU-" + new UUID(i, i), "NVIDIA H100 80GB HBM3", i, "/dev/nvidia" + i),
              List.of(sample.build())));
    }
    int count = 7 * 8_640;
    byte[] batch = spool.withKey(Batch.ofSamples(series, List.of()));
    for (int i = 0; i < count; i++) {
      spool.append(batch);
    }
    for (Optional<Spool.Pending> next = spool.pending(); next.isPresent(); next = spool.pending()) {
      count -= next.get().batches().size();
      spool.acknowledge(next.get());
    }
    assertThat(count).isZero();
  }

  @Test
  void whatCannotBeWrittenIsShippedFromMemory() throws IOException {
    Spool spool = new Spool(folder.resolve("spool"), 64 << 20);
    Files.delete(folder.resolve("spool"));
    appendSamples(spool, 2);

    assertThat(ship(spool)).extracting(Batch::sequence).containsExactly(0L, 1L);
  }
}
