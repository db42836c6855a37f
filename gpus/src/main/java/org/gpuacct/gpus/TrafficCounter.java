package org.gpuacct.gpus;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a counter of the KiB that have passed a link into windows of MiB a second. */
public final class TrafficCounter {
  private long lastAtMs;
  private @Nullable Long lastKib;

  /** A counter that went down has wrapped or restarted, and that time stays unknown. */
  public List<Window> advance(long atMs, @Nullable Long kib) {
    List<Window> window =
        kib == null || lastKib == null || kib < lastKib
            ? List.of()
            : Window.ofRate(lastAtMs, atMs, (kib - lastKib) / 1.024 / (atMs - lastAtMs));
    lastAtMs = atMs;
    lastKib = kib;
    return window;
  }
}
