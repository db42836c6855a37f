package org.gpuacct.gpus.nvidia;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.Clocks;
import org.jspecify.annotations.Nullable;

/** Turns the entries of one of the driver's sample rings into windows on the monotonic clock. */
final class SampleRing {
  /** Windows last 1/6 s to 1 s. After a longer step, entries were overwritten or never made. */
  private static final long LONGEST_WINDOW_MS = 1_300;

  private static final long SHORTEST_WINDOW_MS = 167;
  private static final long SLACK_MS = 100;

  /** More than the time between two looks: a fresh entry that seems older shows a stepped clock. */
  private static final long STALE_MS = 7_500;

  /** The mean over the window that ends at the timestamp. */
  record Entry(long timestampUs, long permille) implements Comparable<Entry> {
    @Override
    public int compareTo(Entry other) {
      return Long.compare(timestampUs, other.timestampUs);
    }
  }

  private long lastSeenUs;
  private long windowMs = SHORTEST_WINDOW_MS;
  private @Nullable Long offsetMs;

  long lastSeenUs() {
    return lastSeenUs;
  }

  /** Starts afresh, so that a ring whose clock was set back is not ignored until it catches up. */
  void forgetIfAhead(Clocks clocks) {
    if (lastSeenUs / 1000 > clocks.wallMs() + STALE_MS) {
      lastSeenUs = 0;
    }
  }

  List<Window> windows(List<Entry> entries, Clocks clocks) {
    List<Entry> ordered = new ArrayList<>(entries);
    ordered.sort(null);
    if (ordered.isEmpty() || ordered.getLast().timestampUs() <= lastSeenUs) {
      return List.of();
    }
    long offset = offsetMs(ordered.getLast().timestampUs() / 1000, clocks);
    List<Window> windows = new ArrayList<>(ordered.size());
    for (Entry entry : ordered) {
      long endMs = entry.timestampUs() / 1000;
      long stepMs = endMs - lastSeenUs / 1000;
      lastSeenUs = Math.max(lastSeenUs, entry.timestampUs());
      if (stepMs > 0) {
        windowMs = stepMs <= LONGEST_WINDOW_MS ? stepMs : windowMs;
        windows.add(new Window(endMs - windowMs + offset, endMs + offset, entry.permille()));
      }
    }
    return windows;
  }

  /**
   * What to add to a timestamp. Drivers count from the epoch, from boot, or from neither. Where it
   * is a clock of ours, that is exact. Otherwise the newest entry cannot be from the future, and
   * the tightest such bound is right to within one window.
   */
  private long offsetMs(long newestMs, Clocks clocks) {
    long nowMs = clocks.monotonicMs();
    long wallMs = nowMs + clocks.offsetMs();
    long bound = nowMs - newestMs;
    long offset = isRecent(wallMs - newestMs) ? nowMs - wallMs : isRecent(bound) ? 0 : bound;
    // Two clocks that are read in turn differ by a millisecond or two, which must not shift
    // windows.
    if (offsetMs == null || offset < offsetMs - 2 || offset > offsetMs + STALE_MS) {
      offsetMs = offset;
    }
    return offsetMs;
  }

  private static boolean isRecent(long ageMs) {
    return ageMs >= -SLACK_MS && ageMs <= LONGEST_WINDOW_MS;
  }
}
