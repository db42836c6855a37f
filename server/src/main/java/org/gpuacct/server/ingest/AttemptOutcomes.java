package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.model.Action;
import org.gpuacct.model.JobState;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** Works out an attempt's state, start and end, and whether its figures are final. */
final class AttemptOutcomes {

  private final Tables tables;
  private final long nowMs;
  private final long finalAfterMs;

  AttemptOutcomes(Tables tables, long nowMs, long finalAfterMs) {
    this.tables = tables;
    this.nowMs = nowMs;
    this.finalAfterMs = finalAfterMs;
  }

  /** Follows a word of the scheduler's, which may end allocations too. */
  void settle(long attemptId) {
    new AllocationTotals(tables).applySchedulerEnd(tables.attempts().get(attemptId).orElseThrow());
    update(attemptId);
  }

  void update(long attemptId) {
    AttemptRow attempt = tables.attempts().get(attemptId).orElseThrow();
    if (attempt.rollupId() != null) {
      tables.rollups().dropOf(attemptId);
    }
    List<AllocationRow> gpus = tables.allocations().of(attemptId);
    long startMs =
        gpus.stream()
            .mapToLong(AllocationRow::startMs)
            .min()
            .orElse(requireNonNullElse(attempt.schedulerStartMs(), attempt.startMs()));
    boolean released = !gpus.isEmpty() && gpus.stream().allMatch(gpu -> gpu.nodeEndMs() != null);
    boolean allNodesDone =
        released
            && (attempt.gpuCount() > 0
                ? attempt.unseenGpus(gpus) == 0
                : gpus.stream().map(AllocationRow::node).distinct().count() >= attempt.nodeCount());
    boolean stewardIsSilent = !tables.clusters().hasSteward(attempt.cluster(), nowMs);
    JobState said = attempt.schedulerState();
    boolean schedulerEnded = attempt.schedulerEndMs() != null;

    // A job that gives back some of its nodes runs on, on those that have not reported.
    if (!schedulerEnded && !(released && (allNodesDone || said == null || stewardIsSilent))) {
      tables
          .attempts()
          .setOutcome(
              attemptId, requireNonNullElse(said, JobState.RUNNING), startMs, null, null, false);
      return;
    }
    long endMs =
        gpus.stream()
            .mapToLong(AllocationRow::endMs)
            .max()
            .orElse(requireNonNullElse(attempt.schedulerEndMs(), startMs));
    // The nodes that reported may be those that it gave back.
    if (attempt.returnedGpuMs() > 0 && attempt.unseenGpus(gpus) > 0) {
      endMs = Math.max(endMs, requireNonNullElse(attempt.schedulerEndMs(), endMs));
    }
    long waitingSinceMs = requireNonNullElse(attempt.waitingSinceMs(), nowMs);
    boolean isFinal =
        attempt.isFinal()
            || nowMs - waitingSinceMs >= finalAfterMs
            || (allNodesDone && (schedulerEnded || stewardIsSilent));
    JobState state =
        said != null && said.isOver() ? said : isFinal ? JobState.ENDED : JobState.RUNNING;
    // Some schedulers record a run that was stopped and held as one that was requeued.
    if ((state == JobState.REQUEUED || state == JobState.ENDED)
        && tables.log().of(attemptId).stream()
            .anyMatch(entry -> entry.stoppedTheJob() && entry.action() == Action.HOLD)) {
      state = JobState.HELD;
    }
    tables
        .attempts()
        .setOutcome(attemptId, state, startMs, endMs, isFinal ? null : waitingSinceMs, isFinal);
    if (isFinal) {
      tables.outbox().put(attempt, nowMs);
    }
  }
}
