package org.gpuacct.server.imports;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.ZoneOffset;
import java.util.List;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.PastJob;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Adds the jobs of a scheduler's history, each once. */
record PastJobs(Tables tables) {
  private static final long ROUNDING_MS = 2_000;
  private static final long MINUTE_MS = 60_000;
  private static final long ZONE_STEP_MS = 15 * 60_000;
  private static final long FARTHEST_ZONE_MS = 14 * 3_600_000;
  private static final long WIDEST_ZONES_MS = 26 * 3_600_000;

  ImportReport add(PastJob job) {
    Attempt attempt = job.facts().attempt();
    List<AttemptRow> namesakes =
        tables.attempts().withRawIdOrLabel(attempt).stream()
            .filter(
                row ->
                    row.userName().equals(attempt.user()) || isUnderAnotherName(row, job.facts()))
            .toList();
    boolean mayBeShifted = namesakes.stream().noneMatch(row -> adjoins(row, job.facts()));
    AttemptRow known =
        namesakes.stream()
            .filter(row -> isSame(row, job, mayBeShifted, namesakes.size() == 1))
            .findFirst()
            .orElse(null);
    if (known == null) {
      tables.clusters().add(attempt);
      store(
          tables
              .attempts()
              .insert(
                  attempt, requireNonNullElse(attempt.key().run(), 0) + 1, job.facts().startMs()),
          job);
      if (!namesakes.isEmpty()) {
        renumber(attempt);
      }
      return ImportReport.ofJobs(1, 0, 0, 0);
    }
    if (!known.isImported()) {
      return ImportReport.ofJobs(0, 0, 0, 1);
    }
    PastJob before = tables.imports().get(known.id()).orElseThrow();
    PastJob completed = before.completedBy(job);
    if (completed.equals(before)) {
      return ImportReport.ofJobs(0, 0, 1, 0);
    }
    tables.imports().remove(known.id());
    store(known.id(), completed);
    return ImportReport.ofJobs(0, 1, 0, 0);
  }

  /** A new job may show that a neighbour did not have the node to itself. */
  private void store(long id, PastJob job) {
    String cluster = job.facts().attempt().key().cluster();
    for (PastJob.Place place : job.places()) {
      boolean isLargest = place.gpuCount() > tables.imports().mostHeld(cluster, place.node());
      if (isLargest && hasSamples(cluster, place)) {
        tables.imports().setWaiting(cluster, place.node(), 0, Long.MAX_VALUE);
      }
    }
    tables.imports().put(id, job);
    new SampleJoiner(tables, id, job).useRecord();
    job.places().stream()
        .filter(place -> hasSamples(cluster, place))
        .forEach(
            place ->
                tables
                    .imports()
                    .setWaiting(
                        cluster, place.node(), job.recorded().startMs(), job.recorded().endMs()));
  }

  private boolean hasSamples(String cluster, PastJob.Place place) {
    return tables.nodes().find(ImportTable.realm(cluster), place.node()).isPresent();
  }

  /** The jobs of a user who has left go by a number. */
  private static boolean isUnderAnotherName(AttemptRow row, JobFacts facts) {
    return isNear(startMs(row), facts.startMs());
  }

