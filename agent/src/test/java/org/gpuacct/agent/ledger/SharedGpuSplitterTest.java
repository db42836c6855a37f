package org.gpuacct.agent.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.Usage;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.local.Local;
import org.junit.jupiter.api.Test;

/** Jobs 1 to 3, of users of those names, on one GPU that draws 200 W. */
class SharedGpuSplitterTest {
  private static final long START_MS = 1_800_000_000_000L;
  private static final Gpu GPU = new Gpu("GPU-1", "model", 0, null);

  /** Real processes, since the agent looks them up. The last is in no job. */
  private static final long FIRST = ProcessHandle.current().pid();

  private static final long SECOND = ProcessHandle.current().parent().orElseThrow().pid();
  private static final long UNKNOWN = 4_000_000;

  private final ManualClocks clocks = new ManualClocks(START_MS);
  private final Map<Integer, List<Sample>> lanes = new HashMap<>();
  private final SharedGpuSplitter splitter =
      new SharedGpuSplitter(
          new Timeline(clocks),
          parts ->
              parts.forEach(
                  part ->
                      lanes
                          .computeIfAbsent(part.lane(), _ -> new ArrayList<>())
                          .addAll(part.samples())));
  private final ProcessOwners owners =
      new ProcessOwners(
          new Local() {
            @Override
            public Map<Long, String> jobsOf(List<HostProcess> processes) {
              return Map.of(FIRST, "1", SECOND, "2");
            }
          });

  private static List<Holding> holders(double... shares) {
    return IntStream.rangeClosed(1, shares.length)
        .mapToObj(
            job ->
                new Holding(
                    new Attempt(
                        new AttemptKey("c", "" + job, 0, null),
                        "" + job,
                        null,
                        "user" + job,
                        null,
                        null,
                        0,
                        1),
                    "n",
                    START_MS,
                    List.of(
                        new Holding.Slot(
                            new NodeScheduler.Device(
                                "0", List.of("GPU-1"), new Portion(shares[job - 1], 0, 1)),
                            GPU,
                            START_MS,
                            job,
                            false,
                            Amendments.NONE)),
                    true))
        .toList();
  }

  private void run(int samples, List<Holding> holders, long permille, GpuProcess... processes) {
    look(permille, List.of(), processes);
    for (int i = 0; i < samples; i++) {
      clocks.advance(10_000);
      Sample whole =
          Sample.over(clocks.wallMs() - 10_000, clocks.wallMs())
              .set(Metric.UTILIZATION_PERMILLE, permille)
              .set(Metric.ENERGY_MILLIJOULES, 2_000_000L)
              .set(Metric.MEMORY_USED_BYTES, 1L << 40)
              .build();
      look(permille, List.of(new Batch.Series(GPU, List.of(whole))), processes);
      splitter.divide(holders, owners, Long.MAX_VALUE);
    }
  }

  private void look(long permille, List<Batch.Series> series, GpuProcess... processes) {
    Reading reading =
        new Reading(new GpuIdentity(GPU, List.of()), clocks.monotonicMs())
            .set(Feature.UTILIZATION, permille)
            .setFlag(Feature.PROCESS_UTILIZATION, true)
            .setProcesses(List.of(processes));
    splitter.add(List.of(reading), ReadDepth.PER_PROCESS, series);
  }

  private Usage of(int job) {
    return Usage.of(lanes.get(job));
  }

  @Test
  void aSleeperIsNotCreditedWithTheWorkAndTheEnergyCountsOnce() {
    run(
        360,
        holders(0.25, 0.25),
        800,
        new GpuProcess(FIRST, 300L, 80),
        new GpuProcess(SECOND, 20L, 0));

    assertThat(of(1))
        .extracting(Usage::utilizationPct, Usage::memoryPeakBytes, Usage::idleSeconds)
        .containsExactly(80.0, 300L, 0.0);
    assertThat(of(1).weighted(0.25).busySeconds()).isEqualTo(0.8 * 3600);
    assertThat(of(2))
        .extracting(Usage::utilizationPct, Usage::memoryPeakBytes, Usage::idleSeconds)
        .containsExactly(0.0, 20L, 3600.0);
    assertThat(of(1).energyJoules() + of(2).energyJoules()).isCloseTo(0.2 * 3.6e6, within(1.0));
    assertThat(TimeRange.idle(lanes.get(2), 1)).hasSize(1);
  }

