package org.gpuacct.agent.ledger;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.SamplingLoop;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.host.Log;
import org.gpuacct.host.Worker;
import org.gpuacct.model.AdminNotice;
import org.gpuacct.model.Failure;
import org.gpuacct.model.UnassignedUse;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.StateFile;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/**
 * Feeds the ledger. One thread only watches for events and has the sampler cut at once; another
 * applies them. The scheduler's list of jobs is fetched beside both, since epilogs wait for the
 * ledger and a controller may take many seconds.
 */
public final class LedgerLoop implements AutoCloseable {
  /** A listing is costly for the controller, so a node that is not in doubt asks seldom. */
  private static final long CHECK_INTERVALS = 60;

  private static final long DOUBT_INTERVALS = 3;

  private final EventFolder folder;
  private final NodeScheduler scheduler;
  private final Ledger ledger;
  private final SchedulerQueries queries;
  private final Reconciler reconciler;
  private final ProcessTracker tracker;
  private final KnownGpus knownGpus;
  private final SharedGpuSplitter splitter;
  private final HostMeters hosts;
  private final Marks marks;
  private final Path agentFolder;
  private @Nullable MarkSocket markSocket;

  /** For other threads. */
  private volatile List<Holding> held = List.of();

  private final StateFile ledgerFile;
  private final SamplingLoop sampling;
  private final Timeline timeline;
  private final long intervalMs;
  private final Consumer<Batch> ship;
  private final Queue<EventFolder.Event> events = new ConcurrentLinkedQueue<>();
  private final Worker keeper = new Worker("ledger", this::keep);
  private final Worker watcher = new Worker("watch for hooks", this::watch);

  private @Nullable AsyncListing listing;
  private volatile @Nullable Long hookMs;
  private long nextCheckMs;
  private long earliestCheckMs;

  /** Sends everything through {@code ship} but allocations, which the ledger publishes. */
  public LedgerLoop(
      Site site,
      NodeScheduler scheduler,
      Ledger ledger,
      KnownGpus knownGpus,
      SharedGpuSplitter splitter,
      SamplingLoop sampling,
      Timeline timeline,
      long intervalMs,
      Consumer<Batch> ship)
      throws IOException {
    this.scheduler = scheduler;
    this.ledger = ledger;
    this.knownGpus = knownGpus;
    this.splitter = splitter;
    this.sampling = sampling;
    this.timeline = timeline;
    this.intervalMs = intervalMs;
    this.ship = ship;
    folder = new EventFolder(site.events(), timeline);
    ledgerFile = new StateFile(site.folder().resolve("ledger"));
    queries = new SchedulerQueries(scheduler, knownGpus);
    reconciler = new Reconciler(ledger, queries, timeline);
    tracker = new ProcessTracker(ledger, queries, reconciler, scheduler, knownGpus, timeline);
    marks = new Marks(timeline, set -> ship.accept(Batch.ofMarks(set)));
    agentFolder = site.folder();
    hosts = new HostMeters(scheduler, intervalMs, samples -> ship.accept(Batch.ofHosts(samples)));
  }

  /**
   * Takes up what happened while no agent ran. Call it before sampling starts, so the cuts count.
   */
  public void recover() throws IOException {
    ledgerFile.restore(ledger::restore);
    tracker.noteRestoredHoldings();
    collect();
  }

  /** Of the latest event; null if none has come. */
  public @Nullable Long hookMs() {
    return hookMs;
  }

  public void start() {
    watcher.start();
    keeper.start();
    try {
      markSocket =
          new MarkSocket(
              agentFolder,
              (user, lines) -> {
                marks.add(user, lines);
                marks.apply(held);
              });
    } catch (IOException e) {
      Log.say(
          "jobs cannot set marks, since no socket can be made beside "
              + agentFolder
              + ": "
              + Failure.reason(e));
    }
  }

  /** Whether any job has GPUs here. */
  public boolean hasJobs() {
    return !held.isEmpty();
  }

