package org.gpuacct.server.query;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.TimeSet;
import org.gpuacct.server.query.HeldDuring.Partition;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/**
 * The GPU time that was held and idle, and that was free, in a partition while jobs waited for it.
 * Null is unknown.
 *
 * @param sharesNodes whether another partition's free time may be the same
 */
record Meanwhile(
    @Nullable Double idleSeconds,
    @Nullable Double freeSeconds,
    boolean sharesNodes,
    boolean isEstimate) {
  static final Meanwhile UNKNOWN = new Meanwhile(null, null, false, false);
  static final Meanwhile NONE = new Meanwhile(0.0, 0.0, false, false);

  /** The nodes of a partition, and all partitions that use them; none if those use others too. */
  private record Pool(List<CapacitySpell> nodes, Set<String> partitions) {}

  static Meanwhile sum(List<Meanwhile> all) {
    Meanwhile sum =
        all.stream()
            .reduce(
                NONE,
                (one, other) ->
                    new Meanwhile(
                        Capacity.Seconds.sum(one.idleSeconds, other.idleSeconds),
                        Capacity.Seconds.sum(one.freeSeconds, other.freeSeconds),
                        false,
                        one.isEstimate || other.isEstimate));
    return all.stream().filter(Meanwhile::sharesNodes).count() > 1
        ? new Meanwhile(sum.idleSeconds, null, true, sum.isEstimate)
        : sum;
  }

  /** Takes the times in the filter's period at which jobs waited. */
  static Map<Partition, Meanwhile> of(
      Tables tables,
      AttemptFilter filter,
      Map<Partition, TimeSet> waits,
      CentreSettings settings,
      long nowMs) {
    HeldDuring held = new HeldDuring(tables, nowMs);
    Map<String, Capacity> capacities = new HashMap<>();
    Map<Partition, Supplier<Meanwhile>> results = new HashMap<>();
    waits.forEach(
        (partition, times) -> {
          Capacity capacity =
              capacities.computeIfAbsent(
                  partition.cluster(),
                  cluster -> new Capacity(tables, cluster, settings, filter.range(), nowMs));
          Pool pool = pool(capacity.spells(filter.range()), partition, waits.keySet());
          HeldDuring.Sum own = held.want(partition, times);
          List<HeldDuring.Sum> others =
              pool.partitions().stream()
                  .filter(name -> !name.equals(partition.name()))
                  .map(name -> held.want(new Partition(partition.cluster(), name), times))
                  .toList();
          Double available =
              pool.partitions().isEmpty()
                  ? null
                  : pool.nodes().stream()
                      .map(spell -> capacity.of(spell, times))
                      .reduce(capacity.blank(times), Capacity.Seconds::plus)
                      .available();
          results.put(
              partition,
              () ->
                  new Meanwhile(
                      own.heldMs > 0 && own.measuredMs == 0
                          ? null
                          : Double.valueOf(own.idleMs / 1e3),
                      available == null
                          ? null
                          : Double.valueOf(
                              Math.max(
                                  0,
                                  available
                                      - (own.heldMs
                                              + others.stream()
                                                  .mapToDouble(sum -> sum.heldMs)
                                                  .sum())
                                          / 1e3)),
                      !others.isEmpty(),
                      held.isEstimate));
        });
    if (!waits.isEmpty()) {
      held.fill(
          AttemptFilter.all(filter.scope())
              .during(filter.range().startMs(), filter.range().endMs()));
    }
    return results.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, result -> result.getValue().get()));
  }

  /** Where no node is tied to a partition, all serve all. */
  private static Pool pool(List<CapacitySpell> spells, Partition partition, Set<Partition> known) {
    if (spells.stream().allMatch(spell -> spell.partitions().isEmpty())) {
      return new Pool(
          spells,
          known.stream()
              .filter(one -> one.cluster().equals(partition.cluster()))
              .map(Partition::name)
              .collect(Collectors.toSet()));
    }
    Map<Boolean, List<CapacitySpell>> isOwn =
        spells.stream()
            .collect(
                Collectors.partitioningBy(spell -> spell.partitions().contains(partition.name())));
    List<CapacitySpell> own = isOwn.getOrDefault(true, List.of());
    Set<String> users =
        own.stream().flatMap(spell -> spell.partitions().stream()).collect(Collectors.toSet());
    boolean isClosed =
        isOwn.getOrDefault(false, List.of()).stream()
            .noneMatch(
                spell ->
                    spell.partitions().isEmpty()
                        || spell.partitions().stream().anyMatch(users::contains));
    return new Pool(own, isClosed ? users : Set.of());
  }
}
