package org.gpuacct.agent.ledger;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.UnassignedUse;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.gpus.Depth;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.Scheduler;

/**
 * Who holds which GPU here. Hooks say when; the scheduler fills in what they leave out, and is
 * checked for hooks that never ran. Every change is published as allocations, which the server
 * merges, so doing one again after a crash is harmless. One thread uses it.
 */
public final class Ledger {
  private static final int VERSION = 1;

  /** The scheduler's times are whole seconds, from another host's clock. */
  private static final long CLOCK_SLACK_MS = 5_000;

  /** For this long, a scheduler may list a job as running whose release has been seen. */
  private static final long LISTED_AFTER_END_MS = 10 * 60_000;

  private final Scheduler scheduler;
  private final Timeline timeline;
  private final Cards cards;
  private final Consumer<List<Allocation>> publish;
  private final List<Holding> holdings = new ArrayList<>();
  private final Set<String> nodes = new TreeSet<>();
  private final Set<AttemptKey> withoutGpus = new HashSet<>();
  private final Map<AttemptKey, Search> searches = new HashMap<>();
  private final Trouble schedulerTrouble = new Trouble();
  private final Map<String, Long> releasedMs = new HashMap<>();
  private final Lanes lanes = new Lanes();
  private final Owners owners;
  private final Strangers strangers;
  private boolean inDoubt = true;
  private long checkedMs;

  public Ledger(
      Scheduler scheduler,
      List<String> nodes,
      Timeline timeline,
      Cards cards,
      Consumer<List<Allocation>> publish) {
    this.scheduler = scheduler;
    this.owners = new Owners(scheduler);
    this.strangers = new Strangers(owners);
    this.nodes.addAll(nodes);
    this.timeline = timeline;
    this.cards = cards;
    this.publish = publish;
  }

  List<Holding> holdings() {
    return List.copyOf(holdings);
  }

  public boolean isEmpty() {
    return holdings.isEmpty();
  }

  /** Whether something suggests that the scheduler knows better. */
  public boolean isInDoubt() {
    return inDoubt;
  }

  public void apply(HookEvent event, long atMs) {
    inDoubt |= nodes.add(event.node());
    switch (event.kind()) {
      case GRANT -> grant(event, atMs);
      case RELEASE -> release(event, atMs);
    }
  }

  /** Finds the jobs whose grant was missed, and closes those whose release was. */
  public void reconcile() {
    try {
      Set<AttemptKey> running = new HashSet<>();
      for (String node : nodes) {
        List<JobFacts> jobs = scheduler.runningOn(node);
        jobs.forEach(job -> adopt(node, job));
        jobs.forEach(job -> running.add(job.attempt().key()));
        List.copyOf(holdings).stream()
            .filter(
                held ->
                    held.node().equals(node)
                        && jobs.stream().noneMatch(job -> held.isOf(node, job.attempt().key())))
            .forEach(this::closeUnobserved);
      }
      withoutGpus.retainAll(running);
      checkedMs = timeline.nowMs();
      releasedMs.values().removeIf(endMs -> endMs < checkedMs - LISTED_AFTER_END_MS);
      inDoubt = false;
      schedulerTrouble.clear("the scheduler answers again");
    } catch (Failure e) {
      doubt(e);
    }
  }

