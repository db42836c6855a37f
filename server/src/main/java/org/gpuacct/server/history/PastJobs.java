package org.gpuacct.server.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.JobState;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.report.ImportReport;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.Tables;

/** Adds the jobs of a scheduler's history, each once. */
record PastJobs(Tables tables) {
  private static final long ROUNDING_MS = 2_000;
  private static final long MINUTE_MS = 60_000;
  private static final long ZONE_STEP_MS = 15 * 60_000;
  private static final long WIDEST_ZONES_MS = 26 * 3_600_000;

  ImportReport add(PastJob job) {
    Attempt attempt = job.facts().attempt();
    List<AttemptRow> namesakes =
        tables.attempts().withRawIdOrLabel(attempt).stream()
            .filter(
                row ->
                    row.userName().equals(attempt.user()) || isUnderAnotherName(row, job.facts()))
            .toList();
    AttemptRow known =
        namesakes.stream().filter(row -> isSame(row, job.facts())).findFirst().orElse(null);
    if (known == null) {
      tables.clusters().add(attempt);
      store(
          tables.attempts().insert(attempt, number(job.facts(), namesakes), job.facts().startMs()),
          job);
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
    new Joining(tables, id, job).useRecord();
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
  private static boolean isSame(AttemptRow row, JobFacts facts) {
    AttemptKey key = facts.attempt().key();
    if (row.run() != null && key.run() != null && !row.run().equals(key.run())) {
      return false;
    }
    long shiftMs = startMs(row) - facts.startMs();
    if (Math.abs(shiftMs) <= ROUNDING_MS) {
      return true;
    }
    long endMs = requireNonNull(facts.endMs());
    long zoneMs = Math.round((double) shiftMs / ZONE_STEP_MS) * ZONE_STEP_MS;
    boolean startsAlike =
        Math.abs(zoneMs) <= WIDEST_ZONES_MS && isNear(startMs(row), facts.startMs() + zoneMs);
    boolean hasSubmits = row.submitMs() != null && key.submitMs() != null;
    if (row.submitMs() != null
        && key.submitMs() != null
        && !isNear(row.submitMs(), key.submitMs())) {
      boolean isRerun =
          zoneMs > 0
              ? isRerun(facts.state(), endMs, row.submitMs())
              : isRerun(row.state(), endMs(row), key.submitMs());
      return zoneMs != 0
          && startsAlike
          && isNear(row.submitMs(), key.submitMs() + zoneMs)
          && !isRerun;
    }
    boolean isMoved =
        startsAlike
            && row.endMs() != null
            && isNear(row.endMs(), endMs + zoneMs)
            && (zoneMs == 0
                || (!hasSubmits && row.state() == facts.state() && !row.state().mayRerun()));
    boolean overlaps =
        facts.startMs() + ROUNDING_MS < requireNonNullElse(row.endMs(), Long.MAX_VALUE)
            && row.startMs() + ROUNDING_MS < endMs;
    // With its seconds gone, a run seems to start before the one before it has ended.
    boolean mayFollow =
        row.state().mayRerun() && row.endMs() != null && isNear(row.endMs(), facts.startMs());
    return (hasSubmits && row.run() != null && key.run() != null)
        || isMoved
        || (overlaps && !mayFollow);
  }

  /**
   * A job that runs by the clock is submitted again as it ends, and looks like itself in another
   * zone.
   */
  private static boolean isRerun(JobState earlier, long endMs, long nextSubmitMs) {
    return earlier.mayRerun() && nextSubmitMs > endMs - MINUTE_MS;
  }

  private static long endMs(AttemptRow row) {
    return requireNonNullElse(row.schedulerEndMs(), row.untilMs(Long.MAX_VALUE));
  }

  private static long startMs(AttemptRow row) {
    return requireNonNullElse(row.schedulerStartMs(), row.startMs());
  }

  /** A spreadsheet cuts the seconds off. */
  private static boolean isNear(long oneMs, long otherMs) {
    return Math.abs(oneMs - otherMs) <= ROUNDING_MS
        || (Math.min(oneMs, otherMs) % MINUTE_MS == 0 && Math.abs(oneMs - otherMs) < MINUTE_MS);
  }

  private static int number(JobFacts facts, List<AttemptRow> namesakes) {
    Integer run = facts.attempt().key().run();
    return run != null
        ? run + 1
        : namesakes.stream()
            .filter(row -> row.startMs() < facts.startMs())
            .reduce((_, later) -> later)
            .filter(before -> before.state().mayRerun())
            .map(before -> before.number() + 1)
            .orElse(1);
  }
}
