package org.gpuacct.agent.ledger;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.gpuacct.agent.sampler.Cards;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.core.Allocation;
import org.gpuacct.core.Amendments;
import org.gpuacct.core.Attempt;
import org.gpuacct.core.AttemptKey;
import org.gpuacct.core.Failure;
import org.gpuacct.core.GpuFault;
import org.gpuacct.core.JobFacts;
import org.gpuacct.core.format.Decoder;
import org.gpuacct.core.format.Encoder;
import org.gpuacct.core.host.Trouble;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.Scheduler;

/**
 * Who holds which GPU here. Hooks say when; the scheduler fills in what they leave out, and is
 * checked for hooks that never ran. One thread uses it.
 */
public final class Ledger {
  private static final int VERSION = 2;

  /** The scheduler's times are whole seconds, from another host's clock. */
  private static final long CLOCK_SLACK_MS = 5_000;

  /** For this long, a scheduler may list a job as running whose release has been seen. */
  private static final long LISTED_AFTER_END_MS = 10 * 60_000;

  /** The scheduler's word on what runs here, which is true of some moment after the question. */
  public record Listing(long askedMs, Map<String, List<JobFacts>> jobsByNode) {}

  private final Scheduler scheduler;
  private final Timeline timeline;
  private final Cards cards;
  private final Holdings holdings;
  private final Set<String> nodes = new TreeSet<>();
  private final Set<AttemptKey> withoutGpus = new HashSet<>();
  private final Map<String, Long> releasedMs = new HashMap<>();
  private final Trouble schedulerTrouble = new Trouble();
  private boolean inDoubt = true;
  private boolean hasTriedListing;
  private long checkedMs;
  private int failures;

  public Ledger(
      Scheduler scheduler,
      List<String> nodes,
      Timeline timeline,
      Cards cards,
      Consumer<List<Allocation>> publish,
      Consumer<GpuFault> report) {
    this.scheduler = scheduler;
    this.nodes.addAll(nodes);
    this.timeline = timeline;
    this.cards = cards;
    this.holdings = new Holdings(cards, timeline::nowMs, publish, report);
  }

  Holdings holdings() {
    return holdings;
  }

  String firstNode() {
    return nodes.iterator().next();
  }

  /** When the holdings were last compared with the scheduler's. */
  long checkedMs() {
    return checkedMs;
  }

  /** Until then, the jobs that began before this agent are unknown. */
  boolean hasTriedListing() {
    return hasTriedListing;
  }

  /** How many listings in a row have failed. */
  int failures() {
    return failures;
  }

  /** Whether something suggests that the scheduler knows better. */
  boolean isInDoubt() {
    return inDoubt;
  }

  void doubt() {
    inDoubt = true;
  }

  void doubt(Failure cause) {
    doubt();
    schedulerTrouble.report(
        "the scheduler cannot be asked, so this node goes by its hooks alone: "
            + cause.getMessage());
  }

  void noteNumbering() {
    if (hasDriver()) {
      nodes.forEach(node -> scheduler.noteNumbering(node, cards.present()));
    }
  }

  void apply(HookEvent event, long atMs) {
    inDoubt |= nodes.add(event.node());
    switch (event.kind()) {
      case GRANT -> grant(event, atMs);
      case RELEASE -> release(event, atMs);
      case SUSPEND -> amend(event, amendments -> amendments.leftAt(atMs));
      case RESUME -> amend(event, amendments -> amendments.returnedAt(atMs));
    }
  }

  /**
   * The question of what runs here now. Any thread may put it, while events go on being applied.
   */
  public Supplier<Listing> inquiry() {
    long askedMs = timeline.nowMs();
    Map<String, List<AttemptKey>> asked = new HashMap<>();
    for (String node : nodes) {
      asked.put(
          node,
          holdings.all().stream()
              .filter(held -> held.node().equals(node))
              .map(held -> held.attempt().key())
              .toList());
    }
    return () -> {
      Map<String, List<JobFacts>> jobs = new TreeMap<>();
      asked.forEach((node, held) -> jobs.put(node, scheduler.runningOn(node, held)));
      return new Listing(askedMs, jobs);
    };
  }