  /**
   * Names the cards that the driver had not told of at the grant, or that a job has chosen itself.
   * Returns the use of cards that nobody was given.
   */
  public List<UnassignedUse> checkGpus() {
    Map<Gpu, List<Long>> processes = scheduler.grantsGpus() ? cards.takeProcesses() : Map.of();
    long nowMs = timeline.nowMs();
    try {
      if (!processes.isEmpty()) {
        List<Long> ids = new ArrayList<>();
        processes.values().forEach(ids::addAll);
        owners.identify(ids, nowMs);
      }
    } catch (Failure e) {
      doubt(e);
    }
    Set<AttemptKey> sought = new HashSet<>();
    for (Holding held : List.copyOf(holdings)) {
      Holding known =
          held.soughtCount() == 0
              ? withGpus(held)
              : searches
                  .computeIfAbsent(held.attempt().key(), _ -> new Search())
                  .look(held, processes, owners.processesOf(held), nowMs);
      if (!known.equals(held)) {
        open(known);
      }
    }
    for (Holding held : holdings) {
      if (held.soughtCount() > 0) {
        sought.add(held.attempt().key());
      }
      inDoubt |= held.isAssigned() && scheduler.seemsOver(held.attempt().key());
    }
    searches.keySet().retainAll(sought);
    cards.setDepth(
        Holding.isAnyShared(holdings)
            ? Depth.PER_PROCESS
            : searches.isEmpty() ? Depth.QUICK : Depth.FULL);
    List<UnassignedUse> uses =
        strangers.look(processes, holdings, nodes.iterator().next(), nowMs, checkedMs);
    inDoubt |= strangers.hasMetUnknownJob();
    return uses;
  }

  /** Gives those who share a GPU their parts of its samples up to a time. */
  public void divide(Divider divider, long untilMs) {
    try {
      divider.divide(holdings, owners, untilMs);
    } catch (Failure e) {
      doubt(e);
    }
  }

  public byte[] save() {
    return new Encoder()
        .number(VERSION)
        .list(nodes, Encoder::text)
        .list(holdings, Holding::write)
        .toBytes();
  }

  public void restore(byte[] saved) {
    Decoder in = new Decoder(saved).version("ledger", VERSION);
    nodes.addAll(in.list(Decoder::text));
    in.list(Holding::read).forEach(this::open);
  }

  /** A job that has the node to itself, and as many GPUs as there are, needs no search. */
  private Holding withWholeNode(Holding holding) {
    Holding whole = holding;
    if (holdings.isEmpty() && holding.soughtCount() == cards.all().size()) {
      for (Gpu gpu : cards.all()) {
        whole = whole.withFound(gpu, holding.startMs());
      }
    }
    return whole;
  }

  private void grant(HookEvent event, long atMs) {
    Holding granted = describe(event, runAt(event, atMs), atMs);
    for (Holding earlier : List.copyOf(holdings)) {
      boolean sameId =
          earlier.node().equals(event.node())
              && earlier.attempt().key().rawId().equals(event.attempt().key().rawId());
      if (sameId && !earlier.isOf(event.node(), granted.attempt().key())) {
        close(earlier, atMs, false);
      } else if (!sameId && earlier.collidesWith(granted)) {
        inDoubt = true; // Either its release was missed, or the two share the GPU.
      }
    }
    open(granted);
  }

  private void release(HookEvent event, long atMs) {
    releasedMs.put(event.node() + " " + event.attempt().key().rawId(), atMs);
    // A holding that starts later is the job's next run, found before this event was read.
    Optional<Holding> known =
        holdings.stream()
            .filter(
                held -> held.isOf(event.node(), event.attempt().key()) && held.startMs() <= atMs)
            .findFirst();
    if (known.isPresent()) {
      close(known.get(), atMs, true);
      return;
    }
    runAt(event, atMs)
        .ifPresent(
            job ->
                close(
                    describe(event, Optional.of(job), timeline.fromWall(job.startMs())),
                    atMs,
                    true));
  }

  /** The run that a hook spoke of, which need not be the job's latest if the event has waited. */
  private Optional<JobFacts> runAt(HookEvent event, long atMs) {
    try {
      return scheduler.lookUp(event.attempt().key()).stream()
          .filter(job -> job.attempt().user().equals(event.attempt().user()))
          .filter(job -> timeline.fromWall(job.startMs()) <= atMs + CLOCK_SLACK_MS)
          // An end long before the event belongs to an earlier run; a slow Epilog comes after its
          // own.
          .filter(
              job ->
                  event.kind() == HookEvent.Kind.RELEASE
                      || job.endMs() == null
                      || timeline.fromWall(job.endMs()) >= atMs - CLOCK_SLACK_MS)
          .min(
              Comparator.comparingLong(
                  job ->
                      Math.abs(
                          timeline.fromWall(
                                  event.kind() == HookEvent.Kind.RELEASE && job.endMs() != null
                                      ? job.endMs()
                                      : job.startMs())
                              - atMs)));
    } catch (Failure e) {
      doubt(e);
      return Optional.empty();
    }
  }

