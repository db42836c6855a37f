package org.gpuacct.agent.ledger;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.NodeScheduler;

/** Holds the ledger against the scheduler's list of jobs, for hooks that never ran. */
public final class Reconciler {

  /** The scheduler's word on what runs here, which is true of some moment after the question. */
  public record Listing(long askedMs, Map<String, List<JobFacts>> jobsByNode) {}

  private final Ledger ledger;
  private final Holdings holdings;
  private final SchedulerQueries queries;
  private final Timeline timeline;
  private final Set<AttemptKey> withoutGpus = new HashSet<>();
  private boolean hasTriedListing;
  private long checkedMs;
  private int failures;

  public Reconciler(Ledger ledger, SchedulerQueries queries, Timeline timeline) {
    this.ledger = ledger;
    this.holdings = ledger.holdings();
    this.queries = queries;
    this.timeline = timeline;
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

  /**
   * The question of what runs here now. Any thread may put it, while events go on being applied.
   */
  public Supplier<Listing> question() {
    long askedMs = timeline.nowMs();
    Map<String, List<AttemptKey>> asked = new HashMap<>();
    for (String node : ledger.nodes()) {
      asked.put(
          node,
          holdings.all().stream()
              .filter(held -> held.node().equals(node))
              .map(held -> held.attempt().key())
              .toList());
    }
    return () -> {
      Map<String, List<JobFacts>> jobs = new TreeMap<>();
      asked.forEach((node, held) -> jobs.put(node, queries.runningOn(node, held)));
      return new Listing(askedMs, jobs);
    };
  }

  /**
   * Finds the jobs whose grant was missed, and closes those whose release was.
   *
   * @param answer gives what came of a {@link #question}, or throws its failure
   * @param eventsWait whether a hook has spoken since, maybe of the very end that seems missed
   */
  public void reconcile(Supplier<Listing> answer, BooleanSupplier eventsWait) {
    hasTriedListing = true;
    queries.noteNumbering(ledger.nodes());
    try {
      Listing listing = answer.get();
      boolean isPutOff = !listing.jobsByNode().keySet().equals(ledger.nodes());
      Set<AttemptKey> running = new HashSet<>();
      for (Map.Entry<String, List<JobFacts>> listed : listing.jobsByNode().entrySet()) {
        isPutOff |= reconcile(listed.getKey(), listed.getValue(), listing.askedMs(), eventsWait);
        listed.getValue().forEach(job -> running.add(job.attempt().key()));
      }
      withoutGpus.retainAll(running);
      checkedMs = listing.askedMs();
      ledger.forgetReleases(checkedMs, running);
      failures = 0;
      queries.noteAnswer(isPutOff);
    } catch (Failure e) {
      failures++;
      queries.doubt(e);
    }
  }

  /** Returns whether something had to be left to the next listing. */
  private boolean reconcile(
      String node, List<JobFacts> jobs, long askedMs, BooleanSupplier eventsWait) {
    boolean isPutOff = false;
    for (JobFacts job : jobs) {
      // Its release may have overtaken the listing, which no other host's clock can tell.
      if (ledger.releasedMs(node, job.attempt().key()) > askedMs) {
        isPutOff = true;
      } else {
        adopt(node, job);
      }
    }
    for (Holding held : holdings.all()) {
      if (held.node().equals(node)
          && jobs.stream().noneMatch(job -> held.isOf(node, job.attempt().key()))) {
        if (held.startMs() >= askedMs || eventsWait.getAsBoolean()) {
          isPutOff = true;
        } else {
          closeUnobserved(held);
        }
      }
    }
    return isPutOff;
  }

  private void adopt(String node, JobFacts job) {
    AttemptKey key = job.attempt().key();
    Optional<Holding> known =
        holdings.all().stream().filter(held -> held.isOf(node, key)).findFirst();
    boolean isOver =
        known.isEmpty() && timeline.fromWall(job.startMs()) < ledger.releasedMs(node, key);
    if (isOver || withoutGpus.contains(key) || known.filter(Holding::confirmed).isPresent()) {
      return;
    }
    List<NodeScheduler.Device> devices =
        queries.devices(
            node, job.attempt(), known.map(Holding::slotNames).orElse(List.of()), Map.of());
    // Of a job that is just ending, the scheduler may have forgotten GPUs that its hook named.
    if (known.isPresent()
        && (devices.equals(known.get().devices())
            || namedCount(devices) < namedCount(known.get().devices()))) {
      holdings.open(
          new Holding(
              job.attempt(),
              node,
              known.get().startMs(),
              known.get().slots(),
              queries.hasDriver()));
    } else if (!devices.isEmpty()) {
      holdings.open(
          Holding.of(
              job.attempt(),
              node,
              known.map(Holding::startMs).orElse(timeline.fromWall(job.startMs())),
              devices,
              queries.hasDriver()));
    } else if (job.attempt().nodeCount() == 1) {
      withoutGpus.add(key);
    }
  }

  private static long namedCount(List<NodeScheduler.Device> devices) {
    return devices.stream().filter(device -> !device.names().isEmpty() && !device.isAny()).count();
  }

  /** It ended when the scheduler says, and at the latest when its GPU went to another job. */
  private void closeUnobserved(Holding held) {
    LongStream recordedMs =
        queries.runsOf(held.attempt().key()).stream()
            .flatMapToLong(
                job ->
                    job.endMs() == null
                        ? LongStream.empty()
                        : LongStream.of(timeline.fromWall(job.endMs())))
            .filter(endMs -> endMs >= held.startMs() - SchedulerQueries.CLOCK_SLACK_MS);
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
