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
  record Sight(
      Map<Gpu, List<Long>> processes,
      Set<Long> own,
      Set<Long> doubtful,
      Predicate<Gpu> isTaken,
      long atMs) {}

  private final Map<Gpu, Long> withoutOthersSinceMs = new HashMap<>();
  private @Nullable Long lastLookMs;

  /** Returns the holding with the cards that a look shows. */
  Holding look(Holding held, Sight sight) {
    if (sight.processes().isEmpty()) {
      return held;
    }
    long nowMs = sight.atMs();
    long sinceMs =
        lastLookMs == null && nowMs - held.startMs() < PROMPT_MS ? held.startMs() : nowMs;
    long unusedUntilMs = requireNonNullElse(lastLookMs, nowMs);
    lastLookMs = nowMs;
    Holding found = held;
    for (Map.Entry<Gpu, List<Long>> gpu : sight.processes().entrySet()) {
      if (!sight.own().containsAll(gpu.getValue())) {
        withoutOthersSinceMs.remove(gpu.getKey());
        continue;
      }
      withoutOthersSinceMs.putIfAbsent(gpu.getKey(), sinceMs);
      if (!gpu.getValue().isEmpty()) {
        found = found.withFound(gpu.getKey(), freeSinceMs(gpu.getKey(), nowMs), unusedUntilMs);
      }
    }
    return withStandIns(found, sight, unusedUntilMs);
  }

  private Holding withStandIns(Holding held, Sight sight, long lastMs) {
    boolean mayWorkElsewhere =
        sight.processes().entrySet().stream()
            .filter(
                gpu ->
                    held.slots().stream()
                        .noneMatch(slot -> !slot.isSought() && slot.isOn(gpu.getKey())))
            .flatMap(gpu -> gpu.getValue().stream())
            .anyMatch(id -> sight.own().contains(id) || sight.doubtful().contains(id));
    Holding placed = held;
    for (Holding.Slot slot : held.slots()) {
      if (!slot.isSought()
          || (!mayWorkElsewhere && slot.gpu() != null && isFree(slot.gpu(), sight))) {
        continue;
      }
      Holding sofar = placed;
      Gpu free =
          mayWorkElsewhere || slot.amendments().unused().size() >= MOST_UNUSED_SPELLS
              ? null
              : sight.processes().keySet().stream()
                  .filter(gpu -> isFree(gpu, sight) && !sofar.has(gpu))
                  .findFirst()
                  .orElse(null);
      if (free != null) {
        boolean isFirst = slot.gpu() == null && slot.amendments().revision() == 0;
        long fromMs = isFirst ? freeSinceMs(free, sight.atMs()) : sight.atMs();
        placed = placed.with(slot, slot.movedTo(free, fromMs, true, sight.atMs()));
      } else if (slot.gpu() != null) {
        placed = placed.with(slot, slot.movedTo(null, sight.atMs(), false, lastMs));
      }
    }
    return placed;
  }

  /** One that the look left out is given the benefit of the doubt. */
  private static boolean isFree(Gpu gpu, Sight sight) {
    return sight.processes().getOrDefault(gpu, List.of()).isEmpty() && !sight.isTaken().test(gpu);
  }

  private long freeSinceMs(Gpu gpu, long nowMs) {
    return Math.max(withoutOthersSinceMs.getOrDefault(gpu, nowMs), nowMs - Tallies.REACH_MS);
  }
}
