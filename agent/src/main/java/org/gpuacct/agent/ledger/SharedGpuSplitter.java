package org.gpuacct.agent.ledger;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.jspecify.annotations.Nullable;

/**
 * Turns the samples of shared GPUs into a series for each holder. The sampler's thread hands them
 * in, and they wait until the ledger's knows who held what.
 */
public final class SharedGpuSplitter {
  /** While the scheduler does not answer, the ledger may fall this far behind. */
  private static final long KEEP_MS = 5 * 60_000;

  /** A driver tells each process's work once in this time at least. */
  private static final long WORK_STEP_MS = 1_500;

  private record Waiting(Gpu gpu, Sample sample) {}

  private record Seen(Gpu gpu, SampleSplit.ProcessLook look) {}

  private final Timeline timeline;
  private final Consumer<List<Batch.Series>> publish;
  private final Map<String, Long> lastLookMs = new HashMap<>();
  private final Map<String, Reading> lastWithWork = new HashMap<>();
  private final Deque<Waiting> samples = new ArrayDeque<>();
  private final Deque<Seen> looks = new ArrayDeque<>();

  public SharedGpuSplitter(Timeline timeline, Consumer<List<Batch.Series>> publish) {
    this.timeline = timeline;
    this.publish = publish;
  }

  /** Takes a look's readings, and the samples that it completed. */
  public synchronized void add(List<Reading> readings, ReadDepth depth, List<Batch.Series> series) {
    for (Reading reading : readings) {
      long atMs = reading.atMs() + timeline.offsetMs();
      Long fromMs = lastLookMs.put(reading.gpu().uuid(), atMs);
      if (fromMs != null && fromMs < atMs && depth == ReadDepth.PER_PROCESS) {
        looks.add(
            new Seen(
                reading.gpu(),
                new SampleSplit.ProcessLook(
                    fromMs, atMs, busyMs(reading, atMs - fromMs), processes(reading))));
      }
    }
    for (Batch.Series one : series) {
      for (Sample sample : one.samples()) {
        samples.add(new Waiting(one.gpu(), sample));
      }
    }
    long oldestMs = timeline.nowMs() - KEEP_MS;
    while (!samples.isEmpty() && samples.getFirst().sample().endMs() < oldestMs) {
      samples.removeFirst();
    }
    while (!looks.isEmpty() && looks.getFirst().look().toMs() < oldestMs) {
      looks.removeFirst();
    }
  }

  /** Publishes the holders' parts of the samples up to a time. */
  void divide(List<Holding> holdings, ProcessOwners owners, long untilMs) {
    Predicate<Waiting> isDue = waiting -> waiting.sample().endMs() <= untilMs;
    List<Waiting> due;
    List<Seen> seen;
    synchronized (this) {
      if (!Holding.isAnyShared(holdings)) {
        samples.removeIf(isDue);
        looks.clear();
        return;
      }
      due = samples.stream().filter(isDue).toList();
      samples.removeIf(isDue);
      seen = List.copyOf(looks);
      long dividedMs = due.stream().mapToLong(waiting -> waiting.sample().endMs()).max().orElse(0);
      looks.removeIf(one -> one.look().toMs() <= dividedMs);
    }
    // Processes are looked up while they still run, which may be long before a sample is complete.
    owners.identify(
        seen.stream()
            .flatMap(
                one -> requireNonNullElse(one.look().processes(), List.<GpuProcess>of()).stream())
            .map(GpuProcess::id)
            .collect(Collectors.toSet()),
        timeline.nowMs());
    List<Batch.Series> parts = new ArrayList<>();
    due.forEach(waiting -> parts.addAll(partsOf(waiting, holdings, seen, owners)));
    if (!parts.isEmpty()) {
      publish.accept(parts);
    }
  }

  private static List<Batch.Series> partsOf(
      Waiting waiting, List<Holding> holdings, List<Seen> seen, ProcessOwners owners) {
    List<SampleSplit.Holder> holders = new ArrayList<>();
    for (Holding held : holdings) {
      for (Holding.Slot slot : held.slots()) {
        if (slot.lane() > 0
            && slot.isOn(waiting.gpu())
            && held.startMs() < waiting.sample().endMs()) {
          holders.add(new SampleSplit.Holder(held, slot.lane(), slot.device().portion().share()));
        }
      }
    }
    if (holders.isEmpty()) {
      return List.of();
    }
    List<SampleSplit.ProcessLook> own =
        seen.stream()
            .filter(one -> one.gpu().uuid().equals(waiting.gpu().uuid()))
            .map(Seen::look)
            .toList();
    SampleSplit split = new SampleSplit(waiting.sample(), holders, own, owners);
    return IntStream.range(0, holders.size())
        .mapToObj(
            i -> new Batch.Series(waiting.gpu(), holders.get(i).lane(), List.of(split.partOf(i))))
        .toList();
  }

  /** A look that a hook sets off may come before the driver has anything new to say of the work. */
  private @Nullable List<GpuProcess> processes(Reading reading) {
    List<GpuProcess> listed = reading.processes();
    if (listed == null || !reading.has(Feature.PROCESS_UTILIZATION)) {
      return listed;
    }
    if (listed.stream().anyMatch(process -> process.work() > 0)) {
      lastWithWork.put(reading.gpu().uuid(), reading);
    }
    Reading last = lastWithWork.get(reading.gpu().uuid());
    return last != null && reading.atMs() - last.atMs() < WORK_STEP_MS ? last.processes() : listed;
  }

  private static double busyMs(Reading reading, long spanMs) {
    List<Window> windows = reading.windows(Feature.UTILIZATION);
    double permille =
        windows.isEmpty()
            ? requireNonNullElse(reading.get(Feature.UTILIZATION), 0L).doubleValue()
            : windows.stream()
                .mapToLong(window -> Math.max(0, window.value()))
                .average()
                .orElseThrow();
    return Math.max(0, permille) / 1000 * spanMs;
  }
}
