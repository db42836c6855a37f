package org.gpuacct.agent.ledger;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.Gpu;

/**
 * Numbers those who share a GPU, so that it needs no more series than it has holders at one time.
 */
final class LaneNumbers {
  private record Lane(String uuid, int number) {}

  private final Map<Lane, Long> freedMs = new HashMap<>();

  /** A grant may be told late, and its lane must have been free since its start. */
  int choose(Gpu gpu, long startMs, List<Holding> holdings) {
    Set<Integer> taken =
        holdings.stream()
            .flatMap(held -> held.slots().stream())
            .filter(slot -> slot.isOn(gpu))
            .map(Holding.Slot::lane)
            .collect(Collectors.toSet());
    int number = 1;
    while (taken.contains(number)
        || freedMs.getOrDefault(new Lane(gpu.uuid(), number), startMs) > startMs) {
      number++;
    }
    return number;
  }

  void free(Holding holding, long endMs) {
    for (Holding.Slot slot : holding.slots()) {
      if (slot.gpu() != null && slot.lane() > 0) {
        freedMs.put(new Lane(slot.gpu().uuid(), slot.lane()), endMs);
      }
    }
  }
}
