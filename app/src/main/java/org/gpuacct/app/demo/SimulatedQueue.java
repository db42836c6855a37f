package org.gpuacct.app.demo;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.gpuacct.model.TimeRange;

/** Fills partitions with random jobs. Each waits until enough GPUs of one node are free. */
final class SimulatedQueue {
  private static final int FIRST_ID = 10_001;
  private static final int SWEEP_TASKS = 16;
  private static final long LONGEST_MS = 40 * Timetable.HOUR_MS;

  /** Whose jobs of which kind there are. Each is as frequent as the next. */
  private record Habit(String user, String name, LoadPattern pattern) {}

  private static final List<Habit> HABITS =
      List.of(
          new Habit("alice", "lattice", LoadPattern.TRIAL),
          new Habit("alice", "surrogate", LoadPattern.BUSY),
          new Habit("bob", "pretrain", LoadPattern.BUSY),
          new Habit("bob", "n-body", LoadPattern.CHATTY),
          new Habit("carol", "md-run", LoadPattern.TRIAL),
          new Habit("carol", "docking", LoadPattern.ONE_OF_FOUR),
          new Habit("dave", "segment", LoadPattern.BUSY),
          new Habit("dave", "jupyter", LoadPattern.IDLE),
          new Habit("erin", "diffusion", LoadPattern.BUSY),
          new Habit("erin", "video-loader", LoadPattern.BURSTY),
          new Habit("frank", "fold", LoadPattern.BUSY),
          new Habit("frank", "preprocess", LoadPattern.IDLE));

  private record Place(SimulatedNode node, int firstGpu, long freeMs) {}

  final List<SimulatedJob> jobs = new ArrayList<>();
  private final Random random = new Random(11);
  private final Map<SimulatedNode, long[]> freeMs = new HashMap<>();

  /**
   * Adds jobs that start in a period, and end by a time.
   *
   * @param load the share of the nodes' time that is asked for, roughly
   */
  void fill(List<SimulatedNode> nodes, double load, TimeRange starts, long endByMs) {
    double gpuMsPerMs = load * nodes.stream().mapToInt(SimulatedNode::gpuCount).sum();
    for (long submitMs = starts.startMs(); submitMs < starts.endMs(); ) {
      Habit habit = HABITS.get(random.nextInt(HABITS.size()));
      boolean isSweep = habit.pattern() == LoadPattern.TRIAL && random.nextInt(5) == 0;
      Integer sweepId = isSweep ? nextId() : null;
      long askedGpuMs = 0;
      for (int task = 0; task < (isSweep ? SWEEP_TASKS : 1); task++) {
        LoadPattern pattern = patternOf(habit, isSweep);
        long lengthMs =
            (60 + random.nextLong((isSweep ? LONGEST_MS / 8 : LONGEST_MS) / Timetable.MINUTE_MS))
                * Timetable.MINUTE_MS;
        place(
            new SimulatedJob.Request(
                nextId(),
                sweepId,
                isSweep ? habit.name() + "-scan" : habit.name(),
                habit.user(),
                pattern,
                pattern.gpuCount(),
                submitMs,
                habit.name().equals("jupyter")),
            lengthMs,
            nodes,
            starts.endMs(),
            endByMs);
        askedGpuMs += lengthMs * pattern.gpuCount();
      }
      submitMs +=
          Math.round(2 * random.nextDouble() * askedGpuMs / gpuMsPerMs / Timetable.MINUTE_MS)
              * Timetable.MINUTE_MS;
    }
  }

  /** Adds a batch job that has never used its GPU, and runs on until someone stops it. */
  void addIdle(List<SimulatedNode> nodes, long submitMs) {
    place(
        new SimulatedJob.Request(
            nextId(), null, "wrong-cuda", "frank", LoadPattern.IDLE, 1, submitMs, false),
        LONGEST_MS,
        nodes,
        Long.MAX_VALUE,
        Long.MAX_VALUE);
  }

  private int nextId() {
    return FIRST_ID + jobs.size();
  }

  private LoadPattern patternOf(Habit habit, boolean isSweep) {
    if (isSweep && random.nextInt(8) == 0) {
      return LoadPattern.TRIAL_ON_CPU;
    }
    return habit.pattern() == LoadPattern.BUSY && random.nextInt(25) == 0
        ? LoadPattern.HUNG
        : habit.pattern();
  }

  private void place(
      SimulatedJob.Request request,
      long lengthMs,
      List<SimulatedNode> nodes,
      long startByMs,
      long endByMs) {
    int count = request.gpuCount();
    nodes.stream()
        .flatMap(
            node ->
                IntStream.range(0, node.gpuCount() / count)
                    .mapToObj(
                        block ->
                            new Place(
                                node,
                                block * count,
                                Arrays.stream(freeMsOn(node), block * count, (block + 1) * count)
                                    .reduce(request.submitMs(), Math::max))))
        .filter(
            place ->
                place.freeMs() < startByMs
                    && place.freeMs() + lengthMs
                        <= requireNonNullElse(place.node().drainedMs(), endByMs))
        .min(Comparator.comparingLong(Place::freeMs))
        .ifPresent(
            place -> {
              long endMs = place.freeMs() + lengthMs;
              Arrays.fill(
                  freeMsOn(place.node()), place.firstGpu(), place.firstGpu() + count, endMs);
              jobs.add(
                  new SimulatedJob(
                      request,
                      place.node(),
                      place.firstGpu(),
                      place.freeMs(),
                      endMs,
                      request.pattern().outcome(random)));
            });
  }

  private long[] freeMsOn(SimulatedNode node) {
    return freeMs.computeIfAbsent(node, _ -> new long[node.gpuCount()]);
  }
}
