package org.gpuacct.app.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.gpuacct.gpus.simulated.SimulatedGpus;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.protocol.format.PastCapacity;

/** The jobs of the simulated cluster: a week of them with one sweep, and five that run now. */
record Timetable(long startMs, List<Job> jobs) {
  static final String CLUSTER = "simulated";
  static final List<String> NODES = List.of("sim01", "sim02");
  static final long MINUTE_MS = 60_000;

  private static final long WEEK_MS = 7 * 24 * 60 * MINUTE_MS;
  private static final List<String> USERS = List.of("alice", "bob", "carol");
  private static final List<LoadPattern> PATTERNS =
      List.of(
          LoadPattern.BUSY,
          LoadPattern.IDLE,
          LoadPattern.BURSTY,
          LoadPattern.ONE_OF_FOUR,
          LoadPattern.HUNG);
  static final int GPUS_PER_NODE = 8;
  private static final int FIRST_ID = 1001;
  private static final int SWEEP_ID = 2001;
  private static final int SWEEP_TASKS = 12;

  /** A job on one node, which holds a run of its GPUs. */
  record Job(
      int id,
      LoadPattern pattern,
      String node,
      int firstGpu,
      int gpuCount,
      long startMs,
      long endMs,
      JobState outcome) {
    boolean runsAt(long timeMs) {
      return timeMs >= startMs && timeMs < endMs;
    }

    private long submitMs() {
      return startMs - (long) (id % 4) * gpuCount * 5 * MINUTE_MS;
    }

    JobFacts factsAt(long timeMs) {
      boolean isTask = id >= SWEEP_ID && id < SWEEP_ID + SWEEP_TASKS;
      String user = USERS.get(isTask ? 0 : id % USERS.size());
      Attempt attempt =
          new Attempt(
              new AttemptKey(CLUSTER, String.valueOf(id), 0, submitMs()),
              isTask ? SWEEP_ID + "_" + (id - SWEEP_ID + 1) : String.valueOf(id),
              isTask ? String.valueOf(SWEEP_ID) : null,
              user,
              user.equals("carol") ? "chem" : "physics",
              "gpu",
              gpuCount,
              1);
      return new JobFacts(
              attempt,
              pattern.jobName(),
              runsAt(timeMs) ? JobState.RUNNING : outcome,
              startMs,
              runsAt(timeMs) ? null : endMs)
          .eligible(submitMs())
          .exited(outcome == JobState.COMPLETED ? 0 : outcome == JobState.FAILED ? 1 : 143)
          .with(
              JobTraits.of(
                  null,
                  pattern == LoadPattern.IDLE && endMs - startMs < WEEK_MS,
                  4 * gpuCount,
                  true));
    }
  }

  static Timetable until(long nowMs) {
    long minuteMs = nowMs - nowMs % MINUTE_MS;
    Random random = new Random(7);
    List<Job> jobs = new ArrayList<>();
    // Jobs start eight hours apart and take turns on the nodes, so that no two collide.
    for (long startMs = minuteMs - WEEK_MS;
        startMs < minuteMs - 20 * 60 * MINUTE_MS;
        startMs += (480 + random.nextInt(60)) * MINUTE_MS) {
      LoadPattern pattern =
          random.nextInt(3) == 0 ? LoadPattern.BUSY : PATTERNS.get(jobs.size() % PATTERNS.size());
      JobState outcome =
          pattern == LoadPattern.HUNG || pattern == LoadPattern.IDLE
              ? JobState.TIMEOUT
              : random.nextInt(6) == 0 ? JobState.FAILED : JobState.COMPLETED;
      jobs.add(
          new Job(
              FIRST_ID + jobs.size(),
              pattern,
              NODES.get(jobs.size() % 2),
              0,
              gpuCount(pattern),
              startMs,
              startMs + (40 + random.nextInt(560)) * MINUTE_MS,
              outcome));
    }
    addRunning(jobs, LoadPattern.IDLE, 0, 0, minuteMs - 310 * MINUTE_MS);
    addRunning(jobs, LoadPattern.BUSY, 0, 4, minuteMs - 190 * MINUTE_MS);
    addRunning(jobs, LoadPattern.HUNG, 1, 0, minuteMs - 140 * MINUTE_MS);
    addRunning(jobs, LoadPattern.ONE_OF_FOUR, 1, 4, minuteMs - 95 * MINUTE_MS);
    addRunning(jobs, LoadPattern.BURSTY, 0, 1, minuteMs - 48 * MINUTE_MS);
    addSweep(jobs, minuteMs - 16 * 60 * MINUTE_MS);
    return new Timetable(minuteMs - WEEK_MS, jobs);
  }

