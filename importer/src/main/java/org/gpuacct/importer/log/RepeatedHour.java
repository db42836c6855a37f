package org.gpuacct.importer.log;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where summer time ends, an hour comes twice. A row is in the one that is nearer to the row
 * before.
 */
final class RepeatedHour {
  private static final long SLACK_MS = 10 * 60_000;

  private static final long RESTART_MS = 60_000;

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

  /** The usual step forward, by which a restart shows. */
  private long paceMs;

  private long stepsBack;

  /** The latest row after a gap that may lie in either hour, until a later one tells. */
  private long restartLine;

  private String restartTime = "";
  private long secondHourLine;
  private final long givenSecondHourLine;

  /** Takes the line at which the second hour is known to begin, or 0. */
  RepeatedHour(long givenSecondHourLine) {
    this.givenSecondHourLine = givenSecondHourLine;
  }

  long choose(List<Long> meaningsMs, String text, long line) {
    long ownRepeatMs = meaningsMs.getLast() - meaningsMs.getFirst();
    long chosenMs = hasPrevious ? nearest(meaningsMs, previousMs) : meaningsMs.getFirst();
    boolean isOpen = hasPrevious && ownRepeatMs > 0 && chosenMs == meaningsMs.getFirst();
    long stepMs = chosenMs - previousMs;
    boolean isRestart =
        paceMs > 0 && stepsBack == 0 && Math.abs(stepMs) > Math.max(RESTART_MS, 3 * paceMs);
    if (isOpen && (line == givenSecondHourLine || (isRestart && stepMs < 0))) {
      chosenMs = meaningsMs.getLast();
      isSettled = true;
    } else if (isOpen && isRestart) {
      restartLine = line;
      restartTime = text;
    }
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
    boolean hasLeftFirstHour = ownRepeatMs == 0 || chosenMs != meaningsMs.getFirst();
    if (restartLine > 0 && hasLeftFirstHour) {
      secondHourLine =
          ownRepeatMs == 0 && chosenMs - previousMs - hourMs < SLACK_MS ? restartLine : 0;
      restartLine = 0;
    }
    if (hasPrevious
        && !(isRestart && ownRepeatMs > 0)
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
    long stepMs = hasPrevious ? atMs - previousMs : 0;
    stepsBack += stepMs < -RESTART_MS ? 1 : 0;
    paceMs =
        stepMs > 0 && (paceMs == 0 || stepMs > RoundRobinGpus.LONGEST_STEP_IN_ROUND_MS)
            ? stepMs
            : paceMs;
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

  /** Where a restart has turned out to lie in the second hour, its line; else 0. */
  long secondHourLine() {
    return secondHourLine;
  }

  /** The time of a restart after which the log ended before it showed in which hour that was. */
  Optional<String> unsettledRestart() {
    return restartLine == 0 ? Optional.empty() : Optional.of(restartTime);
  }

  private static long nearest(List<Long> meaningsMs, long toMs) {
    long firstMs = meaningsMs.getFirst();
    long lastMs = meaningsMs.getLast();
    return Math.abs(firstMs - toMs) < Math.abs(lastMs - toMs) ? firstMs : lastMs;
  }
}
