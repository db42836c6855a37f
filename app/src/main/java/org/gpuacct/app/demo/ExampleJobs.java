package org.gpuacct.app.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.JobState;

/** The jobs that the manual shows: a week on two nodes with one sweep, and five that run now. */
final class ExampleJobs {
  private static final long MINUTE_MS = Timetable.MINUTE_MS;
  private static final long WEEK_MS = 7 * Timetable.DAY_MS;
  private static final List<String> USERS = List.of("alice", "bob", "carol");
  private static final List<LoadPattern> PATTERNS =
      List.of(
          LoadPattern.BUSY,
          LoadPattern.IDLE,
          LoadPattern.BURSTY,
          LoadPattern.ONE_OF_FOUR,
          LoadPattern.HUNG);
  private static final int FIRST_ID = 1001;
  private static final int SWEEP_ID = 2001;
  private static final int SWEEP_TASKS = 12;

  final long startMs;
  final List<SimulatedNode> nodes;
  final List<SimulatedJob> jobs = new ArrayList<>();

  /** Takes the present, as a whole minute. */
  ExampleJobs(long nowMs) {
    startMs = nowMs - WEEK_MS;
    nodes =
        Stream.of("sim01", "sim02")
            .map(
                name -> new SimulatedNode(name, "gpu", SimulatedGpus.Model.LARGE, 8, startMs, null))
            .toList();
    addEnded(nowMs - 20 * Timetable.HOUR_MS);
    addRunning(LoadPattern.IDLE, 0, 0, nowMs - 310 * MINUTE_MS);
    addRunning(LoadPattern.BUSY, 0, 4, nowMs - 190 * MINUTE_MS);
    addRunning(LoadPattern.HUNG, 1, 0, nowMs - 140 * MINUTE_MS);
    addRunning(LoadPattern.ONE_OF_FOUR, 1, 4, nowMs - 95 * MINUTE_MS);
    addRunning(LoadPattern.BURSTY, 0, 1, nowMs - 48 * MINUTE_MS);
    addSweep(nowMs - 16 * Timetable.HOUR_MS);
    add(
        SWEEP_ID + SWEEP_TASKS,
        LoadPattern.CHATTY,
        1,
        4,
        nowMs - 16 * Timetable.HOUR_MS,
        200 * MINUTE_MS,
        JobState.COMPLETED);
  }

  /** The second node was down for six hours, between two jobs. */
  CapacitySpell outage() {
    long downMs = startMs + WEEK_MS - 9 * Timetable.HOUR_MS;
    return new CapacitySpell(
        CapacitySpell.Kind.PAST_DOWN,
        nodes.getLast().name(),
        null,
        List.of(),
        nodes.getLast().gpuCount(),
        downMs,
        downMs + 6 * Timetable.HOUR_MS);
  }

  /** They start eight hours apart and take turns on the nodes, so that no two collide. */
  private void addEnded(long untilMs) {
    Random random = new Random(7);
    for (long fromMs = startMs;
        fromMs < untilMs;
        fromMs += (480 + random.nextInt(60)) * MINUTE_MS) {
      LoadPattern pattern =
          random.nextInt(3) == 0 ? LoadPattern.BUSY : PATTERNS.get(jobs.size() % PATTERNS.size());
      JobState outcome = pattern.outcome(random);
      add(
          FIRST_ID + jobs.size(),
          pattern,
          jobs.size() % 2,
          0,
          fromMs,
          (40 + random.nextInt(560)) * MINUTE_MS,
          outcome);
    }
  }

  private void addRunning(LoadPattern pattern, int node, int firstGpu, long fromMs) {
    add(FIRST_ID + jobs.size(), pattern, node, firstGpu, fromMs, WEEK_MS, JobState.TIMEOUT);
  }

  /** The week's other jobs leave the upper GPUs free. */
  private void addSweep(long firstMs) {
    for (int task = 1; task <= SWEEP_TASKS; task++) {
      LoadPattern pattern =
          task % 4 == 1 && task > 1
              ? LoadPattern.TRIAL_ON_CPU
              : task == 3 ? LoadPattern.TRIAL_TOO_LARGE : LoadPattern.TRIAL;
      long minutes =
          pattern == LoadPattern.TRIAL_TOO_LARGE
              ? 1
              : pattern == LoadPattern.TRIAL_ON_CPU ? 110 : 60 + task;
      add(
          SWEEP_ID + task - 1,
          pattern,
          0,
          4 + (task - 1) % 4,
          firstMs + (task - 1) / 4 * 2L * Timetable.HOUR_MS,
          minutes * MINUTE_MS,
          pattern == LoadPattern.TRIAL_TOO_LARGE ? JobState.FAILED : JobState.COMPLETED);
    }
  }

  private void add(
      int id,
      LoadPattern pattern,
      int node,
      int firstGpu,
      long fromMs,
      long lengthMs,
      JobState outcome) {
    boolean isTask = id >= SWEEP_ID && id < SWEEP_ID + SWEEP_TASKS;
    // The notebook that runs now is a batch job, so that the policy may hold it.
    boolean isInteractive = pattern == LoadPattern.IDLE && lengthMs < WEEK_MS;
    SimulatedJob.Request request =
        new SimulatedJob.Request(
            id,
            isTask ? SWEEP_ID : null,
            pattern.jobName(),
            USERS.get(isTask ? 0 : id % USERS.size()),
            pattern,
            pattern.gpuCount(),
            fromMs - (long) (id % 4) * pattern.gpuCount() * 5 * MINUTE_MS,
            isInteractive);
    jobs.add(
        new SimulatedJob(request, nodes.get(node), firstGpu, fromMs, fromMs + lengthMs, outcome));
  }
}
