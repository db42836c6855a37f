package org.gpuacct.agent.steward;

import org.gpuacct.core.Failure;
import org.gpuacct.core.host.Trouble;

/**
 * The steward's duty to tell the server of one of the scheduler's lists, such as its accounts or
 * its nodes.
 */
final class Registrar {
  private static final long INTERVALS = 6;
  private static final long LONGEST_REST_MS = 60_000;

  private final String listed;
  private final Runnable send;
  private final long restMs;
  private final Trouble trouble = new Trouble();

  Registrar(String listed, Runnable send, long intervalMs) {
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
