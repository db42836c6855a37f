package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Queued;
import org.gpuacct.model.Suspension;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.server.store.AllocationDraft;
import org.gpuacct.server.store.AttemptDraft;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.JobDrafts;
import org.gpuacct.server.store.JobId;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.PhaseTable;
import org.gpuacct.server.store.Tables;

/** Stores what a steward says of some jobs, as far as their nodes do not know better. */
final class SurveyIngest {
  private static final long NODE_SILENCE_MS = 90_000;
  private static final long SURVEY_MS = 30_000;

  private final Tables tables;
  private final AttemptOutcomes outcomes;
  private final long lastSurveyMs;
  private final long nowMs;
  private final List<AttemptDraft> withTotal = new ArrayList<>();

  // These three are written once new attempts have their ids.
  private final List<Runnable> pauses = new ArrayList<>();
  private final Map<AttemptDraft, Queued> waits = new LinkedHashMap<>();
  private final Map<AttemptDraft, List<String>> placements = new LinkedHashMap<>();

  SurveyIngest(Tables tables, AttemptOutcomes outcomes, long lastSurveyMs, long nowMs) {
    this.tables = tables;
    this.outcomes = outcomes;
    this.lastSurveyMs = lastSurveyMs;
    this.nowMs = nowMs;
  }

  /**
   * Notes that a steward has spoken. The policy relies on that, so it comes after all that the
   * steward said is stored.
   *
   * @param suspended the attempts that were suspended before this survey, and for which it has no
   *     total
   */
  static void finish(Tables tables, String cluster, List<AttemptRow> suspended, long nowMs) {
    long heardMs = lastSurveyMs(tables, cluster, nowMs);
    if (heardMs < nowMs && !tables.clusters().hasSteward(cluster, nowMs)) {
      // Any job may have been suspended and resumed meanwhile.
      tables.locks().require(List.of(Lock.EVERYTHING));
      tables.pauses().addToRunning(cluster, heardMs, nowMs);
    }
    Set<Long> ids = suspended.stream().map(AttemptRow::id).collect(Collectors.toSet());
    JobDrafts drafts =
        new JobDrafts(tables, suspended.stream().map(row -> JobId.of(row.key())).toList());
    for (AttemptDraft attempt : drafts.all()) {
      if (ids.contains(attempt.id())) {
        attempt.suspendedMs = requireNonNullElse(attempt.suspendedMs, 0L) + nowMs - heardMs;
        drafts.touch(attempt);
      }
    }
    drafts.save();
    tables.clusters().stewardSpoke(cluster, nowMs);
  }

  static long lastSurveyMs(Tables tables, String cluster, long nowMs) {
    return Math.min(nowMs, tables.clusters().stewardHeardMs(cluster).orElse(nowMs));
  }