  SimulatedGpus gpusOf(String node, long windowMs, Clocks clocks) {
    List<Job> here = jobs.stream().filter(job -> job.node().equals(node)).toList();
    return new SimulatedGpus(
        IntStream.range(0, GPUS_PER_NODE)
            .mapToObj(index -> SimulatedGpus.gpu(node, index))
            .toList(),
        (gpu, timeMs) -> {
          for (Job job : here) {
            int rank = gpu.index() - job.firstGpu();
            if (job.runsAt(timeMs) && rank >= 0 && rank < job.gpuCount()) {
              return job.pattern().load(rank, timeMs - job.startMs());
            }
          }
          return SimulatedGpus.Load.IDLE;
        },
        windowMs,
        clocks);
  }

  /** The week's other jobs leave the upper GPUs free. */
  private static void addSweep(List<Job> jobs, long startMs) {
    for (int task = 1; task <= SWEEP_TASKS; task++) {
      LoadPattern pattern =
          task % 4 == 1 && task > 1
              ? LoadPattern.TRIAL_ON_CPU
              : task == 3 ? LoadPattern.TRIAL_TOO_LARGE : LoadPattern.TRIAL;
      long fromMs = startMs + (task - 1) / 4 * 120L * MINUTE_MS;
      long minutes =
          pattern == LoadPattern.TRIAL_TOO_LARGE
              ? 1
              : pattern == LoadPattern.TRIAL_ON_CPU ? 110 : 60 + task;
      jobs.add(
          new Job(
              SWEEP_ID + task - 1,
              pattern,
              NODES.getFirst(),
              4 + (task - 1) % 4,
              1,
              fromMs,
              fromMs + minutes * MINUTE_MS,
              pattern == LoadPattern.TRIAL_TOO_LARGE ? JobState.FAILED : JobState.COMPLETED));
    }
    jobs.add(
        new Job(
            SWEEP_ID + SWEEP_TASKS,
            LoadPattern.CHATTY,
            NODES.getLast(),
            4,
            4,
            startMs,
            startMs + 200 * MINUTE_MS,
            JobState.COMPLETED));
  }

  private static void addRunning(
      List<Job> jobs, LoadPattern pattern, int node, int firstGpu, long startMs) {
    jobs.add(
        new Job(
            FIRST_ID + jobs.size(),
            pattern,
            NODES.get(node),
            firstGpu,
            gpuCount(pattern),
            startMs,
            startMs + WEEK_MS,
            JobState.TIMEOUT));
  }

  private static int gpuCount(LoadPattern pattern) {
    return switch (pattern) {
      case IDLE, TRIAL, TRIAL_ON_CPU, TRIAL_TOO_LARGE -> 1;
      case BURSTY -> 2;
      case BUSY, ONE_OF_FOUR, HUNG, CHATTY -> 4;
    };
  }

  /** Its second node was down for six hours, between two jobs. */
  PastCapacity pastCapacity() {
    long downMs = startMs + WEEK_MS - 9 * 60 * MINUTE_MS;
    long fromMs = startMs - 60 * MINUTE_MS;
    return new PastCapacity(
        CLUSTER,
        List.of(
            new CapacitySpell(
                CapacitySpell.Kind.PAST_INSTALLED,
                null,
                SimulatedGpus.gpu(NODES.getFirst(), 0).model(),
                List.of("gpu"),
                NODES.size() * GPUS_PER_NODE,
                fromMs,
                CapacitySpell.OPEN),
            new CapacitySpell(
                CapacitySpell.Kind.PAST_DOWN,
                NODES.getLast(),
                null,
                List.of(),
                GPUS_PER_NODE,
                downMs,
                downMs + 6 * 60 * MINUTE_MS),
            CapacitySpell.of(CapacitySpell.Kind.PAST_COMPLETE, fromMs, CapacitySpell.OPEN)));
  }
}