  @Test
  void jobsThatFillTheCardBetweenThemWasteNothing() {
    run(6, holders(0.5, 0.5), 1000, new GpuProcess(FIRST, 1L, 50), new GpuProcess(SECOND, 1L, 50));

    assertThat(List.of(of(1), of(2)))
        .allSatisfy(
            job ->
                assertThat(job)
                    .extracting(Usage::utilizationPct, Usage::idleSeconds)
                    .containsExactly(50.0, 0.0));
  }

  @Test
  void workThatCannotBeToldByJobIsMarkedAndNeverIdle() {
    run(6, holders(0.01, 0.99), 500, new GpuProcess(UNKNOWN, 5L, 50));

    assertThat(of(1))
        .extracting(
            Usage::utilizationPct, sum -> sum.knownMs(Metric.UNDIVIDED), Usage::memoryPeakBytes)
        .containsExactly(0.5, 60_000L, null);
    assertThat(TimeRange.idle(lanes.get(1), 1)).isEmpty();
  }

  @Test
  void whereTheDriverTellsNoWorkOnlyThoseWithAProcessGetAny() {
    run(
        6,
        holders(0.25, 0.25, 0.25),
        600,
        new GpuProcess(FIRST, 1L, 0),
        new GpuProcess(SECOND, 1L, 0));

    assertThat(List.of(of(1), of(2), of(3)))
        .extracting(Usage::utilizationPct, sum -> sum.knownMs(Metric.UNDIVIDED))
        .containsExactly(tuple(30.0, 60_000L), tuple(30.0, 60_000L), tuple(0.0, 0L));
  }

  @Test
  void aLoneHolderIsNotSaidToHaveDoneAStrangersWork() {
    run(6, holders(0.25), 900, new GpuProcess(FIRST, 100L, 0), new GpuProcess(UNKNOWN, 5000L, 90));

    assertThat(of(1))
        .extracting(sum -> sum.knownMs(Metric.UNDIVIDED), Usage::memoryPeakBytes)
        .containsExactly(60_000L, 100L);
  }

  @Test
  void aJobThatUsesAllOfASmallShareIsNotIdle() {
    run(
        6,
        holders(1.0 / 32, 0.5),
        1000,
        new GpuProcess(FIRST, 1L, 3),
        new GpuProcess(SECOND, 1L, 97));

    assertThat(TimeRange.idle(lanes.get(1), 5)).isEmpty();
  }

  @Test
  void aLookTooShortForTheDriverToTellTheWorkEndsNoIdleSpell() {
    GpuProcess sleeper = new GpuProcess(SECOND, 1L, 0);
    run(1, holders(0.5, 0.5), 800, new GpuProcess(FIRST, 1L, 80), sleeper);
    clocks.advance(100);
    Sample sliver =
        Sample.over(clocks.wallMs() - 100, clocks.wallMs())
            .set(Metric.UTILIZATION_PERMILLE, 800L)
            .build();
    look(
        800,
        List.of(new Batch.Series(GPU, List.of(sliver))),
        new GpuProcess(FIRST, 1L, 0),
        sleeper);
    splitter.divide(holders(0.5, 0.5), owners, Long.MAX_VALUE);

    assertThat(TimeRange.idle(lanes.get(2), 1))
        .extracting(TimeRange::lengthMs)
        .containsExactly(10_100L);
  }

  @Test
  void anotherJobsWorkIsNobodys() {
    run(6, holders(0.5), 900, new GpuProcess(FIRST, 1L, 30), new GpuProcess(SECOND, 1L, 60));

    assertThat(of(1).utilizationPct()).isEqualTo(30);
  }

  @Test
  void thePartsNeverAddUpToMoreThanTheCard() {
    Random random = new Random(7);
    for (int round = 0; round < 500; round++) {
      lanes.clear();
      long permille = random.nextInt(1001);
      double[] shares = random.doubles(1 + random.nextInt(3), 0.01, 0.33).toArray();
      run(
          1,
          holders(shares),
          permille,
          LongStream.of(FIRST, SECOND, UNKNOWN)
              .filter(_ -> random.nextBoolean())
              .mapToObj(id -> new GpuProcess(id, 1L, random.nextInt(3) * 70L))
              .toArray(GpuProcess[]::new));
      Usage sum = lanes.values().stream().map(Usage::of).reduce(Usage.NONE, Usage::plus);
      assertThat(lanes).hasSize(shares.length);
      assertThat(sum.busyUs()).isBetween(0L, permille * 10_000);
      assertThat(sum.sum(Metric.ENERGY_MILLIJOULES)).isBetween(0L, 2_000_000L);
    }
  }
}