  /**
   * Finds the jobs whose grant was missed, and closes those whose release was.
   *
   * @param answer gives what came of an {@link #inquiry}, or throws its failure
   * @param eventsWait whether a hook has spoken since, maybe of the very end that seems missed
   */
  public void reconcile(Supplier<Listing> answer, BooleanSupplier eventsWait) {
    hasTriedListing = true;
    noteNumbering();
    try {
      Listing listing = answer.get();
      boolean isPutOff = !listing.jobsByNode().keySet().equals(nodes);
      Set<AttemptKey> running = new HashSet<>();
      for (Map.Entry<String, List<JobFacts>> listed : listing.jobsByNode().entrySet()) {
        String node = listed.getKey();
        List<JobFacts> jobs = listed.getValue();
        for (JobFacts job : jobs) {
          // Its release may have overtaken the listing, which no other host's clock can tell.
          if (releasedMs(node, job.attempt().key()) > listing.askedMs()) {
            isPutOff = true;
          } else {
            adopt(node, job);
          }
          running.add(job.attempt().key());
        }
        for (Holding held : holdings.all()) {
          if (held.node().equals(node)
              && jobs.stream().noneMatch(job -> held.isOf(node, job.attempt().key()))) {
            if (held.startMs() >= listing.askedMs() || eventsWait.getAsBoolean()) {
              isPutOff = true;
            } else {
              closeUnobserved(held);
            }
          }
        }
      }
      withoutGpus.retainAll(running);
      checkedMs = listing.askedMs();
      releasedMs
          .entrySet()
          .removeIf(
              end ->
                  end.getValue() < checkedMs - LISTED_AFTER_END_MS
                      && running.stream()
                          .noneMatch(key -> end.getKey().endsWith(" " + key.rawId())));
      inDoubt = isPutOff;
      failures = 0;
      schedulerTrouble.clear("the scheduler answers again");
    } catch (Failure e) {
      failures++;
      doubt(e);
    }
  }

  byte[] save() {
    return new Encoder()
        .number(VERSION)
        .list(nodes, Encoder::text)
        .list(holdings.all(), Holding::write)
        .list(releasedMs.entrySet(), (out, end) -> out.text(end.getKey()).number(end.getValue()))
        .toBytes();
  }

  void restore(byte[] saved) {
    Decoder in = new Decoder(saved);
    int version = in.versionUpTo("ledger", VERSION);
    nodes.addAll(in.list(Decoder::text));
    in.list(one -> Holding.read(one, version)).forEach(holdings::open);
    if (version >= 2) {
      in.list(one -> Map.entry(one.text(), one.number()))
          .forEach(end -> releasedMs.put(end.getKey(), end.getValue()));
    }
  }

  private void grant(HookEvent event, long atMs) {
    Holding granted = holdingOf(event, runAt(event, atMs), atMs);
    for (Holding earlier : holdings.all()) {
      boolean sameId =
          earlier.node().equals(event.node())
              && earlier.attempt().key().rawId().equals(event.attempt().key().rawId());
      if (sameId && isOfEarlierRun(earlier, granted, event)) {
        noteRelease(event, atMs);
        holdings.close(earlier, atMs, false);
      } else if (!sameId && earlier.collidesWith(granted)) {
        inDoubt = true; // Either its release was missed, or the two share the GPU.
      }
    }
    holdings.open(granted);
  }

  private void release(HookEvent event, long atMs) {
    noteRelease(event, atMs);
    // A holding that starts later is the job's next run, found before this event was read.
    Optional<Holding> known =
        holdings.all().stream()
            .filter(
                held -> held.isOf(event.node(), event.attempt().key()) && held.startMs() <= atMs)
            .findFirst();
    if (known.isPresent()) {
      holdings.close(known.get(), atMs, true);
      return;
    }
    // Its grant was lost.
    Optional<JobFacts> run = runAt(event, atMs);
    Optional.ofNullable(event.startMs())
        .or(() -> run.map(JobFacts::startMs))
        .ifPresent(
            startMs ->
                holdings.close(holdingOf(event, run, timeline.fromWall(startMs)), atMs, true));
  }

  private void amend(HookEvent event, UnaryOperator<Amendments> change) {
    holdings.all().stream()
        .filter(held -> held.isOf(event.node(), event.attempt().key()))
        .forEach(held -> holdings.open(held.withSlots(slot -> slot.amended(change))));
  }

  /** Where runs have no numbers, only its start tells that a holding is from the run before. */
  private boolean isOfEarlierRun(Holding held, Holding granted, HookEvent grant) {
    return !held.isOf(granted.node(), granted.attempt().key())
        || (grant.startMs() != null
            && held.isAssigned()
            && held.startMs() < timeline.fromWall(grant.startMs()) - CLOCK_SLACK_MS);
  }

