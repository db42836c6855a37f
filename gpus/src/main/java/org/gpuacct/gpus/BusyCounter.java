package org.gpuacct.gpus;

import java.util.List;

/** Turns a counter of busy time, beside one of all time, into windows. */
public final class BusyCounter {
  private final double percentPerUnit;
  private long lastAtMs;
  private long lastBusy = -1;
  private long lastTotal;

  /** Takes what a step of the busy counter means, for each step of the other. */
  public BusyCounter(double percentPerUnit) {
    this.percentPerUnit = percentPerUnit;
  }

  /** A counter that went down has wrapped or restarted, and that time stays unknown. */
  public List<Window> advance(long atMs, long busy, long total) {
    if (lastBusy >= 0 && total == lastTotal) {
      return List.of();
    }
    List<Window> window =
        lastBusy < 0 || busy < lastBusy || total < lastTotal
            ? List.of()
            : Window.between(
                lastAtMs, atMs, percentPerUnit * (busy - lastBusy) / (total - lastTotal));
    lastAtMs = atMs;
    lastBusy = busy;
    lastTotal = total;
    return window;
  }
}
