package org.gpuacct.server.outbox;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Summary;
import org.gpuacct.protocol.format.Summaries;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AllocationRow;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.OutboxTable;
import org.gpuacct.server.store.Tables;

/** Hands a steward the totals of finished attempts, until it says that it is done with them. */
public final class Outbox {
  private static final int ENTRIES_PER_ANSWER = 20;
  private static final long SHORTEST_RETRY_MS = 2_000;
  private static final long LONGEST_RETRY_MS = 10 * 60_000;
  private static final long GIVE_UP_MS = 30 * 24 * 3_600_000L;

  private static final int MOST_SUMMED_PARTS = 10_000;

  private final Database database;
  private final Clocks clocks;

  public Outbox(Database database, Clocks clocks) {
    this.database = database;
    this.clocks = clocks;
  }

  public Summaries exchange(Summaries.Receipt receipt) {
    long nowMs = clocks.wallMs();
    List<OutboxTable.Row> due =
        database.change(
            tables -> {
              OutboxTable outbox = tables.outbox();
              receipt.doneIds().forEach(id -> outbox.remove(receipt.cluster(), id));
              List<OutboxTable.Row> rows = outbox.due(receipt.cluster(), nowMs, ENTRIES_PER_ANSWER);
              for (OutboxTable.Row row : rows) {
                long ageMs = nowMs - row.addedMs();
                if (ageMs > GIVE_UP_MS) {
                  outbox.remove(receipt.cluster(), row.id());
                } else {
                  // Entries that keep failing come ever more seldom, and so hold up no others.
                  outbox.postpone(
                      row.id(), nowMs + Math.clamp(ageMs / 4, SHORTEST_RETRY_MS, LONGEST_RETRY_MS));
                }
              }
              return rows;
            });
    return new Summaries(
        due.isEmpty() ? List.of() : database.read(tables -> entries(tables, due, nowMs)));
  }

  private static List<Summaries.Entry> entries(
      Tables tables, List<OutboxTable.Row> rows, long nowMs) {
    Map<String, Optional<Summary>> parents = new HashMap<>();
    List<Summaries.Entry> entries = new ArrayList<>();
    for (OutboxTable.Row row : rows) {
      AttemptRow attempt = tables.attempts().get(row.attemptId()).orElseThrow();
      entries.add(
          new Summaries.Entry(
              row.id(),
              attempt.key(),
              Jobs.summary(attempt, tables.allocations().of(attempt.id()), nowMs),
              Optional.ofNullable(attempt.parent())
                  .filter(_ -> attempt.traits().stopsWithSiblings())
                  .flatMap(
                      parent ->
                          parents.computeIfAbsent(
                              parent, _ -> ofParent(tables, attempt.cluster(), parent, nowMs)))
                  .orElse(null)));
    }
    return entries;
  }

  private static Optional<Summary> ofParent(
      Tables tables, String cluster, String parent, long nowMs) {
    List<AttemptRow> parts = tables.search().children(cluster, parent, MOST_SUMMED_PARTS + 1);
    if (parts.size() > MOST_SUMMED_PARTS) {
      return Optional.empty();
    }
    Map<Long, List<AllocationRow>> rows =
        tables.allocations().ofAll(parts.stream().map(AttemptRow::id).toList());
    return parts.stream()
        .map(part -> Jobs.summary(part, rows.getOrDefault(part.id(), List.of()), nowMs))
        .reduce(Summary::plus);
  }
}
