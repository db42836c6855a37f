package org.gpuacct.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * GPUs that a cluster had, or could not use, for a time.
 *
 * @param node null for the cluster as a whole
 * @param model of the cards; null where unknown
 * @param partitions empty where unknown, or where the scheduler ties a node to none
 */
public record CapacitySpell(
    Kind kind,
    @Nullable String node,
    @Nullable String model,
    List<String> partitions,
    int gpuCount,
    long startMs,
    long endMs) {
  /** The end of one that lasts. */
  public static final long OPEN = Long.MAX_VALUE;

  /** What it says. The steward's word comes first; the past counts only before that begins. */
  public enum Kind {
    /** The steward listed the node, and it could take jobs. */
    UP,
    /** The steward listed it as down or drained. */
    DOWN,
    /** The steward was silent. */
    UNWATCHED,
    /** By the scheduler's history, or the admin's word. */
    PAST_INSTALLED,
    /** A part of those. */
    PAST_DOWN,
    /** The history has every outage of this time. */
    PAST_COMPLETE;

    public boolean isPast() {
      return compareTo(PAST_INSTALLED) >= 0;
    }
  }

  public static CapacitySpell of(Kind kind, long startMs, long endMs) {
    return new CapacitySpell(kind, null, null, List.of(), 0, startMs, endMs);
  }

  public CapacitySpell during(long fromMs, long toMs) {
    return new CapacitySpell(kind, node, model, partitions, gpuCount, fromMs, toMs);
  }

  public CapacitySpell as(Kind other) {
    return new CapacitySpell(other, node, model, partitions, gpuCount, startMs, endMs);
  }

  public TimeRange range() {
    return new TimeRange(startMs, endMs);
  }
}
