package org.gpuacct.agent.ledger;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.gpuacct.agent.tally.Tallies;
import org.gpuacct.model.Gpu;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the cards of an attempt that was given a number of GPUs and no particular ones. A card
 * is the attempt's once its processes, and no others, are seen on it. For each GPU that it does not
 * use, a free card stands in, as long as no process anywhere else could be its own.
 */
final class GpuSearch {
  /** A search that begins this soon after the grant has missed nothing. */
  private static final long PROMPT_MS = 2_000;

  /** Each time that a job is in doubt adds one, and all of them are sent at every change. */
  private static final int MOST_UNUSED_SPELLS = 100;

  /**
   * What one look shows of an attempt.
   *
   * @param doubtful the processes that may be its own, though the scheduler does not say so
   * @param isTaken whether another job has a card
   */
  record Observation(
      Map<Gpu, List<Long>> processes,
      Set<Long> own,
      Set<Long> doubtful,
      Predicate<Gpu> isTaken,
      long atMs) {}

  private final Map<Gpu, Long> withoutOthersSinceMs = new HashMap<>();
  private @Nullable Long lastLookMs;

  /** Returns the holding with the cards that a look shows. */
  Holding look(Holding held, Observation observation) {
    if (observation.processes().isEmpty()) {
      return held;
    }
    long nowMs = observation.atMs();
    long sinceMs =
        lastLookMs == null && nowMs - held.startMs() < PROMPT_MS ? held.startMs() : nowMs;
    long unusedUntilMs = requireNonNullElse(lastLookMs, nowMs);
    lastLookMs = nowMs;
    Holding found = held;
    for (Map.Entry<Gpu, List<Long>> gpu : observation.processes().entrySet()) {
      if (!observation.own().containsAll(gpu.getValue())) {
        withoutOthersSinceMs.remove(gpu.getKey());
        continue;
      }
      withoutOthersSinceMs.putIfAbsent(gpu.getKey(), sinceMs);
      if (!gpu.getValue().isEmpty()) {
        found = found.withFound(gpu.getKey(), freeSinceMs(gpu.getKey(), nowMs), unusedUntilMs);
      }
    }
    return withStandIns(found, observation, unusedUntilMs);
  }

  private Holding withStandIns(Holding held, Observation observation, long lastMs) {
    boolean mayWorkElsewhere =
        observation.processes().entrySet().stream()
            .filter(
                gpu ->
                    held.slots().stream()
                        .noneMatch(slot -> !slot.isSought() && slot.isOn(gpu.getKey())))
            .flatMap(gpu -> gpu.getValue().stream())
            .anyMatch(id -> observation.own().contains(id) || observation.doubtful().contains(id));
    Holding placed = held;
    for (Holding.Slot slot : held.slots()) {
      if (!slot.isSought()
          || (!mayWorkElsewhere && slot.gpu() != null && isFree(slot.gpu(), observation))) {
        continue;
      }
      Holding sofar = placed;
      Gpu free =
          mayWorkElsewhere || slot.amendments().unused().size() >= MOST_UNUSED_SPELLS
              ? null
              : observation.processes().keySet().stream()
                  .filter(gpu -> isFree(gpu, observation) && !sofar.has(gpu))
                  .findFirst()
                  .orElse(null);
      if (free != null) {
        boolean isFirst = slot.gpu() == null && slot.amendments().revision() == 0;
        long fromMs = isFirst ? freeSinceMs(free, observation.atMs()) : observation.atMs();
        placed = placed.with(slot, slot.movedTo(free, fromMs, true, observation.atMs()));
      } else if (slot.gpu() != null) {
        placed = placed.with(slot, slot.movedTo(null, observation.atMs(), false, lastMs));
      }
    }
    return placed;
  }

  /** One that the look left out is given the benefit of the doubt. */
  private static boolean isFree(Gpu gpu, Observation observation) {
    return observation.processes().getOrDefault(gpu, List.of()).isEmpty()
        && !observation.isTaken().test(gpu);
  }

  private long freeSinceMs(Gpu gpu, long nowMs) {
    return Math.max(withoutOthersSinceMs.getOrDefault(gpu, nowMs), nowMs - Tallies.REACH_MS);
  }
}