  /**
   * A file may lack the submit time or the run's number, have lost its seconds, or have been read
   * in the wrong zone.
   */
  private boolean isSame(AttemptRow row, PastJob job, boolean mayBeShifted, boolean isOnlyRun) {
    JobFacts facts = job.facts();
    AttemptKey key = facts.attempt().key();
    long shiftMs = startMs(row) - facts.startMs();
    long endMs = requireNonNull(facts.endMs());
    Long rowEndMs = endMs(row);
    if (row.run() != null && key.run() != null && !row.run().equals(key.run())) {
      // Records differ in how they count runs.
      return Math.abs(shiftMs) <= ROUNDING_MS
          && rowEndMs != null
          && Math.abs(rowEndMs - endMs) <= ROUNDING_MS
          && endMs - facts.startMs() > 2 * ROUNDING_MS;
    }
    if (Math.abs(shiftMs) <= ROUNDING_MS) {
      return true;
    }
    long zoneMs = Math.round((double) shiftMs / ZONE_STEP_MS) * ZONE_STEP_MS;
    boolean startsAlike =
        Math.abs(zoneMs) <= WIDEST_ZONES_MS && isNear(startMs(row), facts.startMs() + zoneMs);
    boolean hasSubmits = row.submitMs() != null && key.submitMs() != null;
    if (row.submitMs() != null
        && key.submitMs() != null
        && !isNear(row.submitMs(), key.submitMs())) {
      return mayBeShifted
          && zoneMs != 0
          && startsAlike
          && isNear(row.submitMs(), key.submitMs() + zoneMs);
    }
    boolean isMoved =
        startsAlike
            && rowEndMs != null
            && isNear(rowEndMs, endMs + zoneMs)
            && (zoneMs == 0 || (!hasSubmits && isMisread(row, job, zoneMs, isOnlyRun)));
    boolean overlaps =
        facts.startMs() + ROUNDING_MS < requireNonNullElse(row.endMs(), Long.MAX_VALUE)
            && row.startMs() + ROUNDING_MS < endMs;
    // With its seconds gone, a run seems to start before the one before it has ended.
    boolean mayFollow =
        row.state().mayRerun() && row.endMs() != null && isNear(row.endMs(), facts.startMs());
    return (!row.isImported() && hasSubmits && row.run() != null && key.run() != null)
        || isMoved
        || (overlaps && !mayFollow);
  }

  /** Whether a run that lies whole zones from one as long is that one, read in the wrong zone. */
  private boolean isMisread(AttemptRow row, PastJob job, long shiftMs, boolean isOnlyRun) {
    ZoneOffset zone = job.zone();
    if (zone == null) {
      return false;
    }
    ZoneOffset before = tables.imports().get(row.id()).map(PastJob::zone).orElse(null);
    JobState state = job.facts().state();
    return before != null
        ? shiftMs == 1000L * (zone.getTotalSeconds() - before.getTotalSeconds())
        : isOnlyRun
            && Math.abs(shiftMs) <= FARTHEST_ZONE_MS
            && !row.state().mayRerun()
            && (row.state() == state || row.state() == JobState.ENDED || state == JobState.ENDED);
  }

  /**
   * A job that runs by the clock is submitted again as it ends, and each run looks like the last in
   * another zone.
   */
  private static boolean adjoins(AttemptRow row, JobFacts facts) {
    return isResubmitted(row.state(), endMs(row), facts.attempt().key().submitMs())
        || isResubmitted(facts.state(), facts.endMs(), row.submitMs());
  }

  private static boolean isResubmitted(
      JobState state, @Nullable Long endMs, @Nullable Long submitMs) {
    return endMs != null
        && submitMs != null
        && (isNear(endMs, submitMs) || (state.mayRerun() && submitMs > endMs));
  }

  private static @Nullable Long endMs(AttemptRow row) {
    return row.schedulerEndMs() != null ? row.schedulerEndMs() : row.endMs();
  }

  private static long startMs(AttemptRow row) {
    return requireNonNullElse(row.schedulerStartMs(), row.startMs());
  }

  /** A spreadsheet cuts the seconds off. */
  private static boolean isNear(long oneMs, long otherMs) {
    return Math.abs(oneMs - otherMs) <= ROUNDING_MS
        || (Math.min(oneMs, otherMs) % MINUTE_MS == 0 && Math.abs(oneMs - otherMs) < MINUTE_MS);
  }

  /** Where runs are not counted, their order tells their numbers, and files come in any order. */
  private void renumber(Attempt attempt) {
    int next = 1;
    for (AttemptRow row : tables.attempts().withRawIdOrLabel(attempt)) {
      if (row.userName().equals(attempt.user())) {
        int number =
            row.isImported() ? Math.max(next, requireNonNullElse(row.run(), 0) + 1) : row.number();
        if (number != row.number()) {
          tables.attempts().setNumber(row.id(), number);
        }
        next = row.state().mayRerun() ? number + 1 : 1;
      }
    }
  }
}
