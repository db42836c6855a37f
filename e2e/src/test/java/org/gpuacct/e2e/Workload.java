package org.gpuacct.e2e;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.HostSample;
import org.gpuacct.model.HostUsage;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.Shipment;

/**
 * What a node's GPUs do: jobs of a real mix of sizes and lengths, with signals shaped like recorded
 * ones.
 */
final class Workload {
  static final int GPUS = 8;

  /** Percent of the utilization: its level and its scatter from sample to sample. */
  private record Style(double level, double scatter, long memoryMib, int pauseEvery) {}

  private record Run(Attempt attempt, long startMs, long endMs, Style style) {}

  final String node;
  private final SplittableRandom random;
  private final Run[] runs = new Run[GPUS];
  private final double[] celsius = new double[GPUS];
  private int jobs;
  private long sequence;
  private long meteredMs;
  long nowMs;

  Workload(int number, long startMs) {
    node = "n" + number;
    random = new SplittableRandom(number);
    nowMs = startMs;
    meteredMs = startMs - number % 6 * Feed.STEP_MS;
    Arrays.fill(celsius, 35);
  }

  /**
   * The batches of so many steps, in the agent's order. It also hands over each GPU's samples with
   * their job.
   */
  List<byte[]> advance(int steps, Observer observer) {
    List<Allocation> told = new ArrayList<>();
    List<List<Sample>> samples = Stream.<List<Sample>>generate(ArrayList::new).limit(GPUS).toList();
    for (int step = 0; step < steps; step++, nowMs += Feed.STEP_MS) {
      for (int gpu = 0; gpu < GPUS; gpu++) {
        if (runs[gpu] != null && runs[gpu].endMs() <= nowMs) {
          tell(runs[gpu], gpu, runs[gpu].endMs(), told);
          runs[gpu] = null;
        }
      }
      // In steps of 10 minutes, so that a tenth or so of the GPUs are free.
      if (sequence + step == 0 || random.nextInt(60) == 0) {
        startJobs(told);
      }
      for (int gpu = 0; gpu < GPUS; gpu++) {
        Sample sample = sample(gpu);
        samples.get(gpu).add(sample);
        observer.see(node, gpu, runs[gpu] == null ? null : runs[gpu].attempt(), sample);
      }
    }
    List<Batch> batches =
        new ArrayList<>(
            List.of(
                Batch.ofSamples(
                    IntStream.range(0, GPUS)
                        .mapToObj(gpu -> new Batch.Series(Feed.gpu(node, gpu), samples.get(gpu)))
                        .toList(),
                    List.of())));
    if (!told.isEmpty()) {
      batches.add(Batch.ofAllocations(told));
    }
    if (nowMs - meteredMs >= 60_000) {
      batches.add(Batch.ofHosts(meter()));
    }
    return batches.stream()
        .map(batch -> batch.keyed("spool-of-" + node, sequence++).encode())
        .toList();
  }

  /** What its agent would send of so many steps. */
  byte[] shipment(int steps) {
    return new Shipment(
            node,
            Feed.CLUSTER,
            Feed.STEP_MS,
            Clocks.SYSTEM.wallMs(),
            advance(steps, (_, _, _, _) -> {}))
        .encode();
  }

  interface Observer {
    void see(String node, int gpu, Attempt job, Sample sample);
  }

  /** An agent tells of each job's CPUs once a minute. */
  private List<HostSample> meter() {
    long spanMs = nowMs - meteredMs;
    meteredMs = nowMs;
    HostUsage usage = new HostUsage(spanMs, 3 * spanMs, 8, 20L << 30, false);
    return Arrays.stream(runs)
        .filter(Objects::nonNull)
        .distinct()
        .map(run -> new HostSample(run.attempt().key(), node, nowMs, usage))
        .toList();
  }

  private void startJobs(List<Allocation> told) {
    for (int first = 0; first < GPUS; first++) {
      int count = List.of(1, 1, 1, 1, 1, 1, 2, 4, 4, 8).get(random.nextInt(10));
      if (first + count <= GPUS
          && Arrays.stream(runs, first, first + count).allMatch(Objects::isNull)) {
        int user = (int) (200 * Math.pow(random.nextDouble(), 3));
        long steps = 6 + (long) Math.min(25_000, 360 * Math.exp(1.7 * random.nextGaussian()));
        Run run =
            new Run(
                Feed.attempt(node + "x" + jobs++, 0, "user" + user, "group" + user / 10, count),
                nowMs,
                nowMs + steps * Feed.STEP_MS,
                style());
        for (int gpu = first; gpu < first + count; gpu++) {
          runs[gpu] = run;
          tell(run, gpu, null, told);
        }
      }
    }
  }

  /** Idle, saturated, training that waits for its data now and then, and bursts. */
  private Style style() {
    long memoryMib = random.nextLong(2_000, 80_000);
    int kind = random.nextInt(20);
    return kind < 3
        ? new Style(0, 0, 0, 0)
        : kind < 8
            ? new Style(100, 0.3, memoryMib, 180)
            : kind < 16
                ? new Style(random.nextInt(60, 97), 3, memoryMib, 90)
                : new Style(random.nextInt(10, 50), 12, memoryMib, 30);
  }

  private void tell(Run run, int gpu, Long endMs, List<Allocation> told) {
    told.add(
        new Allocation(
            run.attempt(),
            node,
            "" + gpu,
            Feed.gpu(node, gpu),
            run.startMs(),
            run.startMs(),
            endMs,
            endMs != null,
            Portion.WHOLE));
  }

  /** The energy is in whole joules, as the agent's is. */
  private Sample sample(int gpu) {
    Style style = runs[gpu] == null ? new Style(0, 0, 0, 0) : runs[gpu].style();
    boolean pauses = style.pauseEvery() > 0 && nowMs / Feed.STEP_MS % style.pauseEvery() < 2;
    double pct =
        Math.clamp(
            (pauses ? 0.2 : 1) * style.level() + style.scatter() * random.nextGaussian(), 0, 100);
    double watts = 70 + 5 * pct + (pct == 0 ? 0.1 : 2) * random.nextGaussian();
    celsius[gpu] += (28 + watts / 14 - celsius[gpu]) / 4;
    return Sample.over(nowMs, nowMs + Feed.STEP_MS)
        .set(Metric.UTILIZATION_PERMILLE, Math.round(10 * pct))
        .set(
            Metric.BANDWIDTH_PERMILLE,
            pct == 0 ? 0 : Math.max(0, Math.round(4 * pct + 4 * random.nextGaussian())))
        .set(
            Metric.MEMORY_USED_BYTES,
            (style.memoryMib() + (pauses ? 2L * random.nextInt(200) : 0)) << 20)
        .set(Metric.MEMORY_TOTAL_BYTES, 81_559L << 20)
        .set(Metric.TEMPERATURE_CELSIUS, Math.round(celsius[gpu]))
        .set(Metric.POWER_LIMIT_MILLIWATTS, 700_000L)
        .set(Metric.ENERGY_MILLIJOULES, 1000 * Math.round(watts * Feed.STEP_MS / 1000))
        .build();
  }
}
