package org.gpuacct.agent.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.agent.sampler.KnownGpus;
import org.gpuacct.agent.sampler.Timeline;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Leases;
import org.gpuacct.host.ManualClocks;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.GpuFault;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.NodeScheduler.Device;
import org.gpuacct.schedulers.local.Local;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private static final long OWN_PROCESS = ProcessHandle.current().pid();
  private static final Gpu GPU = new Gpu("GPU-1", "model", 2, "/dev/nvidia0");

  private final ManualClocks clocks = new ManualClocks(10_000_000);
  private final List<Allocation> published = new ArrayList<>();
  private final List<GpuFault> faults = new ArrayList<>();
  private final Map<String, JobFacts> jobs = new HashMap<>();
  private boolean controllerIsDown;
  private int cardsNeeded;
  private String deviceName = "/dev/nvidia0";
  private KnownGpus knownGpus = new KnownGpus();

  private final NodeScheduler scheduler =
      new Local() {
        @Override
        public List<JobFacts> runningOn(String node, List<AttemptKey> held) {
          return known().filter(job -> job.endMs() == null).toList();
        }

        @Override
        public List<JobFacts> lookUp(AttemptKey key) {
          return known().filter(job -> key.agreesWith(job.attempt().key())).toList();
        }

        @Override
        public List<Device> devices(String node, Attempt attempt, Clues clues) {
          return List.of(
              clues.gpus().size() < cardsNeeded
                  ? Device.unknown("0", "a card is missing")
                  : new Device("0", deviceName));
        }

        @Override
        public Map<Long, String> jobsOf(List<HostProcess> processes) {
          return Map.of(OWN_PROCESS, "7");
        }

        @Override
        public boolean grantsGpus() {
          return true;
        }
      };
  private SchedulerQueries queries;
  private Reconciler reconciler;
  private Ledger ledger = newLedger();

  @BeforeEach
  void loadDriver() {
    note(GPU, List.of());
  }

  private void note(Gpu gpu, List<Long> processIds) {
    knownGpus.note(
        List.of(
            new Reading(new GpuIdentity(gpu, List.of()), 0)
                .setProcesses(processIds.stream().map(id -> new GpuProcess(id, 0L, 0)).toList())));
  }

  private Ledger newLedger() {
    Ledger empty =
        new Ledger(List.of("n"), new Timeline(clocks), knownGpus, published::addAll, faults::add);
    queries = new SchedulerQueries(scheduler, knownGpus);
    reconciler = new Reconciler(empty, queries, new Timeline(clocks));
    return empty;
  }

  private ProcessTracker newTracker() {
    return new ProcessTracker(
        ledger, queries, reconciler, scheduler, knownGpus, new Timeline(clocks));
  }

  private Stream<JobFacts> known() {
    if (controllerIsDown) {
      throw new Failure("down");
    }
    return jobs.values().stream();
  }

  private void record(String id, long startMs, Long endMs) {
    jobs.put(
        id,
        new JobFacts(
            new Attempt(new AttemptKey("c", id, 0, 5L), id, null, "alice", null, null, 1, 1),
            "name",
            endMs == null ? JobState.RUNNING : JobState.COMPLETED,
            startMs,
            endMs));
  }

  private void hook(HookEvent.Kind kind, String id, long atMs) {
    new EventApplier(ledger, queries, new Timeline(clocks))
        .apply(
            new HookEvent(
                kind,
                "n",
                new Attempt(
                    new AttemptKey("c", id, kind == HookEvent.Kind.GRANT ? 0 : null, null),
                    id,
                    null,
                    "alice",
                    null,
                    null,
                    0,
                    1),
                List.of("0")),
            atMs);
  }

  private void reconcile() {
    reconciler.reconcile(reconciler.question(), () -> false);
  }

  private Allocation latest(String id) {
    return published.stream()
        .filter(allocation -> allocation.attempt().label().equals(id))
        .toList()
        .getLast();
  }

  @Test
  void aReleaseThatCameDuringTheListingIsNotTakenForMissed() {
    record("50", 1_000, null);
    hook(HookEvent.Kind.GRANT, "50", 1_200);
    record("50", 1_000, 3_000L);

    reconciler.reconcile(reconciler.question(), () -> true);
    assertThat(latest("50").endMs()).isNull();
    assertThat(queries.isInDoubt()).isTrue();

    hook(HookEvent.Kind.RELEASE, "50", 3_400);
    assertThat(latest("50").endMs()).isEqualTo(3_400);
  }

  @Test
  void aListingThatHooksHaveOvertakenNeitherEndsANewJobNorRevivesAnOldOne() {
    // The controller's clock is ahead.
    record("50", clocks.wallMs() + 4_000, null);
    hook(HookEvent.Kind.GRANT, "50", clocks.wallMs());
    Reconciler.Listing listing = reconciler.question().get();
    long releasedMs = clocks.wallMs() + 1_000;
    clocks.advance(3_000);
    hook(HookEvent.Kind.RELEASE, "50", releasedMs);
    hook(HookEvent.Kind.GRANT, "51", releasedMs + 1_000);

    reconciler.reconcile(() -> listing, () -> false);

    assertThat(latest("50").endMs()).isEqualTo(releasedMs);
    assertThat(latest("51").endMs()).isNull();
    assertThat(queries.isInDoubt()).isTrue();
  }

  @Test
  void aRunThatTheNextGrantHasEndedIsNotRevivedByAnEarlierListing() {
    record("50", 1_000, null);
    hook(HookEvent.Kind.GRANT, "50", 1_200);
    Reconciler.Listing listing = reconciler.question().get();
    clocks.advance(3_000);
    Attempt next =
        new Attempt(new AttemptKey("c", "50", 1, null), "50", null, "alice", null, null, 0, 1);
    new EventApplier(ledger, queries, new Timeline(clocks))
        .apply(new HookEvent(HookEvent.Kind.GRANT, "n", next, List.of("0")), clocks.wallMs());

    reconciler.reconcile(() -> listing, () -> false);

    assertThat(ledger.holdings().all()).extracting(Holding::attempt).containsExactly(next);
  }

  @Test
  void nobodyIsAStrangerUntilTheSchedulerHasBeenAsked() {
    Gpu other = new Gpu("GPU-2", "model", 3, "/dev/nvidia1");
    hook(HookEvent.Kind.GRANT, "7", 1_200);
    ProcessTracker tracker = newTracker();
    for (int look = 0; look < 2; look++) {
      note(other, List.of(OWN_PROCESS));
      assertThat(tracker.look()).isEmpty();
      clocks.advance(10_000);
    }

    controllerIsDown = true;
    reconcile();
    note(other, List.of(OWN_PROCESS));

    assertThat(tracker.look()).singleElement().extracting("gpu").isEqualTo(other);
  }

  @Test
  void aJobKeepsItsGpuWhenTheSchedulerForgetsItJustBeforeTheRelease() {
    note(new Gpu("GPU-2", "model", 3, "/dev/nvidia1"), List.of());
    hook(HookEvent.Kind.GRANT, "50", 1_200);
    record("50", 1_000, null);
    deviceName = NodeScheduler.Device.ANY;

    reconcile();
    hook(HookEvent.Kind.RELEASE, "50", 3_400);

    assertThat(published).extracting(Allocation::gpu).containsOnly(GPU);
  }

  @Test
  void aMissedReleaseEndsWhenTheSchedulerSays() {
    record("50", 1_000, null);
    hook(HookEvent.Kind.GRANT, "50", 1_200);
    reconcile();
    record("50", 1_000, 600_000L);
    record("51", 900_000, null);

    hook(HookEvent.Kind.GRANT, "51", 900_100);
    assertThat(queries.isInDoubt()).isTrue();
    reconcile();

    assertThat(latest("50").endMs()).isEqualTo(600_000);
    assertThat(latest("51").endMs()).isNull();
  }

  @Test
  void aForgottenJobEndsWhenItsGpuWentToTheNext() {
    hook(HookEvent.Kind.GRANT, "50", 1_200);
    record("51", 900_000, null);
    hook(HookEvent.Kind.GRANT, "51", 900_100);

    reconcile();

    assertThat(latest("50").endMs()).isEqualTo(900_100);
  }

  @Test
  void withTheControllerDownHooksSufficeAndNothingIsClosed() {
    controllerIsDown = true;
    hook(HookEvent.Kind.GRANT, "7", 1_200);
    reconcile();
    assertThat(latest("7").endMs()).isNull();

    byte[] saved = ledger.save();
    ledger = newLedger();
    ledger.restore(saved);
    hook(HookEvent.Kind.RELEASE, "7", 5_000);

    assertThat(latest("7"))
        .extracting(
            Allocation::gpu, Allocation::startMs, Allocation::endMs, Allocation::endObserved)
        .containsExactly(GPU, 1_200L, 5_000L, true);
  }

  @Test
  void aJobThatStartsBeforeEveryCardHasAnsweredGetsItsGpuOnceTheyHave() {
    cardsNeeded = 2;
    ProcessTracker tracker = newTracker();
    assertThat(tracker.noteNewCards()).isFalse();
    record("7", 1_000, null);
    hook(HookEvent.Kind.GRANT, "7", 1_200);
    reconcile();
    assertThat(latest("7").gpu()).isNull();

    note(new Gpu("GPU-2", "model", 3, "/dev/nvidia1"), List.of());
    assertThat(tracker.noteNewCards()).isTrue();
    assertThat(queries.isInDoubt()).isTrue();
    reconcile();

    assertThat(latest("7"))
        .extracting(Allocation::gpu, Allocation::countsFromMs)
        .containsExactly(GPU, 1_200L);
  }

  @Test
  void aGpuThatAnEarlierAgentLeftUnknownIsNotGuessedAfterARestart() {
    cardsNeeded = 2;
    record("7", 1_000, null);
    hook(HookEvent.Kind.GRANT, "7", 1_200);
    byte[] saved = ledger.save();

    cardsNeeded = 0;
    ledger = newLedger();
    ledger.restore(saved);
    ProcessTracker tracker = newTracker();
    tracker.noteRestoredHoldings();
    assertThat(tracker.noteNewCards()).isFalse();
    reconcile();

    assertThat(published).extracting(Allocation::gpu).containsOnlyNulls();
  }

  @Test
  void anAllocationIsRecordedWithoutADriverAndGetsItsCardLater() {
    knownGpus = new KnownGpus();
    ledger = newLedger();
    record("7", 1_000, null);
    reconcile();
    assertThat(latest("7").gpu()).isNull();
    assertThat(faults).singleElement().extracting(GpuFault::text).asString().contains("no driver");

    loadDriver();
    newTracker().look();

    assertThat(latest("7"))
        .extracting(Allocation::gpu, Allocation::startMs)
        .containsExactly(GPU, 1_000L);
  }

  @Test
  void aJobOnAGpuThatItPickedIsAskedForUntilTheSchedulerMustListIt() {
    Gpu picked = new Gpu("GPU-picked-" + OWN_PROCESS, "model", 3, "/dev/nvidia1");
    Leases.take(HostProcess.self(), _ -> List.of(picked.uuid()));
    ProcessTracker tracker = newTracker();
    List<Boolean> doubts = new ArrayList<>();

    for (int look = 0; look < 3; look++) {
      reconcile();
      note(picked, List.of(OWN_PROCESS));
      assertThat(tracker.look()).isEmpty();
      doubts.add(queries.isInDoubt());
      clocks.advance(6_000);
    }

    assertThat(doubts).containsExactly(true, true, false);
  }

  @Test
  void aReleaseWithNoGrantStartsWhenTheSchedulerSays() {
    record("7", 1_000, 4_000L);

    hook(HookEvent.Kind.RELEASE, "7", 4_300);

    assertThat(latest("7"))
        .extracting(Allocation::startMs, Allocation::endMs)
        .containsExactly(1_000L, 4_300L);
  }

  @Test
  void aGpuFoundByItsProcessesCountsFromWhenOthersLeftIt() {
    deviceName = NodeScheduler.Device.ANY;
    note(new Gpu("GPU-2", "model", 3, "/dev/nvidia1"), List.of());
    long startMs = clocks.wallMs();
    hook(HookEvent.Kind.GRANT, "7", startMs);
    ProcessTracker tracker = newTracker();

    for (List<Long> processes :
        List.of(List.of(1L), List.of(1L, OWN_PROCESS), List.<Long>of(), List.of(OWN_PROCESS))) {
      assertThat(ledger.holdings().all().getFirst().soughtCount()).isOne();
      note(GPU, processes);
      tracker.look();
      clocks.advance(1_000);
    }

    assertThat(latest("7"))
        .extracting(Allocation::gpu, Allocation::startMs, Allocation::countsFromMs)
        .containsExactly(GPU, startMs, startMs + 2_000);
    assertThat(knownGpus.depth()).isEqualTo(ReadDepth.QUICK);
  }

  private void hookWithoutRun(HookEvent.Kind kind, long startMs, long atMs) {
    Attempt attempt =
        new Attempt(new AttemptKey("c", "9", null, null), "9", null, "alice", null, null, 1, 1);
    new EventApplier(ledger, queries, new Timeline(clocks))
        .apply(new HookEvent(kind, "n", attempt, List.of("0")).startedAt(startMs), atMs);
  }

  @Test
  void aReleaseThatKnowsItsStartMakesUpForALostGrant() {
    hookWithoutRun(HookEvent.Kind.RELEASE, 1_000, 4_000);

    assertThat(published)
        .extracting(Allocation::gpu, Allocation::startMs, Allocation::endMs)
        .containsExactly(tuple(GPU, 1_000L, 4_000L));
  }

  @Test
  void aRerunWithNoNumberEndsTheRunBeforeAndARepeatedGrantDoesNot() {
    hookWithoutRun(HookEvent.Kind.GRANT, 1_000, 1_200);
    hookWithoutRun(HookEvent.Kind.GRANT, 1_000, 1_200);
    hookWithoutRun(HookEvent.Kind.GRANT, 60_000, 60_200);

    assertThat(published)
        .extracting(Allocation::startMs, Allocation::endMs)
        .containsExactly(
            tuple(1_200L, null), tuple(1_200L, null), tuple(1_200L, 60_200L), tuple(60_200L, null));
  }

  @Test
  void aJobIsNotReopenedDuringASlowEpilogThoughTheAgentRestarts() {
    record("50", clocks.wallMs(), null);
    hook(HookEvent.Kind.GRANT, "50", clocks.wallMs());
    clocks.advance(9_000);
    hook(HookEvent.Kind.RELEASE, "50", clocks.wallMs());
    byte[] saved = ledger.save();
    ledger = newLedger();
    ledger.restore(saved);

    for (int i = 0; i < 3; i++) {
      clocks.advance(15 * 60_000);
      reconcile();
    }

    assertThat(ledger.holdings().all()).isEmpty();
  }

  @Test
  void aLedgerOfVersion1IsRestored() {
    ledger.restore(
        Base64.getDecoder()
            .decode(
                "AgICbgICYwI3AgACCgI3AAphbGljZQAAAgICbtAPAgIwAhgvZGV2L252aWRpYTCAgICAgICA8H8AAgIKR1BVLTEKbW9kZWwEAhgvZGV2L252aWRpYTAAAADQDwAC"));

    assertThat(published)
        .extracting(Allocation::gpu, Allocation::startMs, Allocation::amendments)
        .containsExactly(tuple(GPU, 1_000L, Amendments.NONE));
  }
}
