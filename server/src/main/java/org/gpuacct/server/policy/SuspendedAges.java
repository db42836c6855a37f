package org.gpuacct.server.policy;

import java.util.List;
import org.gpuacct.model.TimeRange;

/** The ages at which an attempt was suspended, or may have been. They do not count. */
record SuspendedAges(List<TimeRange> byStart) {

  long countedMs(long fromMs, long toMs) {
    long countedMs = 0;
    long atMs = fromMs;
    for (TimeRange pause : byStart) {
      countedMs += Math.max(0, Math.min(pause.startMs(), toMs) - atMs);
      atMs = Math.min(toMs, Math.max(atMs, pause.endMs()));
    }
    return fromMs >= toMs ? 0 : countedMs + toMs - atMs;
  }

  /** The age by which so much has been counted. */
  long afterMs(long fromMs, long spanMs) {
    long atMs = fromMs;
    long restMs = spanMs;
    for (TimeRange pause : byStart) {
      if (atMs == Long.MAX_VALUE || pause.startMs() - atMs >= restMs) {
        break;
      }
      restMs -= Math.max(0, pause.startMs() - atMs);
      atMs = Math.max(atMs, pause.endMs());
    }
    return atMs == Long.MAX_VALUE ? atMs : atMs + restMs;
  }
}