  private void noteRelease(HookEvent event, long atMs) {
    releasedMs.put(event.node() + " " + event.attempt().key().rawId(), atMs);
  }

  /** When the latest run under an id ended here; 0 if none has lately. */
  private long releasedMs(String node, AttemptKey key) {
    return releasedMs.getOrDefault(node + " " + key.rawId(), 0L);
  }

  /** The run that a hook spoke of, which need not be the job's latest if the event has waited. */
  private Optional<JobFacts> runAt(HookEvent event, long atMs) {
    try {
      return scheduler.lookUp(event.attempt().key()).stream()
          .filter(run -> mayBeMeant(run, event, atMs))
          .min(Comparator.comparingLong(run -> Math.abs(expectedMs(run, event) - atMs)));
    } catch (Failure e) {
      doubt(e);
      return Optional.empty();
    }
  }

  /** An end long before a grant belongs to an earlier run; a slow epilog comes after its own. */
  private boolean mayBeMeant(JobFacts run, HookEvent event, long atMs) {
    return run.attempt().user().equals(event.attempt().user())
        && timeline.fromWall(run.startMs()) <= atMs + CLOCK_SLACK_MS
        && (event.kind() == HookEvent.Kind.RELEASE
            || run.endMs() == null
            || timeline.fromWall(run.endMs()) >= atMs - CLOCK_SLACK_MS);
  }

  /** When the hook would have run, if it spoke of this run. */
  private long expectedMs(JobFacts run, HookEvent event) {
    return timeline.fromWall(
        event.kind() == HookEvent.Kind.RELEASE && run.endMs() != null
            ? run.endMs()
            : run.startMs());
  }

  private Holding holdingOf(HookEvent event, Optional<JobFacts> facts, long startMs) {
    Attempt attempt =
        facts
            .map(job -> job.attempt().withRunOr(event.attempt().key().run()))
            .orElse(event.attempt());
    try {
      return Holding.of(
          attempt,
          event.node(),
          startMs,
          scheduler.devices(
              event.node(),
              attempt,
              new Scheduler.Clues(event.slots(), event.uuids(), cards.present())),
          facts.isPresent() && hasDriver());
    } catch (Failure e) {
      doubt(e);
      return Holding.of(
          attempt,
          event.node(),
          startMs,
          event.slots().stream()
              .map(slot -> Scheduler.Device.unknown(slot, Failure.reason(e)))
              .toList(),
          false);
    }
  }

  private void adopt(String node, JobFacts job) {
    AttemptKey key = job.attempt().key();
    Optional<Holding> known =
        holdings.all().stream().filter(held -> held.isOf(node, key)).findFirst();
    boolean isOver = known.isEmpty() && timeline.fromWall(job.startMs()) < releasedMs(node, key);
    if (isOver || withoutGpus.contains(key) || known.filter(Holding::confirmed).isPresent()) {
      return;
    }
    List<Scheduler.Device> devices =
        scheduler.devices(
            node,
            job.attempt(),
            new Scheduler.Clues(
                known.map(Holding::slotNames).orElse(List.of()), Map.of(), cards.present()));
    // Of a job that is just ending, the scheduler may have forgotten GPUs that its hook named.
    if (known.isPresent()
        && (devices.equals(known.get().devices())
            || namedCount(devices) < namedCount(known.get().devices()))) {
      holdings.open(
          new Holding(
              job.attempt(), node, known.get().startMs(), known.get().slots(), hasDriver()));
    } else if (!devices.isEmpty()) {
      holdings.open(
          Holding.of(
              job.attempt(),
              node,
              known.map(Holding::startMs).orElse(timeline.fromWall(job.startMs())),
              devices,
              hasDriver()));
    } else if (job.attempt().nodeCount() == 1) {
      withoutGpus.add(key);
    }
  }

  /** Until then, a scheduler that numbers GPUs by what it detects cannot be understood. */
  private boolean hasDriver() {
    return !cards.all().isEmpty();
  }

  private static long namedCount(List<Scheduler.Device> devices) {
    return devices.stream().filter(device -> !device.names().isEmpty() && !device.isAny()).count();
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
        holdings.all().stream()
            .filter(held::collidesWith)
            .mapToLong(Holding::startMs)
            .filter(startMs -> startMs > held.startMs());
    holdings.close(
        held,
        LongStream.concat(recordedMs, successorsMs).reduce(timeline.nowMs(), Math::min),
        false);
  }
}
