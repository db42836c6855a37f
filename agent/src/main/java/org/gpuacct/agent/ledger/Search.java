package org.gpuacct.agent.ledger;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.agent.tally.Tallies;
import org.gpuacct.core.Gpu;

/**
 * Looks for the cards of an attempt that was given a number of GPUs and no particular ones. A card
 * is the attempt's once its processes, and no others, are seen on it.
 */
final class Search {
  /** A search that begins this soon after the grant has missed nothing. */
  private static final long PROMPT_MS = 2_000;

  private final Map<Gpu, Long> withoutOthersSinceMs = new HashMap<>();
  private boolean isFirstLook = true;

  /** Takes the processes on each GPU, and returns the holding with the cards that they show. */
  Holding look(Holding held, Map<Gpu, List<Long>> processes, Set<Long> own, long nowMs) {
    long sinceMs = isFirstLook && nowMs - held.startMs() < PROMPT_MS ? held.startMs() : nowMs;
    isFirstLook &= processes.isEmpty();
    Holding found = held;
    for (Map.Entry<Gpu, List<Long>> gpu : processes.entrySet()) {
      if (!own.containsAll(gpu.getValue())) {
        withoutOthersSinceMs.remove(gpu.getKey());
        continue;
      }
      long fromMs = withoutOthersSinceMs.computeIfAbsent(gpu.getKey(), _ -> sinceMs);
      if (!gpu.getValue().isEmpty()) {
        found = found.withFound(gpu.getKey(), Math.max(fromMs, nowMs - Tallies.REACH_MS));
      }
    }
    return found;
  }
}
