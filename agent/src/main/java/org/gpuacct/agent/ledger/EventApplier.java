package org.gpuacct.agent.ledger;

import java.util.Comparator;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.NodeScheduler;

/** Enters the hooks' events into the ledger. The scheduler fills in what they leave out. */
record EventApplier(Ledger ledger, SchedulerQueries queries, Timeline timeline) {

  void apply(HookEvent event, long atMs) {
    if (ledger.addNode(event.node())) {
      queries.doubt();
    }
    switch (event.kind()) {
      case GRANT -> grant(event, atMs);
      case RELEASE -> release(event, atMs);
      case SUSPEND -> amend(event, amendments -> amendments.leftAt(atMs));
      case RESUME -> amend(event, amendments -> amendments.returnedAt(atMs));
    }
  }

  private void grant(HookEvent event, long atMs) {
    Holding granted = holdingOf(event, runAt(event, atMs), atMs);
    for (Holding earlier : ledger.holdings().all()) {
      boolean sameId =
          earlier.node().equals(event.node())
              && earlier.attempt().key().rawId().equals(event.attempt().key().rawId());
      if (sameId && isOfEarlierRun(earlier, granted, event)) {
        ledger.noteRelease(event.node(), event.attempt().key(), atMs);
        ledger.holdings().close(earlier, atMs, false);
      } else if (!sameId && earlier.collidesWith(granted)) {
        queries.doubt(); // Either its release was missed, or the two share the GPU.
      }
    }
    ledger.holdings().open(granted);
  }

  private void release(HookEvent event, long atMs) {
    ledger.noteRelease(event.node(), event.attempt().key(), atMs);
    // A holding that starts later is the job's next run, found before this event was read.
    Optional<Holding> known =
        ledger.holdings().all().stream()
            .filter(
                held -> held.isOf(event.node(), event.attempt().key()) && held.startMs() <= atMs)
            .findFirst();
    if (known.isPresent()) {
      ledger.holdings().close(known.get(), atMs, true);
      return;
    }
    // Its grant was lost.
    Optional<JobFacts> run = runAt(event, atMs);
    Optional.ofNullable(event.startMs())
        .or(() -> run.map(JobFacts::startMs))
        .ifPresent(
            startMs ->
                ledger
                    .holdings()
                    .close(holdingOf(event, run, timeline.fromWall(startMs)), atMs, true));
  }

  private void amend(HookEvent event, UnaryOperator<Amendments> change) {
    ledger.holdings().all().stream()
        .filter(held -> held.isOf(event.node(), event.attempt().key()))
        .forEach(held -> ledger.holdings().open(held.withSlots(slot -> slot.amended(change))));
  }

  /** Where runs have no numbers, only its start tells that a holding is from the run before. */
  private boolean isOfEarlierRun(Holding held, Holding granted, HookEvent grant) {
    return !held.isOf(granted.node(), granted.attempt().key())
        || (grant.startMs() != null
            && held.isAssigned()
            && held.startMs()
                < timeline.fromWall(grant.startMs()) - SchedulerQueries.CLOCK_SLACK_MS);
  }

  /** The run that a hook spoke of, which need not be the job's latest if the event has waited. */
  private Optional<JobFacts> runAt(HookEvent event, long atMs) {
    try {
      return queries.runsOf(event.attempt().key()).stream()
          .filter(run -> mayBeMeant(run, event, atMs))
          .min(Comparator.comparingLong(run -> Math.abs(expectedMs(run, event) - atMs)));
    } catch (Failure e) {
      queries.doubt(e);
      return Optional.empty();
    }
  }

  /** An end long before a grant belongs to an earlier run; a slow epilog comes after its own. */
  private boolean mayBeMeant(JobFacts run, HookEvent event, long atMs) {
    return run.attempt().user().equals(event.attempt().user())
        && timeline.fromWall(run.startMs()) <= atMs + SchedulerQueries.CLOCK_SLACK_MS
        && (event.kind() == HookEvent.Kind.RELEASE
            || run.endMs() == null
            || timeline.fromWall(run.endMs()) >= atMs - SchedulerQueries.CLOCK_SLACK_MS);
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
          queries.devices(event.node(), attempt, event.slots(), event.uuids()),
          facts.isPresent() && queries.hasDriver());
    } catch (Failure e) {
      queries.doubt(e);
      return Holding.of(
          attempt,
          event.node(),
          startMs,
          event.slots().stream()
              .map(slot -> NodeScheduler.Device.unknown(slot, Failure.reason(e)))
              .toList(),
          false);
    }
  }
}
