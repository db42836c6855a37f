package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.UnassignedUse;
import org.gpuacct.gpus.Depth;
import org.gpuacct.schedulers.Scheduler;

/**
 * Holds what the driver shows against the ledger: which cards the jobs have, and whose processes
 * are on them. Only the ledger's thread uses it.
 */
final class Lookout {
  private final Ledger ledger;
  private final Holdings holdings;
  private final Scheduler scheduler;
  private final Cards cards;
  private final Timeline timeline;
  private final Owners owners;
  private final Strangers strangers;
  private final Map<AttemptKey, Search> searches = new HashMap<>();
  private boolean hasSeenDriver;

  Lookout(Ledger ledger, Scheduler scheduler, Cards cards, Timeline timeline) {
    this.ledger = ledger;
    this.holdings = ledger.holdings();
    this.scheduler = scheduler;
    this.cards = cards;
    this.timeline = timeline;
    owners = new Owners(scheduler);
    strangers = new Strangers(owners);
  }

  /** Returns the use of cards that nobody was given. */
  List<UnassignedUse> look() {
    Map<Gpu, List<Long>> processes = scheduler.grantsGpus() ? cards.takeProcesses() : Map.of();
    long nowMs = timeline.nowMs();
    identifyOwners(processes, nowMs);
    nameGpus(processes, nowMs);
    List<Holding> all = holdings.all();
    Set<AttemptKey> sought = new HashSet<>();
    for (Holding held : all) {
      if (held.soughtCount() > 0 && !held.isAway()) {
        sought.add(held.attempt().key());
      }
      if (held.isAssigned() && scheduler.seemsOver(held.attempt().key())) {
        ledger.doubt();
      }
    }
    searches.keySet().retainAll(sought);
    if (!hasSeenDriver && !cards.all().isEmpty()) {
      hasSeenDriver = true;
      ledger.noteNumbering();
      if (all.stream().anyMatch(held -> !held.confirmed())) {
        ledger.doubt();
      }
    }
    cards.setDepth(
        Holding.isAnyShared(all)
            ? Depth.PER_PROCESS
            : searches.isEmpty() ? Depth.QUICK : Depth.FULL);
    List<UnassignedUse> uses =
        strangers.look(processes, all, ledger.firstNode(), nowMs, ledger.checkedMs());
    if (strangers.hasMetUnknownJob()) {
      ledger.doubt();
    }
    return ledger.hasTriedListing() ? uses : List.of();
  }

  /** Gives those who share a GPU their parts of its samples up to a time. */
  void divide(Divider divider, long untilMs) {
    try {
      divider.divide(holdings.all(), owners, untilMs);
    } catch (Failure e) {
      ledger.doubt(e);
    }
  }

  private void identifyOwners(Map<Gpu, List<Long>> processes, long nowMs) {
    if (processes.isEmpty()) {
      return;
    }
    List<Long> ids = new ArrayList<>();
    processes.values().forEach(ids::addAll);
    try {
      owners.identify(ids, nowMs);
    } catch (Failure e) {
      ledger.doubt(e);
    }
  }

  /** Those that the driver had not told of at the grant, or that a job has chosen itself. */
  private void nameGpus(Map<Gpu, List<Long>> processes, long nowMs) {
    for (Holding held : holdings.all()) {
      Holding known =
          held.soughtCount() == 0 || held.isAway()
              ? holdings.withGpus(held)
              : searches
                  .computeIfAbsent(held.attempt().key(), _ -> new Search())
                  .look(held, sight(held, processes, nowMs));
      if (!known.equals(held)) {
        holdings.open(known);
      }
    }
  }

  /** The processes of a suspended job stay on its card, and do nothing there. */
  private Search.Sight sight(Holding held, Map<Gpu, List<Long>> processes, long nowMs) {
    List<Holding> others = holdings.all().stream().filter(other -> !other.equals(held)).toList();
    Set<Long> asleep = new HashSet<>();
    others.stream()
        .filter(Holding::isAway)
        .forEach(other -> asleep.addAll(owners.processesOf(other)));
    Map<Gpu, List<Long>> awake = new LinkedHashMap<>();
    processes.forEach(
        (gpu, ids) -> awake.put(gpu, ids.stream().filter(id -> !asleep.contains(id)).toList()));
    return new Search.Sight(
        awake,
        owners.processesOf(held),
        owners.inNoJob(),
        gpu -> others.stream().anyMatch(other -> !other.isAway() && other.has(gpu)),
        nowMs);
  }
}
