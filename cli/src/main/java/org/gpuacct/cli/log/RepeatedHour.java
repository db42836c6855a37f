package org.gpuacct.cli.log;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where summer time ends, an hour comes twice. A row is in the one that is nearer to the row
 * before.
 */
final class RepeatedHour {
  private static final long SLACK_MS = 10 * 60_000;

  private boolean hasPrevious;
  private long previousMs;

  /** How far apart the previous row's two meanings were; 0 if it had one. */
  private long repeatMs;

  /**
   * A log that starts inside the hour is taken to start in the first, until a row shows otherwise.
   */
  private boolean isSettled;

  private long shiftMs;
  private @Nullable String doubtful;

  long choose(List<Long> meaningsMs, String text) {
    long ownRepeatMs = meaningsMs.getLast() - meaningsMs.getFirst();
    long chosenMs = hasPrevious ? nearest(meaningsMs, previousMs) : meaningsMs.getFirst();
    if (hasPrevious && !isSettled) {
      long otherMs = nearest(meaningsMs, previousMs + repeatMs);
      if (Math.abs(otherMs - previousMs - repeatMs) < Math.abs(chosenMs - previousMs)) {
        shiftMs = repeatMs;
        previousMs += repeatMs;
        chosenMs = otherMs;
        isSettled = true;
      }
    }
    isSettled |= ownRepeatMs == 0 || chosenMs != meaningsMs.getFirst();
    long hourMs = Math.max(repeatMs, ownRepeatMs);
    if (hasPrevious
        && hourMs > 0
        && doubtful == null
        && Math.abs(Math.abs(chosenMs - previousMs) - hourMs) < SLACK_MS) {
      doubtful = text;
    }
    repeatMs = ownRepeatMs;
    return chosenMs;
  }

  /** Returns the time to store, which lacks the shift as those stored before it was known do. */
  long follow(long atMs) {
    hasPrevious = true;
    previousMs = atMs;
    return atMs - shiftMs;
  }

  /** What has to be added to all that was stored. */
  long shiftMs() {
    return shiftMs;
  }

  /** A time at which the rows jump by the hour, as they do if they pass through it only once. */
  Optional<String> doubtful() {
    return Optional.ofNullable(doubtful);
  }

  private static long nearest(List<Long> meaningsMs, long toMs) {
    long firstMs = meaningsMs.getFirst();
    long lastMs = meaningsMs.getLast();
    return Math.abs(firstMs - toMs) < Math.abs(lastMs - toMs) ? firstMs : lastMs;
  }
}
