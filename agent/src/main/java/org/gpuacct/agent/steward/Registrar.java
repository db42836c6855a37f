package org.gpuacct.agent.steward;

import org.gpuacct.core.Failure;
import org.gpuacct.core.client.Route;
import org.gpuacct.core.client.ServerClient;
import org.gpuacct.core.format.AccountTree;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.schedulers.Scheduler;

/** The steward's duty to tell the server which accounts there are, and who manages them. */
final class Registrar {
  private static final long INTERVALS = 6;
  private static final long LONGEST_REST_MS = 60_000;

  private final Scheduler scheduler;
  private final ServerClient server;
  private final long restMs;
  private final Trouble trouble = new Trouble();

  Registrar(Scheduler scheduler, ServerClient server, long intervalMs) {
    this.scheduler = scheduler;
    this.server = server;
    this.restMs = Math.min(LONGEST_REST_MS, INTERVALS * intervalMs);
  }

  long turn() {
    try {
      server.send(
          Route.ACCOUNT_TREE,
          new AccountTree(scheduler.cluster(), scheduler.accounts(), scheduler.phrases()).encode());
      trouble.clear("the scheduler's managers reach the server again");
    } catch (Failure e) {
      trouble.report(
          "the scheduler's managers do not reach the server, and will be tried again: "
              + e.getMessage());
    }
    return restMs;
  }
}
