package org.gpuacct.app.demo;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.format.PastCapacity;

/** Which job of the simulated cluster holds which GPU, at any time. */
final class Timetable {
  static final String CLUSTER = "simulated";
  static final long MINUTE_MS = 60_000;
  static final long HOUR_MS = 60 * MINUTE_MS;
  static final long DAY_MS = 24 * HOUR_MS;

  final long startMs;
  final List<SimulatedNode> nodes;
  private final CapacitySpell outage;
  private final Map<Integer, SimulatedJob> byId = new ConcurrentSkipListMap<>();
  private final Map<Gpu, NavigableMap<Long, SimulatedJob>> byGpuAndStart = new HashMap<>();

  Timetable(
      long startMs, List<SimulatedNode> nodes, List<SimulatedJob> jobs, CapacitySpell outage) {
    this.startMs = startMs;
    this.nodes = nodes;
    this.outage = outage;
    nodes.forEach(
        node -> node.gpus().forEach(gpu -> byGpuAndStart.put(gpu, new ConcurrentSkipListMap<>())));
    jobs.forEach(this::put);
  }

  /**
   * A quarter on 60 GPUs. The small stand empty, and the large are sought after until the last
   * week, in which they run only the examples.
   */
  static Timetable ofCentre(long nowMs) {
    long minuteMs = nowMs - nowMs % MINUTE_MS;
    long startMs = minuteMs - 92 * DAY_MS;
    long detailedFromMs = minuteMs - 6 * HOUR_MS;
    ExampleJobs examples = new ExampleJobs(minuteMs);
    List<SimulatedNode> medium =
        Stream.of("sim03", "sim04", "sim05", "sim06")
            .map(
                name ->
                    new SimulatedNode(
                        name,
                        "batch",
                        SimulatedGpus.Model.MEDIUM,
                        8,
                        detailedFromMs,
                        name.equals("sim06") ? minuteMs - 30 * HOUR_MS : null))
            .toList();
    List<SimulatedNode> small =
        Stream.of("sim07", "sim08", "sim09")
            .map(
                name ->
                    new SimulatedNode(
                        name, "small", SimulatedGpus.Model.SMALL, 4, detailedFromMs, null))
            .toList();

    // The examples are the newest jobs, so that lists begin with them.
    TimeRange starts = new TimeRange(startMs, detailedFromMs);
    SimulatedQueue queue = new SimulatedQueue();
    queue.fill(examples.nodes, 0.8, new TimeRange(startMs, examples.startMs), examples.startMs);
    queue.fill(medium, 0.7, starts, Long.MAX_VALUE);
    queue.fill(small, 0.3, starts, Long.MAX_VALUE);
    queue.addIdle(small, detailedFromMs);
    return new Timetable(
        startMs,
        Stream.of(examples.nodes, medium, small).flatMap(List::stream).toList(),
        Stream.concat(examples.jobs.stream(), queue.jobs.stream()).toList(),
        examples.outage());
  }

  Collection<SimulatedJob> jobs() {
    return byId.values();
  }

  SimulatedJob job(AttemptKey key) {
    return requireNonNull(byId.get(Integer.valueOf(key.rawId())));
  }

  List<SimulatedJob> runningOn(SimulatedNode node, long timeMs) {
    return node.gpus().stream()
        .map(gpu -> holder(gpu, timeMs))
        .flatMap(Optional::stream)
        .distinct()
        .toList();
  }

  /** It takes the place of the job with its id. */
  void put(SimulatedJob job) {
    byId.put(job.request().id(), job);
    job.gpus().forEach(gpu -> requireNonNull(byGpuAndStart.get(gpu)).put(job.startMs(), job));
  }

  SimulatedGpus gpusOf(SimulatedNode node, long windowMs, Clocks clocks) {
    return new SimulatedGpus(
        node.gpus(),
        (gpu, timeMs) ->
            holder(gpu, timeMs)
                .map(
                    job ->
                        job.request()
                            .pattern()
                            .load(gpu.index() - job.firstGpu(), timeMs - job.startMs()))
                .orElse(SimulatedGpus.Load.IDLE),
        windowMs,
        clocks);
  }

  PastCapacity pastCapacity() {
    long fromMs = startMs - HOUR_MS;
    List<CapacitySpell> spells = new ArrayList<>();
    for (SimulatedNode node : nodes) {
      // The store keys a count by its start, so each node's starts a millisecond earlier.
      spells.add(
          new CapacitySpell(
              CapacitySpell.Kind.PAST_INSTALLED,
              null,
              node.model().label(),
              List.of(node.partition()),
              node.gpuCount(),
              fromMs - nodes.indexOf(node),
              CapacitySpell.OPEN));
      if (node.drainedMs() != null) {
        spells.add(
            new CapacitySpell(
                CapacitySpell.Kind.PAST_DOWN,
                node.name(),
                null,
                List.of(),
                node.gpuCount(),
                node.drainedMs(),
                CapacitySpell.OPEN));
      }
    }
    spells.add(outage);
    spells.add(CapacitySpell.of(CapacitySpell.Kind.PAST_COMPLETE, fromMs, CapacitySpell.OPEN));
    return new PastCapacity(CLUSTER, spells);
  }

  private Optional<SimulatedJob> holder(Gpu gpu, long timeMs) {
    return Optional.ofNullable(requireNonNull(byGpuAndStart.get(gpu)).floorEntry(timeMs))
        .map(Map.Entry::getValue)
        .filter(job -> job.runsAt(timeMs));
  }
}
