package org.gpuacct.server.query;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.TimeRange;
import org.gpuacct.model.TimeSet;
import org.gpuacct.reports.Group;
import org.jspecify.annotations.Nullable;

/** One cluster's capacity in one range, divided as a report's rows are. */
final class CapacityRows {
  private final Map<Group, Capacity.Seconds> groups = new HashMap<>();
  private final Division division;
  private final @Nullable String partition;
  private Capacity.Seconds blank;

  /** With a partition, only its nodes count. */
  CapacityRows(Capacity capacity, Division division, @Nullable String partition, TimeRange range) {
    this.division = division;
    this.partition = partition;
    TimeSet times = TimeSet.of(range);
    blank = capacity.blank(times);
    for (CapacitySpell spell : capacity.spells(range)) {

      if (spell.kind().isPast() && lacksLabel(spell)) {
        blank =
            spell.kind() == CapacitySpell.Kind.PAST_DOWN
                ? new Capacity.Seconds(blank.installed(), null)
                : Capacity.Seconds.UNKNOWN;
      } else if (division.wants(spell.model())
          && (partition == null || spell.partitions().contains(partition))) {
        Capacity.Seconds seconds = capacity.of(spell, times);
        groupsOf(capacity.cluster(), spell)
            .forEach(group -> groups.merge(group, seconds, Capacity.Seconds::plus));
      }
    }
  }

  private boolean lacksLabel(CapacitySpell spell) {
    return (spell.node() == null && division.has(Group.By.NODE))
        || (spell.model() == null && (division.has(Group.By.MODEL) || division.model() != null))
        || (spell.partitions().isEmpty()
            && (division.has(Group.By.PARTITION) || partition != null));
  }

  /** A node counts in each of its partitions, and once where those are not told apart. */
  private Set<Group> groupsOf(String cluster, CapacitySpell spell) {
    List<String> partitions =
        partition != null
            ? List.of(partition)
            : spell.partitions().isEmpty() ? List.of("") : spell.partitions();
    return partitions.stream()
        .map(
            name ->
                Group.of(
                    division.by(),
                    by ->
                        switch (by) {
                          case CLUSTER -> cluster;
                          case PARTITION -> name.isEmpty() ? null : name;
                          case MODEL -> spell.model();
                          case NODE ->
                              spell.node() == null ? null : PastJob.shortName(spell.node());
                          default -> null;
                        }))
        .collect(Collectors.toSet());
  }

  /**
   * A group to which no node is tied is not among them, such as a queue that any node may serve.
   */
  Set<Group> groups() {
    return isUnknown() ? Set.of() : groups.keySet();
  }

  /** For one of its groups. */
  Capacity.Seconds of(Group group) {
    return blank.plus(groups.getOrDefault(group, Capacity.Seconds.NONE));
  }

  boolean isUnknown() {
    return blank.installed() == null;
  }
}
