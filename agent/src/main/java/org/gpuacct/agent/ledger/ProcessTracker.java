package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.UnassignedUse;
import org.gpuacct.schedulers.NodeScheduler;

/**
 * Holds what the driver shows against the ledger: which cards the jobs have, and whose processes
 * are on them. Only the ledger's thread uses it.
 */
final class ProcessTracker {
  private final Ledger ledger;
  private final SchedulerQueries queries;
  private final Reconciler reconciler;
  private final Holdings holdings;
  private final NodeScheduler scheduler;
  private final KnownGpus knownGpus;
  private final Timeline timeline;
  private final ProcessOwners owners;
  private final UnassignedUseDetector unassigned;
  private final Map<AttemptKey, GpuSearch> searches = new HashMap<>();
  private final Set<AttemptKey> restored = new HashSet<>();
  private volatile int cardCount;

  ProcessTracker(
      Ledger ledger,
      SchedulerQueries queries,
      Reconciler reconciler,
      NodeScheduler scheduler,
      KnownGpus knownGpus,
      Timeline timeline) {
    this.ledger = ledger;
    this.queries = queries;
    this.reconciler = reconciler;
    this.holdings = ledger.holdings();
    this.scheduler = scheduler;
    this.knownGpus = knownGpus;
    this.timeline = timeline;
    owners = new ProcessOwners(scheduler);
    unassigned = new UnassignedUseDetector(owners);
  }

  /** Returns the use of cards that nobody was given. */
  List<UnassignedUse> look() {
    Map<Gpu, List<Long>> processes = scheduler.grantsGpus() ? knownGpus.takeProcesses() : Map.of();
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
        queries.doubt();
      }
    }
    searches.keySet().retainAll(sought);

    knownGpus.setDepth(
        Holding.isAnyShared(all)
            ? ReadDepth.PER_PROCESS
            : searches.isEmpty() ? ReadDepth.QUICK : ReadDepth.FULL);
    List<UnassignedUse> uses =
        unassigned.look(
            processes, all, ledger.nodes().iterator().next(), nowMs, reconciler.checkedMs());
    if (unassigned.hasMetUnknownJob()) {
      queries.doubt();
    }
    return reconciler.hasTriedListing() ? uses : List.of();
  }

  /** Whether the drivers have shown a card that is not yet noted. Any thread may ask. */
  boolean hasNewCards() {
    return knownGpus.cardCount() > cardCount;
  }

  /**
   * Notes the GPUs' numbering after a new card has answered, and marks the holdings whose GPUs the
   * scheduler may now name. Returns whether there are any.
   */
  boolean noteNewCards() {
    if (!hasNewCards()) {
      return false;
    }
    cardCount = knownGpus.cardCount();
    queries.noteNumbering(ledger.nodes());
    holdings.all().stream()
        .filter(
            held ->
                held.confirmed()
                    && held.hasUnnamedDevice()
                    && !restored.contains(held.attempt().key()))
        .forEach(held -> holdings.open(held.unconfirmed()));
    boolean mustAsk = holdings.all().stream().anyMatch(held -> !held.confirmed());
    if (mustAsk) {
      queries.doubt();
    }
    return mustAsk;
  }

  /**
   * An earlier agent may have left their GPUs unknown since the numbering changed, which this one
   * cannot tell.
   */
  void noteRestoredHoldings() {
    holdings.all().forEach(held -> restored.add(held.attempt().key()));
  }

  /** Gives those who share a GPU their parts of its samples up to a time. */
  void divide(SharedGpuSplitter splitter, long untilMs) {
    try {
      splitter.divide(holdings.all(), owners, untilMs);
    } catch (Failure e) {
      queries.doubt(e);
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
      queries.doubt(e);
    }
  }

  /** Those that the driver had not told of at the grant, or that a job has chosen itself. */
  private void nameGpus(Map<Gpu, List<Long>> processes, long nowMs) {
    for (Holding held : holdings.all()) {
      Holding known =
          held.soughtCount() == 0 || held.isAway()
              ? holdings.withGpus(held)
              : searches
                  .computeIfAbsent(held.attempt().key(), _ -> new GpuSearch())
                  .look(held, observation(held, processes, nowMs));
      if (!known.equals(held)) {
        holdings.open(known);
      }
    }
  }

  /** The processes of a suspended job stay on its card, and do nothing there. */
  private GpuSearch.Observation observation(
      Holding held, Map<Gpu, List<Long>> processes, long nowMs) {
    List<Holding> others = holdings.all().stream().filter(other -> !other.equals(held)).toList();
    Set<Long> asleep = new HashSet<>();
    others.stream()
        .filter(Holding::isAway)
        .forEach(other -> asleep.addAll(owners.processesOf(other)));
    Map<Gpu, List<Long>> awake = new LinkedHashMap<>();
    processes.forEach(
        (gpu, ids) -> awake.put(gpu, ids.stream().filter(id -> !asleep.contains(id)).toList()));
    return new GpuSearch.Observation(
        awake,
        owners.processesOf(held),
        owners.inNoJob(),
        gpu -> others.stream().anyMatch(other -> !other.isAway() && other.has(gpu)),
        nowMs);
  }
}
