package org.gpuacct.server.ingest;

import static java.util.Objects.requireNonNullElse;

import java.util.Objects;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Suspension;
import org.gpuacct.protocol.format.Survey;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Tables;

/** Stores what a steward says of attempts, as far as their nodes do not know better. */
record SurveyIngest(Tables tables, AttemptOutcomes outcomes, Clocks clocks) {
  private static final long NODE_SILENCE_MS = 90_000;
  private static final long SURVEY_MS = 30_000;

  void add(Survey survey) {
    long nowMs = clocks.wallMs();
    long heardMs =
        Math.min(nowMs, tables.clusters().stewardHeardMs(survey.cluster()).orElse(nowMs));
    if (heardMs < nowMs && !tables.clusters().hasSteward(survey.cluster(), nowMs)) {
      // Any job may have been suspended and resumed meanwhile.
      tables.pauses().addToRunning(survey.cluster(), heardMs, nowMs);
    }
    tables.clusters().stewardSpoke(survey.cluster(), nowMs);
    tables.attempts().addSuspendedMs(survey.cluster(), nowMs - heardMs);
    AttemptMatcher matcher = new AttemptMatcher(tables, outcomes);
    for (JobFacts facts : survey.facts()) {
      matcher.of(facts).ifPresent(id -> add(id, facts, heardMs));
    }
    survey.forgotten().forEach(this::forget);
    survey.steps().forEach(this::add);
  }

  private void add(long id, JobFacts facts, long lastSurveyMs) {
    AttemptRow before = tables.attempts().get(id).orElseThrow();
    JobState said = before.schedulerState();
    // A run that is over stays so. Only the guess that it was over can be taken back.
    boolean isOutdated =
        !facts.state().isOver() && said != null && said.isOver() && said != JobState.ENDED;
    if (isOutdated
        || before.isImported()
        || (facts.state().isOver() && !facts.isFirm() && isStillHeld(id))) {
      return;
    }
    if (facts.state() == JobState.SUSPENDED && said != JobState.SUSPENDED) {
      tables.pauses().open(id, lastSurveyMs);
    } else if (facts.state() == JobState.RUNNING && said == JobState.SUSPENDED) {
      tables.pauses().close(id, clocks.wallMs());
    }
    if (facts.suspension() != null) {
      addSuspension(before, facts.suspension(), facts.isFirm(), lastSurveyMs);
    }
    if (facts.traits() != null) {
      tables.attempts().setTraits(id, facts.traits());
    }
    if (facts.queued() != null) {
      tables.waits().set(id, facts.queued());
    }
    if (facts.exitCode() != null) {
      tables.attempts().setExitCode(id, facts.exitCode());
    }
    if (facts.returnedGpuMs() > 0) {
      tables.attempts().setReturnedGpuMs(id, facts.returnedGpuMs());
    }
    if (!facts.nodes().isEmpty() && before.unseenGpus(tables.allocations().of(id)) > 0) {
      tables.placements().add(id, facts.nodes());
    }
    // Of a run that is not the job's latest, a scheduler may know only that it followed the submit.
    long startMs = Math.max(facts.startMs(), requireNonNullElse(before.schedulerStartMs(), 0L));
    tables
        .attempts()
        .setSchedulerFacts(id, facts.name(), facts.state(), startMs, facts.endMs(), facts.isFirm());
    outcomes.settle(id);
  }

  private void add(Phase step) {
    tables.attempts().withRawId(step.key().cluster(), step.key().rawId()).reversed().stream()
        .filter(row -> row.key().agreesWith(step.key()))
        .findFirst()
        .ifPresent(row -> tables.phases().put(row.id(), step));
  }

  /** A total that has grown tells of a suspension at some time since the last survey. */
  private void addSuspension(
      AttemptRow attempt, Suspension told, boolean isFirm, long lastSurveyMs) {
    long earlierMs =
        !told.includesEarlierRuns()
            ? 0
            : tables.attempts().withRawId(attempt.cluster(), attempt.rawId()).stream()
                .filter(
                    run ->
                        run.startMs() < attempt.startMs()
                            && Objects.equals(run.submitMs(), attempt.submitMs()))
                .mapToLong(run -> requireNonNullElse(run.suspendedMs(), 0L))
                .sum();
    long totalMs = Math.max(0, told.totalMs() - earlierMs);
    if (!isFirm && attempt.suspendedMs() != null) {
      // Its owner can edit it, and so gains no more than by suspending the job from now on.
      totalMs =
          Math.min(totalMs, attempt.suspendedMs() + clocks.wallMs() - lastSurveyMs + SURVEY_MS);
    }
    long grownMs = totalMs - requireNonNullElse(attempt.suspendedMs(), 0L);
    if (grownMs > 0 && attempt.schedulerState() != JobState.SUSPENDED) {
      tables.pauses().add(attempt.id(), lastSurveyMs - grownMs, clocks.wallMs());
    }
    if (grownMs != 0 || attempt.suspendedMs() == null) {
      tables.attempts().setSuspendedMs(attempt.id(), totalMs);
    }
  }

  /** Whether a node that is alive says that the attempt has its GPUs. */
  private boolean isStillHeld(long attemptId) {
    return tables.allocations().of(attemptId).stream()
        .anyMatch(
            row ->
                row.nodeEndMs() == null && clocks.wallMs() - row.summedUntilMs() < NODE_SILENCE_MS);
  }

  /** With no record left of its end, an attempt is taken to have ended when it was last seen. */
  private void forget(AttemptKey key) {
    for (AttemptRow row : tables.attempts().withRawId(key.cluster(), key.rawId())) {
      if (row.key().equals(key) && row.schedulerEndMs() == null && !isStillHeld(row.id())) {
        long lastSeenMs =
            tables.allocations().of(row.id()).stream()
                .mapToLong(AllocationRow::summedUntilMs)
                .reduce(row.startMs(), Math::max);
        tables
            .attempts()
            .setSchedulerFacts(
                row.id(), row.name(), JobState.ENDED, row.schedulerStartMs(), lastSeenMs, false);
        outcomes.settle(row.id());
      }
    }
  }
}