  private Holding describe(HookEvent event, Optional<JobFacts> facts, long startMs) {
    Attempt attempt =
        facts
            .map(job -> job.attempt().withRunOr(event.attempt().key().run()))
            .orElse(event.attempt());
    try {
      return holding(
          attempt,
          event.node(),
          startMs,
          scheduler.devices(event.node(), attempt.key(), event.slots()),
          facts.isPresent());
    } catch (Failure e) {
      doubt(e);
      return holding(
          attempt,
          event.node(),
          startMs,
          event.slots().stream().map(slot -> new Scheduler.Device(slot, null)).toList(),
          false);
    }
  }

  private void adopt(String node, JobFacts job) {
    AttemptKey key = job.attempt().key();
    Optional<Holding> known = holdings.stream().filter(held -> held.isOf(node, key)).findFirst();
    boolean isOver =
        known.isEmpty()
            && timeline.fromWall(job.startMs())
                < releasedMs.getOrDefault(node + " " + key.rawId(), 0L);
    if (isOver || withoutGpus.contains(key) || known.filter(Holding::confirmed).isPresent()) {
      return;
    }
    List<Scheduler.Device> devices =
        scheduler.devices(node, key, known.map(Holding::slotNames).orElse(List.of()));
    if (known.isPresent() && devices.equals(known.get().devices())) {
      open(new Holding(job.attempt(), node, known.get().startMs(), known.get().slots(), true));
    } else if (!devices.isEmpty()) {
      open(
          holding(
              job.attempt(),
              node,
              known.map(Holding::startMs).orElse(timeline.fromWall(job.startMs())),
              devices,
              true));
    } else if (job.attempt().nodeCount() == 1) {
      withoutGpus.add(key);
    }
  }

  /** It ended when the scheduler says, and at the latest when its GPU went to another job. */
  private void closeUnobserved(Holding held) {
    LongStream recordedMs =
        scheduler.lookUp(held.attempt().key()).stream()
            .flatMapToLong(
                job ->
                    job.endMs() == null
                        ? LongStream.empty()
                        : LongStream.of(timeline.fromWall(job.endMs())))
            .filter(endMs -> endMs >= held.startMs() - CLOCK_SLACK_MS);
    LongStream successorsMs =
        holdings.stream()
            .filter(held::collidesWith)
            .mapToLong(Holding::startMs)
            .filter(startMs -> startMs > held.startMs());
    close(
        held,
        LongStream.concat(recordedMs, successorsMs).reduce(timeline.nowMs(), Math::min),
        false);
  }

  private void open(Holding holding) {
    holdings.removeIf(held -> held.isOf(holding.node(), holding.attempt().key()));
    Holding identified = withWholeNode(withGpus(holding));
    holdings.add(identified);
    publish.accept(identified.allocations(null, false));
  }

  private void close(Holding holding, long endMs, boolean observed) {
    holdings.remove(holding);
    Holding identified = withGpus(holding);
    lanes.free(identified, endMs);
    publish.accept(identified.allocations(endMs, observed));
  }

  private Holding withGpus(Holding holding) {
    return holding.hasUnknownGpu()
        ? holding.withGpus(cards, gpu -> lanes.choose(gpu, holding.startMs(), holdings))
        : holding;
  }

  private void doubt(Failure cause) {
    inDoubt = true;
    schedulerTrouble.report(
        "the scheduler cannot be asked, so this node goes by its hooks alone: "
            + cause.getMessage());
  }

  private static Holding holding(
      Attempt attempt,
      String node,
      long startMs,
      List<Scheduler.Device> devices,
      boolean confirmed) {
    return new Holding(
        attempt,
        node,
        startMs,
        devices.stream().map(device -> new Holding.Slot(device, startMs)).toList(),
        confirmed);
  }
}
