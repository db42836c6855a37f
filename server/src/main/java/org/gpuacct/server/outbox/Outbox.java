package org.gpuacct.server.outbox;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.Clocks;
import org.gpuacct.protocol.format.Summaries;
import org.gpuacct.server.query.Jobs;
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

  private final Database database;
  private final Clocks clocks;

  public Outbox(Database database, Clocks clocks) {
    this.database = database;
    this.clocks = clocks;
  }

  public Summaries exchange(Summaries.Receipt receipt) {
    long nowMs = clocks.wallMs();
    return database.change(
        tables -> {
          List<Summaries.Entry> entries = new ArrayList<>();
          OutboxTable outbox = tables.outbox();
          receipt.doneIds().forEach(id -> outbox.remove(receipt.cluster(), id));
          for (OutboxTable.Row row : outbox.due(receipt.cluster(), nowMs, ENTRIES_PER_ANSWER)) {
            entries.add(entry(tables, row));
            long ageMs = nowMs - row.addedMs();
            if (ageMs > GIVE_UP_MS) {
              outbox.remove(receipt.cluster(), row.id());
            } else {
              // Entries that keep failing come ever more seldom, and so hold up no others.
              outbox.postpone(
                  row.id(), nowMs + Math.clamp(ageMs / 4, SHORTEST_RETRY_MS, LONGEST_RETRY_MS));
            }
          }
          return new Summaries(entries);
        });
  }

  private Summaries.Entry entry(Tables tables, OutboxTable.Row row) {
    AttemptRow attempt = tables.attempts().get(row.attemptId()).orElseThrow();
    return new Summaries.Entry(
        row.id(),
        attempt.key(),
        Jobs.summary(attempt, tables.allocations().of(attempt.id()), clocks.wallMs()));
  }
}
