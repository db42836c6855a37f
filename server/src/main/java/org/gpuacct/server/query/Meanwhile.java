package org.gpuacct.server.query;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
 * The GPU time in a partition while jobs waited for it.
 *
 * @param freeSeconds null where unknown
 * @param sharesNodes whether another partition's free time may be the same
 */
record Meanwhile(
    double heldSeconds,
    double measuredSeconds,
    double measuredIdleSeconds,
    @Nullable Double freeSeconds,
    boolean sharesNodes,
    boolean isEstimate) {
  static final Meanwhile UNKNOWN = new Meanwhile(1, 0, 0, null, false, false);

  /** The nodes of a partition, and all partitions that use them; none if those use others too. */
  private record Pool(List<CapacitySpell> nodes, Set<Partition> users) {}

  @Nullable Double idleSeconds() {
    return heldSeconds > 0 && measuredSeconds == 0 ? null : measuredIdleSeconds;
  }

  static Meanwhile sum(List<Meanwhile> all) {
    Capacity.Seconds free =
        all.stream()
            .map(one -> new Capacity.Seconds(0.0, one.freeSeconds))
            .reduce(Capacity.Seconds.NONE, Capacity.Seconds::plus);
    boolean mayCountTwice =
        all.stream()
                .filter(
                    one -> one.sharesNodes && Objects.requireNonNullElse(one.freeSeconds, 0.0) > 0)
                .count()
            > 1;
    return new Meanwhile(
        all.stream().mapToDouble(Meanwhile::heldSeconds).sum(),
        all.stream().mapToDouble(Meanwhile::measuredSeconds).sum(),
        all.stream().mapToDouble(Meanwhile::measuredIdleSeconds).sum(),
        mayCountTwice ? null : free.available(),
        false,
        all.stream().anyMatch(Meanwhile::isEstimate));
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
          Pool pool = pool(capacity.spells(filter.range()), partition);
          Double available =
              pool.users().isEmpty()
                  ? null
                  : pool.nodes().stream()
                      .map(spell -> capacity.of(spell, times))
                      .reduce(capacity.blank(times), Capacity.Seconds::plus)
                      .available();
          HeldDuring.Sum own = held.want(partition, times);
          List<HeldDuring.Sum> onNodes =
              pool.users().stream()
                  .filter(_ -> available != null)
                  .map(user -> user.equals(partition) ? own : held.want(user, times))
                  .toList();
          results.put(
              partition,
              () ->
                  new Meanwhile(
                      own.heldMs / 1e3,
                      own.measuredMs / 1e3,
                      own.idleMs / 1e3,
                      available == null
                          ? null
                          : Double.valueOf(
                              Math.max(
                                  0,
                                  available
                                      - onNodes.stream().mapToDouble(sum -> sum.heldMs).sum()
                                          / 1e3)),
                      !pool.users().equals(Set.of(partition)),
                      held.isEstimate));
        });
    if (waits.values().stream().anyMatch(times -> times.lengthMs() > 0)) {
      held.fill(
          AttemptFilter.all(filter.scope())
              .during(filter.range().startMs(), filter.range().endMs()));
    }
    return results.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, result -> result.getValue().get()));
  }

  /** Where no node is tied to a partition, all serve all. */
  private static Pool pool(List<CapacitySpell> spells, Partition partition) {
    if (spells.stream().allMatch(spell -> spell.partitions().isEmpty())) {
      return new Pool(spells, spells.isEmpty() ? Set.of() : Set.of(partition.all()));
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
    return new Pool(
        own,
        users.stream()
            .filter(_ -> isClosed)
            .map(name -> new Partition(partition.cluster(), name))
            .collect(Collectors.toSet()));
  }
}
