package org.gpuacct.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** The moments that lie in any of some ranges. */
public final class TimeSet {
  private final List<TimeRange> ranges = new ArrayList<>();
  private final long[] startsMs;

  /** For each range, the length of all before it. */
  private final long[] beforeMs;

  public TimeSet(Collection<TimeRange> overlapping) {
    for (TimeRange next :
        overlapping.stream()
            .filter(one -> one.endMs() > one.startMs())
            .sorted(Comparator.comparingLong(TimeRange::startMs))
            .toList()) {
      if (!ranges.isEmpty() && next.startMs() <= ranges.getLast().endMs()) {
        TimeRange last = ranges.removeLast();
        ranges.add(new TimeRange(last.startMs(), Math.max(last.endMs(), next.endMs())));
      } else {
        ranges.add(next);
      }
    }
    startsMs = ranges.stream().mapToLong(TimeRange::startMs).toArray();
    beforeMs = new long[ranges.size()];
    for (int i = 1; i < beforeMs.length; i++) {
      beforeMs[i] = beforeMs[i - 1] + ranges.get(i - 1).lengthMs();
    }
  }

  public static TimeSet of(TimeRange range) {
    return new TimeSet(List.of(range));
  }

  public long lengthMs() {
    return lengthUpToMs(Long.MAX_VALUE);
  }

  /** How much of it lies between two times. */
  public long lengthMs(long fromMs, long toMs) {
    return Math.max(0, lengthUpToMs(toMs) - lengthUpToMs(fromMs));
  }

  /** Its parts between two times, in order. */
  public List<TimeRange> within(long fromMs, long toMs) {
    return toMs <= fromMs
        ? List.of()
        : ranges.subList(Math.max(0, lastFrom(fromMs)), lastFrom(toMs) + 1).stream()
            .map(one -> new TimeRange(Math.max(fromMs, one.startMs()), Math.min(toMs, one.endMs())))
            .filter(one -> one.lengthMs() > 0)
            .toList();
  }

  private long lengthUpToMs(long timeMs) {
    int last = lastFrom(timeMs);
    return last < 0
        ? 0
        : beforeMs[last] + Math.min(timeMs, ranges.get(last).endMs()) - startsMs[last];
  }

  /** The last range that has begun by a time; -1 for none. */
  private int lastFrom(long timeMs) {
    int found = Arrays.binarySearch(startsMs, timeMs);
    return found >= 0 ? found : -found - 2;
  }
}