  /** Wakes the ledger if it needs this look's processes, or if a new card has answered. */
  public void afterLook() {
    if (knownGpus.depth().isFull() || tracker.hasNewCards()) {
      keeper.wake();
    }
  }

  @Override
  public void close() throws IOException {
    if (markSocket != null) {
      markSocket.close();
    }
    keeper.close();
    folder.close();
    watcher.close();
  }

  private long watch() throws IOException {
    return folder.awaitChange() ? collect() : Long.MAX_VALUE;
  }

  private long collect() throws IOException {
    for (EventFolder.Event event : folder.takeNew()) {
      sampling.cutAt(event.atMs());
      events.add(event);
      keeper.wake();
    }
    return 0;
  }

  private long keep() throws IOException {
    sampling.awaitFirstLook(); // It tells which cards there are.
    for (EventFolder.Event event; (event = events.peek()) != null; events.remove()) {
      timeline.keepPace();
      marks.apply(ledger.holdings().all());
      apply(event);
      ledgerFile.save(ledger.save());
      Files.deleteIfExists(event.file());
    }
    if (tracker.noteNewCards()) {
      earliestCheckMs = 0;
    }
    reconcileIfDue();
    List<UnassignedUse> unassigned = tracker.look();
    if (!unassigned.isEmpty()) {
      ship.accept(Batch.ofReports(unassigned, List.of()));
    }
    EventFolder.Event next = events.peek();
    tracker.divide(splitter, next == null ? Long.MAX_VALUE : next.atMs());
    ledgerFile.save(ledger.save());
    List<Holding> holdings = ledger.holdings().all();
    held = holdings;
    marks.apply(holdings);
    hosts.look(holdings, timeline.nowMs());
    if (holdings.isEmpty()) {
      timeline.followWall();
    } else {
      timeline.keepPace();
    }
    return intervalMs;
  }

  private void reconcileIfDue() {
    long nowMs = timeline.nowMs();
    if (listing != null) {
      if (listing.isOver()) {
        AsyncListing over = listing;
        listing = null;
        reconciler.reconcile(over::answer, () -> !events.isEmpty());
        // A controller that does not answer is asked half as often each time.
        earliestCheckMs =
            nowMs
                + Math.min(
                        CHECK_INTERVALS,
                        DOUBT_INTERVALS << Math.clamp(reconciler.failures() - 1, 0, 8))
                    * intervalMs;
      }
    } else if (nowMs >= (queries.isInDoubt() ? earliestCheckMs : nextCheckMs)) {
      listing = new AsyncListing(reconciler.question(), keeper::wake);
      // Nodes that started together must not ask together.
      nextCheckMs =
          nowMs
              + (long)
                  (CHECK_INTERVALS * intervalMs * ThreadLocalRandom.current().nextDouble(0.5, 1));
    }
  }

  private void apply(EventFolder.Event event) {
    if (event.fields().containsKey("subject")) {
      forwardNotice(event.fields());
      return;
    }
    HookEvent hook;
    try {
      hook = scheduler.readEvent(event.fields());
    } catch (Failure e) {
      Log.say("ignoring the event " + event.file() + ": " + e.getMessage());
      return;
    }
    hookMs = event.atMs();
    // The server takes a release to mean that the node has nothing more to send.
    // And a site's prolog may have cut the slices for this very job.
    if (hook.kind() == HookEvent.Kind.RELEASE || knownGpus.hasSlices()) {
      sampling.awaitDelivered(event.atMs());
    }
    tracker.divide(splitter, event.atMs());
    new EventApplier(ledger, queries, timeline).apply(hook, event.atMs());
  }

  /** A hook's message to the admin has bars between its lines. */
  private void forwardNotice(Map<String, String> fields) {
    AdminNotice notice =
        new AdminNotice(
            fields.getOrDefault("subject", ""), fields.getOrDefault("text", "").replace('|', '\n'));
    ship.accept(Batch.ofReports(List.of(), List.of(notice)));
  }
}
