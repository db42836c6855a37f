package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.model.JobState;
import org.gpuacct.server.store.AllocationDraft;
import org.gpuacct.server.store.AttemptDraft;
import org.gpuacct.server.store.JobDrafts;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Works out attempts' states, starts and ends, and whether their figures are final. */
final class AttemptOutcomes {
  final JobDrafts drafts;
  private final Tables tables;
  private final long nowMs;
  private final long finalAfterMs;
  private final Map<String, Boolean> hasSteward = new HashMap<>();
  private final Set<AttemptDraft> finished = new LinkedHashSet<>();
  private @Nullable Set<Long> heldByPolicy;

  AttemptOutcomes(Tables tables, Collection<JobId> jobs, long nowMs, long finalAfterMs) {
    this.drafts = new JobDrafts(tables, jobs);
    this.tables = tables;
    this.nowMs = nowMs;
    this.finalAfterMs = finalAfterMs;
  }

  /** For a steward who is speaking now. */
  void noteSteward(String cluster) {
    hasSteward.put(cluster, true);
  }

  /** Follows a word of the scheduler's, which may end the allocations that their nodes have not. */
  void settle(AttemptDraft attempt) {
    attempt.allocations.forEach(row -> AllocationMerger.setEnd(attempt, row));
    update(attempt);
  }

  void update(AttemptDraft attempt) {
    drafts.touch(attempt);
    List<AllocationDraft> gpus = attempt.allocations;
    attempt.startMs =
        gpus.stream()
            .mapToLong(gpu -> gpu.startMs)
            .min()
            .orElse(requireNonNullElse(attempt.schedulerStartMs, attempt.startMs));
    boolean released = !gpus.isEmpty() && gpus.stream().allMatch(gpu -> gpu.nodeEndMs != null);
    boolean allNodesDone =
        released
            && (attempt.gpuCount > 0
                ? attempt.unseenGpus() == 0
                : gpus.stream().map(gpu -> gpu.node).distinct().count() >= attempt.nodeCount);
    JobState said = attempt.schedulerState;
    boolean schedulerEnded = attempt.schedulerEndMs != null;
    // A job that gives back some of its nodes runs on, on those that have not reported.
    if (!schedulerEnded
        && !(released && (allNodesDone || said == null || stewardIsSilent(attempt)))) {
      attempt.state = requireNonNullElse(said, JobState.RUNNING);
      attempt.endMs = null;
      attempt.waitingSinceMs = null;
      attempt.isFinal = false;
      return;
    }
    long waitingSinceMs = requireNonNullElse(attempt.waitingSinceMs, nowMs);
    attempt.endMs = endMs(attempt);
    attempt.isFinal =
        attempt.isFinal
            || nowMs - waitingSinceMs >= finalAfterMs
            || (allNodesDone && (schedulerEnded || stewardIsSilent(attempt)));
    attempt.waitingSinceMs = attempt.isFinal ? null : waitingSinceMs;
    attempt.state =
        said != null && said.isOver() ? said : attempt.isFinal ? JobState.ENDED : JobState.RUNNING;
    // Some schedulers record a run that was stopped and held as one that was requeued.
    if ((attempt.state == JobState.REQUEUED || attempt.state == JobState.ENDED)
        && isHeldByPolicy(attempt)) {
      attempt.state = JobState.HELD;
    }
    if (attempt.isFinal) {
      finished.add(attempt);
    }
  }

  /** Writes the drafts, and has the final figures written back. */
  void save() {
    drafts.save();
    tables.outbox().put(finished, nowMs);
  }

  private static long endMs(AttemptDraft attempt) {
    long endMs =
        attempt.allocations.stream()
            .mapToLong(gpu -> gpu.endMs)
            .max()
            .orElse(requireNonNullElse(attempt.schedulerEndMs, attempt.startMs));
    // The nodes that reported may be those that it gave back.
    return attempt.returnedGpuMs > 0 && attempt.unseenGpus() > 0
        ? Math.max(endMs, requireNonNullElse(attempt.schedulerEndMs, endMs))
        : endMs;
  }

  private boolean stewardIsSilent(AttemptDraft attempt) {
    return !hasSteward.computeIfAbsent(
        attempt.job.cluster(), cluster -> tables.clusters().hasSteward(cluster, nowMs));
  }

  private boolean isHeldByPolicy(AttemptDraft attempt) {
    if (heldByPolicy == null) {
      heldByPolicy = tables.log().heldAmong(drafts.all().stream().map(AttemptDraft::id).toList());
    }
    return heldByPolicy.contains(attempt.id());
  }
}
