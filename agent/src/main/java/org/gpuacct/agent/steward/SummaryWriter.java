package org.gpuacct.agent.steward;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.ServerClient;
import org.gpuacct.protocol.format.Summaries;
import org.gpuacct.schedulers.Controller;

/** The steward's duty to take totals from the server's outbox to the scheduler's records. */
final class SummaryWriter {
  private static final long POLL_MS = 1_000;

  private final Controller controller;
  private final ServerClient server;
  private final Clocks clocks;
  private final boolean enabled;
  private final List<Long> doneIds = new ArrayList<>();
  private final LastingFault trouble = new LastingFault();

  /** One that is not enabled only empties the outbox. */
  SummaryWriter(Controller controller, ServerClient server, Clocks clocks, boolean enabled) {
    this.controller = controller;
    this.server = server;
    this.clocks = clocks;
    this.enabled = enabled;
  }

  long turn() {
    byte[] receipt = new Summaries.Receipt(controller.cluster(), doneIds).encode();
    List<Summaries.Entry> entries =
        Summaries.decode(server.send(Route.post("ingest/summaries"), receipt)).entries();
    doneIds.clear();
    long startMs = clocks.monotonicMs();
    for (Summaries.Entry entry : entries) {
      try {
        if (enabled && entry.ofParent() != null) {
          controller.writeParentsSummary(entry.key(), entry.ofParent());
        }
        if (!enabled || controller.writeSummary(entry.key(), entry.summary())) {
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
