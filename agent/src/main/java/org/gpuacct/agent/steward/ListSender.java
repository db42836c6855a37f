package org.gpuacct.agent.steward;

import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Failure;

/**
 * The steward's duty to tell the server of one of the scheduler's lists, such as its accounts or
 * its nodes.
 */
final class ListSender {
  private static final long INTERVALS = 6;
  private static final long LONGEST_REST_MS = 60_000;

  private final String listed;
  private final Runnable send;
  private final long restMs;
  private final LastingFault trouble = new LastingFault();

  ListSender(String listed, Runnable send, long intervalMs) {
    this.listed = listed;
    this.send = send;
    this.restMs = Math.min(LONGEST_REST_MS, INTERVALS * intervalMs);
  }

  long turn() {
    try {
      send.run();
      trouble.clear("the scheduler's " + listed + " reach the server again");
    } catch (Failure e) {
      trouble.report(
          "the scheduler's "
              + listed
              + " do not reach the server, and will be tried again: "
              + e.getMessage());
    }
    return restMs;
  }
}
