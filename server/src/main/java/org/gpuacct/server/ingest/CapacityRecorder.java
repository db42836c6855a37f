package org.gpuacct.server.ingest;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.TimeRange;
import org.gpuacct.server.store.CapacityTable;
import org.jspecify.annotations.Nullable;

/** Keeps the changes in a steward's lists of nodes. */
public record CapacityRecorder(CapacityTable table, String cluster, long nowMs) {
  /** Over a shorter silence, the nodes are taken to have stayed as they were. */
  public static final long SILENCE_MS = 3_600_000;

  /** A scheduler may drop a node from its list while it is down. */
  private static final long RETURN_MS = 7 * 24 * 3_600_000L;

  void add(List<SchedulerNode> nodes) {
    long heardMs = table.watched(cluster).map(TimeRange::endMs).orElse(nowMs);
    if (heardMs > nowMs) {
      return; // The clock was set back, and spells must not overlap.
    }
    if (nowMs - heardMs > SILENCE_MS) {
      table.add(cluster, CapacitySpell.of(CapacitySpell.Kind.UNWATCHED, heardMs, nowMs));
    }
    table.setHeard(cluster, nowMs);

    Map<String, List<CapacitySpell>> latest = latest();
    Map<String, List<CapacityTable.Card>> cards =
        table.cards(cluster).stream()
            .collect(Collectors.groupingBy(card -> PastJob.shortName(card.node())));
    for (SchedulerNode node : nodes) {
      List<CapacitySpell> before =
          Objects.requireNonNullElse(latest.remove(node.name()), List.of());
      change(
          node.name(),
          before,
          spells(node, cards.getOrDefault(PastJob.shortName(node.name()), List.of())));
    }
    latest.keySet().forEach(gone -> table.close(cluster, gone, nowMs));
  }

  /** Each node's spells that last, or else those that ended last. */
  private Map<String, List<CapacitySpell>> latest() {
    Map<String, List<CapacitySpell>> latest = new HashMap<>();
    for (CapacitySpell spell : table.during(cluster, nowMs - RETURN_MS, CapacitySpell.OPEN)) {
      if (spell.node() != null && !spell.kind().isPast()) {
        List<CapacitySpell> own = latest.computeIfAbsent(spell.node(), _ -> new ArrayList<>());
        own.removeIf(earlier -> earlier.endMs() < spell.endMs());
        own.add(spell);
      }
    }
    return latest;
  }

  private void change(String node, List<CapacitySpell> before, List<CapacitySpell> present) {
    if (before.stream().map(one -> one.during(nowMs, one.endMs())).toList().equals(present)) {
      return;
    }
    table.close(cluster, node, nowMs);
    before.stream()
        .filter(one -> one.endMs() < nowMs)
        .forEach(
            one -> table.add(cluster, one.as(CapacitySpell.Kind.DOWN).during(one.endMs(), nowMs)));
    String model = present.size() == 1 ? present.getFirst().model() : null;
    if (model != null && before.stream().anyMatch(one -> one.model() == null)) {
      table.setUnknownModel(cluster, node, model);
    }
    present.forEach(one -> table.add(cluster, one));
  }

  /**
   * One for each model. A scheduler counts slices as GPUs, so then the agent's count of cards
   * stands.
   */
  private List<CapacitySpell> spells(SchedulerNode node, List<CapacityTable.Card> told) {
    Collection<CapacityTable.Card> cards =
        told.stream()
            .collect(Collectors.toMap(CapacityTable.Card::place, card -> card, (_, later) -> later))
            .values();
    Map<String, Long> models =
        cards.stream()
            .collect(
                Collectors.groupingBy(
                    card -> Gpu.cardModel(card.model()), TreeMap::new, Collectors.counting()));
    int count =
        cards.stream().anyMatch(CapacityTable.Card::isPart)
            ? Math.min(cards.size(), node.gpuCount())
            : node.gpuCount();
    if (models.size() > 1 && cards.size() == count) {
      return models.entrySet().stream()
          .map(model -> spell(node, model.getKey(), model.getValue().intValue()))
          .toList();
    }
    return List.of(
        spell(node, models.size() == 1 ? models.keySet().iterator().next() : null, count));
  }

  private CapacitySpell spell(SchedulerNode node, @Nullable String model, int count) {
    return new CapacitySpell(
        node.takesJobs() || node.isAsleep() ? CapacitySpell.Kind.UP : CapacitySpell.Kind.DOWN,
        node.name(),
        model,
        node.partitions().stream().sorted().distinct().toList(),
        count,
        nowMs,
        CapacitySpell.OPEN);
  }
}
