package org.gpuacct.server.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.PastJob;
import org.gpuacct.core.report.ImportReport;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.Tables;

/** Adds the jobs of a scheduler's history, each once. */
record PastJobs(Tables tables) {
  private static final long ROUNDING_MS = 2_000;
  private static final long ZONE_STEP_MS = 15 * 60_000;
  private static final long WIDEST_ZONES_MS = 26 * 3_600_000;

  ImportReport add(PastJob job) {
    Attempt attempt = job.facts().attempt();
    List<AttemptRow> namesakes =
        tables.attempts().withRawIdOrLabel(attempt).stream()
            .filter(row -> row.userName().equals(attempt.user()))
            .toList();
    AttemptRow known =
        namesakes.stream().filter(row -> isSame(row, job.facts())).findFirst().orElse(null);
    if (known == null) {
      tables.clusters().add(attempt);
      store(
          tables.attempts().insert(attempt, number(job.facts(), namesakes), job.facts().startMs()),
          job);
      return new ImportReport(1, 0, 0, 0, 0, 0, 0, 0);
    }
    if (!known.isImported()) {
      return new ImportReport(0, 0, 0, 1, 0, 0, 0, 0);
    }
    PastJob before = tables.imports().get(known.id()).orElseThrow();
    PastJob completed = before.completedBy(job);
    if (completed.equals(before)) {
      return new ImportReport(0, 0, 1, 0, 0, 0, 0, 0);
    }
    tables.imports().remove(known.id());
    store(known.id(), completed);
    return new ImportReport(0, 1, 0, 0, 0, 0, 0, 0);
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

  /** A file may lack the submit time or the run's number, or have been read in the wrong zone. */
  private static boolean isSame(AttemptRow row, JobFacts facts) {
    AttemptKey key = facts.attempt().key();
    if (row.run() != null && key.run() != null && !row.run().equals(key.run())) {
      return false;
    }
    long shiftMs = requireNonNullElse(row.schedulerStartMs(), row.startMs()) - facts.startMs();
    if (Math.abs(shiftMs) <= ROUNDING_MS) {
      return true;
    }
    if (row.submitMs() != null
        && key.submitMs() != null
        && !row.submitMs().equals(key.submitMs())) {
      long zoneMs = row.submitMs() - key.submitMs();
      return zoneMs % ZONE_STEP_MS == 0
          && Math.abs(zoneMs) <= WIDEST_ZONES_MS
          && Math.abs(shiftMs - zoneMs) <= ROUNDING_MS;
    }
    boolean isSameByKey =
        row.submitMs() != null && key.submitMs() != null && row.run() != null && key.run() != null;
    boolean overlaps =
        facts.startMs() + ROUNDING_MS < requireNonNullElse(row.endMs(), Long.MAX_VALUE)
            && row.startMs() + ROUNDING_MS < requireNonNull(facts.endMs());
    return isSameByKey || overlaps;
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
