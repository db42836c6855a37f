package org.gpuacct.server.imports;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.Failure;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.protocol.format.PastCapacity;
import org.gpuacct.reports.ImportReport;
import org.gpuacct.server.query.Rollups;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.HeldSamples;
import org.gpuacct.server.store.ImportTable;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/** Takes in batches, a commit each, so that an import can be broken off and begun again. */
public record Imports(Database database, Clocks clocks) {
  /** Agents get their turn between two commits. */
  private static final long COMMIT_MS = 200;

  /** A job of the past may turn out to be any that is on record. */
  private static final List<Lock> ALONE = List.of(Lock.EVERYTHING);

  public List<String> clusters() {
    return database.read(tables -> tables.clusters().names());
  }

  public ImportReport accept(ImportBatch batch) {
    if (batch.series().stream()
        .flatMap(series -> series.samples().stream())
        .anyMatch(sample -> sample.durationMs() > HeldSamples.LONGEST_IMPORTED_MS)) {
      throw new Rejection(Rejection.Reason.INVALID, "an imported sample may last 2 hours at most");
    }
    Function<Tables, ImportReport> work =
        tables ->
            Stream.concat(
                    batch.jobs().stream().map(new PastJobs(tables)::add),
                    batch.series().stream()
                        .map(
                            series ->
                                new PastSamples(tables)
                                    .add(batch.cluster(), PastJob.shortName(batch.node()), series)))
                .reduce(ImportReport.NONE, ImportReport::plus);
    return batch.isTrial() ? database.rehearse(work) : database.change(ALONE, work);
  }

  /**
   * Joins samples to some of the jobs that wait for that. Only at the end are a node's GPUs all
   * known.
   */
  public ImportReport.Turn join() {
    ImportReport.Turn turn = joinSome();
    // Reports are fast only once the new jobs are in roll-ups, so the import waits for those.
    return turn.waitingJobs() == 0 && rollUpSome()
        ? new ImportReport.Turn(turn.done(), turn.jobs(), 1)
        : turn;
  }

  /** Returns whether more are due. */
  private boolean rollUpSome() {
    try {
      return new Rollups(database, clocks).turn() == 0;
    } catch (Failure e) {
      // The import is whole without them. The leader's own turn meets the same fault, and says so.
      return false;
    }
  }

  private ImportReport.Turn joinSome() {
    return database.change(
        ALONE,
        tables -> {
          long untilMs = clocks.monotonicMs() + COMMIT_MS;
          ImportReport done = ImportReport.NONE;
          int jobs = 0;
          for (Optional<Long> next = tables.imports().nextWaiting();
              next.isPresent() && clocks.monotonicMs() < untilMs;
              next = tables.imports().nextWaiting()) {
            done =
                done.plus(
                    new SampleJoiner(
                            tables, next.get(), tables.imports().get(next.get()).orElseThrow())
                        .run());
            tables.imports().setJoined(next.get());
            jobs++;
          }
          return new ImportReport.Turn(done, jobs, tables.imports().waitingCount());
        });
  }

  /** With a node, only its samples. */
  public String forget(String cluster, @Nullable String node) {
    if (!clusters().contains(cluster)) {
      throw new Rejection(
          Rejection.Reason.NOT_FOUND,
          "no cluster "
              + cluster
              + " is on record; --cluster takes "
              + (clusters().isEmpty() ? "none yet" : String.join(", ", clusters())));
    }
    if (node != null) {
      String name = PastJob.shortName(node);
      database.write(
          ALONE,
          tables ->
              tables
                  .imports()
                  .forgetSamples(
                      cluster,
                      name,
                      tables
                          .nodes()
                          .find(ImportTable.realm(cluster), name)
                          .orElseThrow(
                              () ->
                                  new Rejection(
                                      Rejection.Reason.NOT_FOUND,
                                      "no samples of "
                                          + name
                                          + " were imported into "
                                          + cluster
                                          + "; check the node's name"))
                          .id()));
      return "removed the imported samples of " + name;
    }
    return "removed "
        + Units.count(
            database.change(ALONE, tables -> tables.imports().forget(cluster)), "imported job")
        + " of "
        + cluster
        + ", and its imported samples";
  }

  /** Returns what it has stored, in words. */
  public String accept(PastCapacity past) {
    database.write(
        ALONE,
        tables -> {
          tables.clusters().add(past.cluster());
          past.spells().forEach(spell -> tables.capacity().putPast(past.cluster(), spell));
        });
    return past.cluster()
        + ": "
        + Units.count(count(past, CapacitySpell.Kind.PAST_DOWN), "outage")
        + " of GPU nodes, and "
        + Units.count(count(past, CapacitySpell.Kind.PAST_INSTALLED), "count")
        + " of the GPUs installed"
        + past.spells().stream()
            .filter(spell -> spell.kind() == CapacitySpell.Kind.PAST_COMPLETE)
            .map(spell -> "; what was available is known from " + Units.toSecond(spell.startMs()))
            .findFirst()
            .orElse("");
  }

  private static long count(PastCapacity past, CapacitySpell.Kind kind) {
    return past.spells().stream()
        .filter(spell -> spell.kind() == kind && spell.gpuCount() > 0)
        .count();
  }
}