  /** Splits it by job. */
  static Map<JobId, Survey> byJob(Survey whole) {
    Map<JobId, Survey> parts = new LinkedHashMap<>();
    Function<AttemptKey, Survey> part =
        key ->
            parts.computeIfAbsent(
                JobId.of(key),
                _ ->
                    new Survey(
                        whole.cluster(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>()));
    whole.facts().forEach(facts -> part.apply(facts.attempt().key()).facts().add(facts));
    whole.forgotten().forEach(key -> part.apply(key).forgotten().add(key));
    whole.steps().forEach(step -> part.apply(step.key()).steps().add(step));
    return parts;
  }

  /** Returns the ids of the attempts whose suspended time it has told. */
  List<Long> add(List<Survey> parts) {
    AttemptMatcher matcher = new AttemptMatcher(outcomes);
    for (Survey part : parts) {
      outcomes.noteSteward(part.cluster());
      part.facts().forEach(facts -> matcher.of(facts).ifPresent(attempt -> add(attempt, facts)));
      part.forgotten().forEach(this::forget);
    }
    outcomes.save();
    pauses.forEach(Runnable::run);
    tables
        .waits()
        .set(
            waits.entrySet().stream()
                .collect(Collectors.toMap(wait -> wait.getKey().id(), Map.Entry::getValue)));
    tables.placements().add(placements);
    tables
        .phases()
        .put(
            parts.stream().flatMap(part -> part.steps().stream()).flatMap(this::inItsRun).toList());
    return withTotal.stream().map(AttemptDraft::id).toList();
  }

  private void add(AttemptDraft attempt, JobFacts facts) {
    JobState said = attempt.schedulerState;
    // A run that is over stays so. Only the guess that it was over can be taken back.
    boolean isOutdated =
        !facts.state().isOver() && said != null && said.isOver() && said != JobState.ENDED;
    if (isOutdated
        || attempt.isImported
        || (facts.state().isOver() && !facts.isFirm() && isStillHeld(attempt))) {
      return;
    }
    if (facts.state() == JobState.SUSPENDED && said != JobState.SUSPENDED) {
      pauses.add(() -> tables.pauses().open(attempt.id(), lastSurveyMs));
    } else if (facts.state() == JobState.RUNNING && said == JobState.SUSPENDED) {
      pauses.add(() -> tables.pauses().close(attempt.id(), nowMs));
    }
    if (facts.suspension() != null) {
      addSuspension(attempt, facts.suspension(), facts.isFirm());
    }
    if (facts.queued() != null) {
      waits.put(attempt, facts.queued());
    }
    if (facts.exitCode() != null) {
      attempt.exitCode = facts.exitCode();
    }
    if (facts.returnedGpuMs() > 0) {
      attempt.returnedGpuMs = facts.returnedGpuMs();
    }
    if (attempt.unseenGpus() > 0) {
      placements.computeIfAbsent(attempt, _ -> new ArrayList<>()).addAll(facts.nodes());
    }
    attempt.traits = requireNonNullElse(facts.traits(), attempt.traits);
    attempt.name = facts.name();
    // Of a run that is not the job's latest, a scheduler may know only that it followed the submit.
    attempt.setSchedulerFacts(
        facts.state(),
        Math.max(facts.startMs(), requireNonNullElse(attempt.schedulerStartMs, 0L)),
        facts.endMs(),
        facts.isFirm());
    outcomes.settle(attempt);
  }

  private Stream<PhaseTable.Told> inItsRun(Phase step) {
    return outcomes.drafts.of(JobId.of(step.key())).reversed().stream()
        .filter(run -> run.key().agreesWith(step.key()))
        .limit(1)
        .map(run -> new PhaseTable.Told(run.id(), step));
  }

  /** A total that has grown tells of a suspension at some time since the last survey. */
  private void addSuspension(AttemptDraft attempt, Suspension told, boolean isFirm) {
    long earlierMs =
        !told.includesEarlierRuns()
            ? 0
            : outcomes.drafts.of(attempt.job).stream()
                .filter(
                    run ->
                        run.startMs < attempt.startMs
                            && Objects.equals(run.submitMs, attempt.submitMs))
                .mapToLong(run -> requireNonNullElse(run.suspendedMs, 0L))
                .sum();
    long totalMs = Math.max(0, told.totalMs() - earlierMs);
    if (!isFirm && attempt.suspendedMs != null) {
      // Its owner can edit it, and so gains no more than by suspending the job from now on.
      totalMs = Math.min(totalMs, attempt.suspendedMs + nowMs - lastSurveyMs + SURVEY_MS);
    }
    long grownMs = totalMs - requireNonNullElse(attempt.suspendedMs, 0L);
    if (grownMs > 0 && attempt.schedulerState != JobState.SUSPENDED) {
      pauses.add(() -> tables.pauses().add(attempt.id(), lastSurveyMs - grownMs, nowMs));
    }
    attempt.suspendedMs = totalMs;
    withTotal.add(attempt);
  }

  /** Whether a node that is alive says that the attempt has its GPUs. */
  private boolean isStillHeld(AttemptDraft attempt) {
    return attempt.allocations.stream()
        .anyMatch(row -> row.nodeEndMs == null && nowMs - row.summedUntilMs() < NODE_SILENCE_MS);
  }

  /** With no record left of its end, an attempt is taken to have ended when it was last seen. */
  private void forget(AttemptKey key) {
    for (AttemptDraft run : outcomes.drafts.of(JobId.of(key))) {
      if (run.key().equals(key) && run.schedulerEndMs == null && !isStillHeld(run)) {
        long lastSeenMs =
            run.allocations.stream()
                .mapToLong(AllocationDraft::summedUntilMs)
                .reduce(run.startMs, Math::max);
        run.setSchedulerFacts(JobState.ENDED, run.schedulerStartMs, lastSeenMs, false);
        outcomes.settle(run);
      }
    }
  }
}
