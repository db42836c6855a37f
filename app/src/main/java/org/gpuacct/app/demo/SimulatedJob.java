package org.gpuacct.app.demo;

import java.util.List;
import java.util.Map;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.jspecify.annotations.Nullable;

/** A job of the simulated cluster. It holds neighbouring GPUs of one node. */
record SimulatedJob(
    Request request, SimulatedNode node, int firstGpu, long startMs, long endMs, JobState outcome) {
  private static final Map<String, String> ACCOUNTS =
      Map.of(
          "alice", "physics", "bob", "physics", "carol", "chem", "dave", "vision", "erin", "vision",
          "frank", "bio");

  /**
   * What its owner submitted.
   *
   * @param sweepId the id of its array's first task, if it is a task
   */
  record Request(
      int id,
      @Nullable Integer sweepId,
      String name,
      String user,
      LoadPattern pattern,
      int gpuCount,
      long submitMs,
      boolean isInteractive) {}

  boolean runsAt(long timeMs) {
    return timeMs >= startMs && timeMs < endMs;
  }

  List<Gpu> gpus() {
    return node.gpus().subList(firstGpu, firstGpu + request.gpuCount());
  }

  SimulatedJob requeuedAt(long timeMs) {
    return new SimulatedJob(request, node, firstGpu, startMs, timeMs, JobState.REQUEUED);
  }

  JobFacts factsAt(long timeMs) {
    Integer sweepId = request.sweepId();
    String id = String.valueOf(request.id());
    Attempt attempt =
        new Attempt(
            new AttemptKey(Timetable.CLUSTER, id, 0, request.submitMs()),
            sweepId == null ? id : sweepId + "_" + (request.id() - sweepId + 1),
            sweepId == null ? null : String.valueOf(sweepId),
            request.user(),
            ACCOUNTS.get(request.user()),
            node.partition(),
            request.gpuCount(),
            1);
    return new JobFacts(
            attempt,
            request.name(),
            runsAt(timeMs) ? JobState.RUNNING : outcome,
            startMs,
            runsAt(timeMs) ? null : endMs)
        .eligible(request.submitMs())
        .exited(outcome == JobState.COMPLETED ? 0 : outcome == JobState.FAILED ? 1 : 143)
        .with(
            JobTraits.of(
                null, request.isInteractive(), 4 * request.gpuCount(), !request.isInteractive()));
  }
}
