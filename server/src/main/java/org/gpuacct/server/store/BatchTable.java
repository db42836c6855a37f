package org.gpuacct.server.store;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.RestoreNotice;
import org.jdbi.v3.core.Handle;

/** Which batches of each spool have been taken in. */
public final class BatchTable {
  /** Sequence numbers that follow each other. */
  private record Run(String spoolId, long first, long last) {}

  private static final Columns<Run> RUN =
      new Columns<Run>()
          .text("spool_id", Run::spoolId)
          .number("first_sequence", Run::first)
          .number("last_sequence", Run::last);
  private static final BulkStatement<Run> TOUCHING =
      RUN.query(
          "SELECT first_sequence, last_sequence FROM batch_runs WHERE spool_id = v.spool_id AND first_sequence <= v.last_sequence AND last_sequence >= v.first_sequence - 1");
  private static final BulkStatement<Run> PUT =
      RUN.insertInto(
          "batch_runs",
          "ON CONFLICT (spool_id, first_sequence) DO UPDATE SET last_sequence = excluded.last_sequence");

  private final Handle handle;

  BatchTable(Handle handle) {
    this.handle = handle;
  }

  /** Notes the batches' keys, and returns the batches that are new. Keys may come in any order. */
  public Set<Batch> take(List<Batch> batches) {
    List<Run> asked =
        List.copyOf(
            batches.stream()
                .collect(
                    Collectors.toMap(
                        Batch::spoolId,
                        batch -> new Run(batch.spoolId(), batch.sequence(), batch.sequence()),
                        (one, other) ->
                            new Run(
                                one.spoolId(),
                                Math.min(one.first(), other.first()),
                                Math.max(one.last(), other.last()))))
                .values());
    Map<String, List<Run>> known = new HashMap<>();
    TOUCHING.forEach(
        handle,
        asked,
        (item, row) ->
            known
                .computeIfAbsent(asked.get(item).spoolId(), _ -> new ArrayList<>())
                .add(new Run(asked.get(item).spoolId(), row.getLong(1), row.getLong(2))));
    Set<Run> changed = new HashSet<>();
    Set<Batch> fresh = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Batch batch : batches) {
      long sequence = batch.sequence();
      List<Run> runs = known.computeIfAbsent(batch.spoolId(), _ -> new ArrayList<>());
      if (runs.stream().noneMatch(run -> run.first() <= sequence && sequence <= run.last())) {
        Optional<Run> before = runs.stream().filter(run -> run.last() == sequence - 1).findFirst();
        before.ifPresent(runs::remove);
        before.ifPresent(changed::remove);
        runs.add(new Run(batch.spoolId(), before.map(Run::first).orElse(sequence), sequence));
        changed.add(runs.getLast());
        fresh.add(batch);
      }
    }
    PUT.run(handle, List.copyOf(changed));
    return fresh;
  }

  /** Notes that batches which were acknowledged may be missing. */
  public RestoreNotice addRestore(long nowMs) {
    handle.execute("INSERT INTO restores SELECT ?, coalesce(max(heard_ms), 0) FROM nodes", nowMs);
    return latestRestore().orElseThrow();
  }

  public Optional<RestoreNotice> latestRestore() {
    return Statements.first(
        handle,
        row -> new RestoreNotice(row.getLong(1), row.getLong(2)),
        "SELECT at_ms, through_ms FROM restores ORDER BY at_ms DESC LIMIT 1");
  }
}
