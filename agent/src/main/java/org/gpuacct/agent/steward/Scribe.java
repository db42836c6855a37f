package org.gpuacct.agent.steward;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.Summaries;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.schedulers.Scheduler;

/** The steward's duty to take totals from the server's outbox to the scheduler's records. */
final class Scribe {
  private static final long POLL_MS = 1_000;

  private final Scheduler scheduler;
  private final ServerClient server;
  private final Clocks clocks;
  private final boolean enabled;
  private final List<Long> doneIds = new ArrayList<>();
  private final Trouble trouble = new Trouble();

  /** One that is not enabled only empties the outbox. */
  Scribe(Scheduler scheduler, ServerClient server, Clocks clocks, boolean enabled) {
    this.scheduler = scheduler;
    this.server = server;
    this.clocks = clocks;
    this.enabled = enabled;
  }

  long turn() {
    byte[] receipt = new Summaries.Receipt(scheduler.cluster(), doneIds).encode();
    List<Summaries.Entry> entries =
        Summaries.decode(server.send(Route.SUMMARIES, receipt)).entries();
    doneIds.clear();
    long startMs = clocks.monotonicMs();
    for (Summaries.Entry entry : entries) {
      try {
        if (!enabled || scheduler.writeSummary(entry.key(), entry.summary())) {
          doneIds.add(entry.id());
          trouble.clear("summaries reach the scheduler's records again");
        }
      } catch (Failure e) {
        trouble.report(
            "summaries cannot be written into the scheduler's records, and will be tried again: "
                + e.getMessage());
      }
    }
    // The scheduler's database is left to others at least half of the time.
    return doneIds.isEmpty() ? POLL_MS : clocks.monotonicMs() - startMs;
  }
}
