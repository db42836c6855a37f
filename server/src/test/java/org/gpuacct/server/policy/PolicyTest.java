package org.gpuacct.server.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.policy.PolicyFixture.rule;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import org.gpuacct.model.Action;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Suspension;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.reports.Exemption;
import org.gpuacct.reports.PolicyEffect;
import org.gpuacct.reports.PolicyEvent;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.Replay;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.query.CentreReports;
import org.gpuacct.server.query.CentreSettings;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.query.PolicyEffects;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Minute by minute, with a sample for each. */
class PolicyTest {
  private static final int SPINNING = 101;

  /** Its load is the percent by minute and GPU; below 0 it gives no sample. */
  private static final class Job {
    Attempt attempt;
    IntBinaryOperator load;
    JobState state = JobState.RUNNING;
    JobTraits traits = JobTraits.of("normal", false, 4, true);
    long memoryPct = 10;
    int firstGpu;
    JobState told;
  }

  @AutoClose private Bench bench;
  private PolicyFixture fixture;
  private final List<Job> jobs = new ArrayList<>();
  private final List<Allocation> granted = new ArrayList<>();
  private final List<String> stops = new ArrayList<>();
  private final List<String> mails = new ArrayList<>();
  private StopOrder.Outcome outcome = StopOrder.Outcome.DONE;
  private int minute;

  @BeforeEach
  void open(@TempDir Path folder) {
    bench = new Bench(folder);
    fixture = new PolicyFixture(bench);
  }

  private Job start(String id, int gpus, IntBinaryOperator load) {
    Job job = new Job();
    job.attempt =
        new Attempt(
            new AttemptKey("c", id, 0, T),
            id,
            id.contains("_") ? id.split("_", 2)[0] : null,
            "alice",
            "physics",
            "gpu",
            gpus,
            1);
    job.load = load;
    job.firstGpu = 8 * jobs.size();
    jobs.add(job);
    IntStream.range(0, gpus)
        .forEach(gpu -> granted.add(Bench.held(job.attempt, "n", job.firstGpu + gpu, T, null)));
    return job;
  }

  private void runUntil(int end) {
    announce();
    while (minute < end) {
      bench.clocks.advance(MINUTE);
      bench.send(
          "n",
          List.of(),
          jobs.stream()
              .filter(job -> !job.state.isOver() && job.load.applyAsInt(minute, 0) >= 0)
              .flatMap(
                  job ->
                      IntStream.range(0, job.attempt.gpuCount()).mapToObj(gpu -> series(job, gpu)))
              .toArray(Batch.Series[]::new));
      minute++;
      bench.survey(
          jobs.stream()
              .filter(job -> !job.state.isOver() && job.state != job.told)
              .map(job -> new JobFacts(job.attempt, "name", job.state, T, null).with(job.traits))
              .toArray(JobFacts[]::new));
      jobs.forEach(job -> job.told = job.state);
      bench.ingest.finishWaiting();
      fixture.work(this::stop);
      fixture.mails.stream()
          .skip(mails.size())
          .toList()
          .forEach(mail -> mails.add(minute + " " + mail.message().subject()));
      // Nothing may depend on what a process remembers.
      if (minute % 7 == 0) {
        fixture.restart();
      }
    }
  }

  private void announce() {
    bench.send("n", granted);
    granted.clear();
  }

  private Batch.Series series(Job job, int gpu) {
    long pct = job.load.applyAsInt(minute, gpu);
    return new Batch.Series(
        Bench.gpu("n", job.firstGpu + gpu),
        List.of(
            Sample.over(T + minute * MINUTE, T + (minute + 1) * MINUTE)
                .set(Metric.UTILIZATION_PERMILLE, 10 * Math.min(pct, 100))
                .set(Metric.ENERGY_MILLIJOULES, (pct == SPINNING ? 70 : 60 + 3 * pct) * MINUTE)
                .set(Metric.POWER_LIMIT_MILLIWATTS, 400_000L)
                .set(Metric.MEMORY_USED_BYTES, job.memoryPct)
                .set(Metric.MEMORY_TOTAL_BYTES, 100L)
                .build()));
  }

  private StopOrder.Outcome stop(StopOrder order) {
    if (outcome != StopOrder.Outcome.FAILED) {
      stops.add(minute + " " + order.action().word() + " " + order.key().rawId());
      Job job =
          jobs.stream()
              .filter(one -> one.attempt.key().equals(order.key()))
              .findFirst()
              .orElseThrow();
      job.state = JobState.REQUEUED;
      bench.survey(new JobFacts(job.attempt, "name", job.state, T, bench.clocks.wallMs()));
    }
    return outcome;
  }

  private List<String> log() {
    return fixture.status(Scope.ALL).log().stream()
        .map(event -> event.event() + (event.enforced() ? "" : "?") + " " + event.job())
        .toList();
  }

  private static Rule with(
      Rule rule,
      boolean isFromStart,
      Rule.Quorum gpus,
      long graceMs,
      Rule.Reach reach,
      boolean cancelsOthers,
      boolean isEnforced) {
    return new Rule(
        rule.name(),
        rule.windowMs(),
        isFromStart,
        1,
        gpus,
        graceMs,
        reach,
        rule.warningsMs(),
        rule.action(),
        cancelsOthers,
        false,
        false,
        false,
        isEnforced,
        "");
  }

  /**
   * C32 and C38. A warning is seen to have arrived a turn later, and an order waits for a sample.
   */
  @Test
  void countsFromTheLastActivityAndNeverCountsSilence() {
    fixture.rules = List.of(rule(2 * HOUR, Action.CANCEL, HOUR));
    start("1", 1, (at, _) -> at < 5 ? 90 : 0);
    start("2", 1, (at, _) -> at < 5 || at >= 185 ? 90 : -1);
    start("3", 1, (at, _) -> at % 50 == 0 ? 1 : 0);
    runUntil(190);

    assertThat(stops).containsExactly("127 cancel 1");
    assertThat(mails)
        .containsExactly(
            "65 job 1 will be cancelled in 1h for idle GPUs",
            "127 job 1 was cancelled for idle GPUs");
    assertThat(fixture.mails.getFirst().message().text())
        .contains("gpuacct policy snooze 1 2h --reason", "Long idle tail", "Ask the helpdesk.");
  }

  @Test
  void partsThatStopTogetherWaitForTheLastAndCountOnceTowardsTheCap() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD));
    fixture.cap = 2;
    JobTraits together = new JobTraits(null, false, 1, true, false, false, true, true, false);
    start("1_0", 1, (_, _) -> 0).traits = together;
    start("1_1", 1, (at, _) -> at < 20 ? 90 : 0).traits = together;
    start("2", 1, (at, _) -> at < 30 ? 90 : 0);
    start("3", 1, (_, _) -> 0).traits =
        new JobTraits(null, false, 1, true, false, false, true, true, true);

    runUntil(45);

    assertThat(stops).containsExactly("31 hold 1_0", "41 hold 2");
    assertThat(log()).containsExactly("acted 3", "acted 1_0", "acted 1_1", "acted 2");
    assertThat(fixture.mails.getFirst().message().text()).contains("since it is a service");
  }

  @Test
  void aRuleOnlyRecordsUntilItIsEnforcedAndThenWarnsAfresh() {
    Rule rule = rule(20 * MINUTE, Action.HOLD, 10 * MINUTE, 5 * MINUTE);
    fixture.rules = List.of(with(rule, false, Rule.Quorum.ALL, 0, Rule.Reach.ALL, false, false));
    start("1", 1, (_, _) -> 0);
    runUntil(40);
    assertThat(log()).containsExactly("warned? 1", "warned? 1", "acted? 1");
    assertThat(mails).isEmpty();

    fixture.rules = List.of(rule);
    runUntil(60);
    assertThat(mails).extracting(mail -> mail.split(" ", 2)[0]).containsExactly("41", "47", "54");
    assertThat(stops).containsExactly("54 hold 1");
  }

  @Test
  void anIdleJobIsAtRiskAsSoonAsItsBacklogIsIn() {
    fixture.rules = List.of(rule(240 * MINUTE, Action.HOLD, 60 * MINUTE));
    start("1", 2, (_, _) -> -1);
    for (int end = 1; end <= 62; end++) {
      bench.send("n", List.of(), Bench.load("n", 1, T + (end - 1) * MINUTE, T + end * MINUTE, 0));
      runUntil(end);
    }
    assertThat(fixture.status(Scope.ALL).atRisk()).isEmpty();

    bench.send("n", List.of(), Bench.load("n", 0, T, T + 62 * MINUTE, 0));

    assertThat(fixture.status(Scope.ALL).atRisk()).hasSize(1);
  }

  @Test
  void noActionComesBeforeItsWarningHasBeenSent() {
    fixture.rules = List.of(rule(20 * MINUTE, Action.HOLD, 10 * MINUTE));
    fixture.isMailDown = true;
    start("1", 1, (_, _) -> 0);
    runUntil(40);
    assertThat(fixture.status(Scope.ALL).atRisk())
        .extracting(PolicyReport.Risk::status)
        .containsExactly("warning is not delivered yet");
    assertThat(fixture.status(Scope.ALL).deliveries())
        .extracting(PolicyReport.Delivery::error)
        .containsExactly("refused");

    fixture.isMailDown = false;
    runUntil(70);
    assertThat(stops)
        .containsExactly((Integer.parseInt(mails.getFirst().split(" ", 2)[0]) + 12) + " hold 1");
  }

  /** C33. */
  @Test
  void memoryInUseSparesAJobOnlyWhereTheSiteSaysSo() {
    fixture.rules =
        List.of(
            new Rule(
                "low",
                10 * MINUTE,
                false,
                5,
                Rule.Quorum.ALL,
                0,
                Rule.Reach.ALL,
                List.of(),
                Action.HOLD,
                false,
                false,
                false,
                false,
                true,
                ""));
    fixture.exemptions =
        List.of(
            new Exemption(
                null,
                null,
                null,
                null,
                null,
                null,
                90.0,
                "inference servers",
                null,
                "the configuration"));
    start("1", 1, (_, _) -> 3).memoryPct = 95;
    runUntil(20);
    assertThat(fixture.status(Scope.ALL).atRisk())
        .extracting(PolicyReport.Risk::status)
        .containsExactly("spared: inference servers");
    assertThat(log()).containsExactly("spared 1");

    fixture.exemptions = List.of();
    runUntil(25);
    assertThat(stops).containsExactly("22 hold 1");
  }

  /** C35. */
  @Test
  void aSnoozeBuysTimeUpToTheCap() {
    fixture.rules = List.of(rule(30 * MINUTE, Action.HOLD));
    start("1", 1, (at, _) -> at < 90 ? 0 : 90);
    start("2", 1, (_, _) -> 0);
    announce();
    Scope own = Scope.ALL.ownedBy("alice", Set.of());
    fixture.requests.snooze("alice", own, "1", 2 * HOUR, "start-up");
    fixture.requests.snooze("alice", own, "2", 2 * HOUR, "start-up");
    runUntil(100);
    assertThatThrownBy(() -> fixture.requests.snooze("alice", own, "2", 2 * HOUR, "more"))
        .hasMessageContaining("1h20m left");
    assertThatThrownBy(
            () ->
                fixture.requests.snooze("bob", Scope.ALL.ownedBy("bob", Set.of()), "2", HOUR, "x"))
        .hasMessageContaining("no running GPU job 2");
    runUntil(125);

    assertThat(stops).singleElement().asString().matches("12[12] hold 2");
    assertThat(fixture.status(own).log().getFirst())
        .extracting(PolicyEvent::by, PolicyEvent::text)
        .containsExactly("alice", "for 2h: start-up");
    assertThat(fixture.status(Scope.ALL.ownedBy("bob", Set.of())).log()).isEmpty();
  }

  @Test
  void aJobCanBeSnoozedOnlySoOften() {
    fixture.rules = List.of(rule(30 * MINUTE, Action.HOLD));
    start("1", 1, (_, _) -> 0);
    announce();
    Scope own = Scope.ALL.ownedBy("alice", Set.of());
    for (int i = 0; i < 50; i++) {
      fixture.requests.snooze("alice", own, "1", 1_000, "again");
    }

    assertThatThrownBy(() -> fixture.requests.snooze("alice", own, "1", 1_000, "again"))
        .hasMessageContaining("50 times");
  }

  /** C36. */
  @Test
  void anExemptionLapsesAndAFreshWarningComesFirst() {
    fixture.rules = List.of(rule(20 * MINUTE, Action.HOLD, 10 * MINUTE));
    start("1_1", 1, (_, _) -> 0);
    runUntil(15);
    fixture.requests.exempt(
        new Exemption(
            null,
            null,
            null,
            null,
            null,
            "1",
            null,
            "demo",
            Instant.ofEpochMilli(T + HOUR),
            "erin"));
    runUntil(59);
    assertThat(fixture.status(Scope.ALL).exemptions())
        .extracting(Exemption::by, Exemption::reason)
        .containsExactly(tuple("erin", "demo"));
    runUntil(80);

    assertThat(mails).extracting(mail -> mail.split(" ", 2)[0]).containsExactly("10", "60", "72");
    assertThat(fixture.status(Scope.ALL).exemptions()).isEmpty();
  }

  /** C34 and C37. */
  @Test
  void partlyIdleJobsAreTheSitesChoiceAndAStalledOneIsOnlyNotified() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD));
    start("1", 8, (_, gpu) -> gpu < 2 ? 90 : 0);
    start("2", 2, (_, _) -> SPINNING);
    start("3", 2, (_, gpu) -> gpu == 0 ? SPINNING : 0);
    start("4", 2, (at, gpu) -> at / 8 % 2 == gpu ? 90 : 0);
    runUntil(30);
    assertThat(log()).containsExactlyInAnyOrder("stalled 2", "stalled 3");

    fixture.rules =
        List.of(
            with(
                rule(10 * MINUTE, Action.HOLD),
                false,
                new Rule.Quorum(0, 50),
                0,
                Rule.Reach.ALL,
                false,
                true));
    runUntil(60);
    assertThat(stops).containsExactly("32 hold 1");
  }

  @Test
  void aJobThatCannotBeRerunIsNotifiedOrCancelledAsTheRuleSays() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD, 5 * MINUTE));
    start("1", 1, (_, _) -> 0).traits = JobTraits.of(null, true, 1, false);
    start("2", 1, (_, _) -> 0).traits = JobTraits.of(null, false, 1, true).inseparable();
    runUntil(30);
    assertThat(mails)
        .containsExactlyInAnyOrder(
            "10 job 1 is not using its GPUs", "10 job 2 is not using its GPUs");

    fixture.rules =
        List.of(
            with(fixture.rules.getFirst(), false, Rule.Quorum.ALL, 0, Rule.Reach.ALL, true, true));
    runUntil(50);
    assertThat(stops).containsExactly("38 cancel 1");
  }

  @Test
  void scopeGraceAndAWindowFromTheStart() {
    Rule.Reach reach =
        new Rule.Reach(
            List.of("C"), List.of("gpu"), List.of("normal"), List.of("physics"), 1, 1, false);
    fixture.rules =
        List.of(
            with(
                rule(10 * MINUTE, Action.REQUEUE),
                true,
                Rule.Quorum.ALL,
                5 * MINUTE,
                reach,
                false,
                true));
    start("1", 1, (at, _) -> at < 4 ? 90 : 0);
    start("2", 1, (at, _) -> at < 7 ? 90 : 0);
    start("3", 2, (_, _) -> 0);
    start("4", 1, (_, _) -> 0).traits = JobTraits.of("long", false, 1, true);
    start("5", 1, (_, _) -> 0).traits = JobTraits.of("normal", true, 1, true);
    runUntil(30);

    assertThat(stops).containsExactly("16 requeue 1");
  }

  @Test
  void norDoesASuspensionThatOnlyTheSchedulersTotalShows() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD));
    Job job = start("1", 1, (_, _) -> 0);
    runUntil(5);
    bench.survey(
        new JobFacts(job.attempt, "name", JobState.RUNNING, T, null)
            .suspended(Suspension.of(MINUTE)));
    runUntil(20);

    assertThat(stops).containsExactly("12 hold 1");
  }

  @Test
  void suspendedTimeDoesNotCount() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD));
    Job job = start("1", 1, (_, _) -> 0);
    runUntil(5);
    job.state = JobState.SUSPENDED;
    runUntil(35);
    assertThat(
            new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
                .find(Scope.ALL, "1", null)
                .getFirst()
                .findings())
        .isEmpty();
    job.state = JobState.RUNNING;
    runUntil(50);

    assertThat(stops).containsExactly("42 hold 1");
  }

  @Test
  void aJobThatWakesAtTheLastMomentIsLeftAlone() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD));
    start("1", 1, (at, _) -> at < 10 ? 0 : 90);
    runUntil(15);

    assertThat(log()).containsExactly("called_off 1");
  }

  @Test
  void aFailedOrderIsTriedAgainAndALostReceiptRepeatsNothing() {
    fixture.rules = List.of(rule(10 * MINUTE, Action.HOLD));
    start("1", 1, (_, _) -> 0);
    outcome = StopOrder.Outcome.FAILED;
    runUntil(15);
    assertThat(mails).containsExactly("11 An idle job on c could not be held");

    outcome = null;
    runUntil(30);
    assertThat(stops).hasSize(1);
    assertThat(log()).containsExactly("failed 1", "acted 1");
  }

  @Test
  @Tag("slow")
  void aThousandIdleTasksMakeOneMailAndTripTheCap() {
    fixture.rules = List.of(rule(2 * MINUTE, Action.HOLD, MINUTE));
    IntStream.range(0, 1000)
        .forEach(task -> start("7_" + task, 1, (at, _) -> at < task / 999 ? 90 : 0));
    runUntil(5);
    assertThat(stops).hasSize(10);
    assertThat(fixture.mails)
        .extracting(mail -> mail.message().event())
        .containsExactly("warning", "action", "notice");
    assertThat(fixture.mails.getFirst().message().text())
        .containsIgnoringWhitespaces("and 988 more");
    assertThat(fixture.mails.getLast().message().text()).contains("gpuacct policy resume");

    fixture.cap = 3;
    fixture.requests.resume("root");
    runUntil(9);
    assertThat(fixture.mails)
        .extracting(mail -> mail.message().event())
        .containsExactly("warning", "action", "notice", "warning", "notice");
    assertThat(stops).hasSize(13);
    assertThat(fixture.status(Scope.ALL).tripped()).isNotNull();
  }

  @Test
  void aSimulationTellsWhatWouldHaveBeenWonAndWhatWorkedAgain() {
    start("1", 2, (at, _) -> at < 5 ? 90 : 0);
    start("2", 1, (at, _) -> at < 30 ? 0 : 50);
    start("3", 1, (at, _) -> at % 15 == 0 ? -1 : 0);
    start("4", 2, (_, gpu) -> 90 * gpu);
    runUntil(40);

    Replay replay =
        new Simulation(bench.database, fixture::settings, bench.clocks)
            .run(
                List.of(rule(20 * MINUTE, Action.HOLD)),
                AttemptFilter.all(Scope.ALL).during(T, T + HOUR),
                0);
    assertThat(replay.hits())
        .extracting(
            Replay.Hit::job,
            Replay.Hit::time,
            Replay.Hit::wonGpuSeconds,
            Replay.Hit::busyAgain,
            Replay.Hit::laterBusyGpuSeconds)
        .containsExactly(
            tuple("1", Instant.ofEpochMilli(T + 25 * MINUTE), 1800.0, null, 0.0),
            tuple(
                "2",
                Instant.ofEpochMilli(T + 20 * MINUTE),
                1200.0,
                Instant.ofEpochMilli(T + 30 * MINUTE),
                300.0));
    assertThat(log()).isEmpty();
  }

  @Test
  void aSimulationSaysThatItCannotJudgeAJobWhoseSamplesHaveExpired() {
    bench.moveTo(T + 9 * HOUR);
    Attempt attempt = Bench.attempt("c", "1", "alice", null, 1);
    bench.send(
        "n", List.of(Bench.held(attempt, "n", 0, T, T + HOUR)), Bench.load("n", 0, T, T + HOUR, 0));
    bench.seal();
    bench.database.write(tables -> tables.chunks().expire(1, T + 2 * HOUR));

    assertThat(
            new Simulation(bench.database, fixture::settings, bench.clocks)
                .run(
                    List.of(rule(20 * MINUTE, Action.HOLD)),
                    AttemptFilter.all(Scope.ALL).during(T, T + HOUR),
                    0)
                .jobsWithoutSamples())
        .isOne();
  }

  @Test
  void afterAPauseTheOwnerIsWarnedAfresh() {
    fixture.rules = List.of(rule(20 * MINUTE, Action.HOLD, 10 * MINUTE));
    start("1", 1, (_, _) -> 0);
    runUntil(15);
    fixture.requests.pause("root");
    runUntil(40);
    fixture.requests.resume("root");
    runUntil(60);

    assertThat(mails).extracting(mail -> mail.split(" ", 2)[0]).containsExactly("10", "41", "53");
  }

  @Test
  void anExemptAccountCoversThoseBelowIt() {
    fixture.rules = List.of(rule(5 * MINUTE, Action.HOLD));
    bench.ingest.accept(
        Sender.LOCAL,
        new AccountTree(
            "c",
            List.of(
                new AccountTree.Account("physics", "science", List.of()),
                new AccountTree.Account("science", "root", List.of())),
            SchedulerSyntax.NONE));
    fixture.requests.exempt(
        new Exemption(null, null, null, "root", null, null, null, "why", null, "erin"));
    start("1", 1, (_, _) -> 0);
    runUntil(10);

    assertThat(log()).containsExactly("exempted null", "spared 1");
    assertThatThrownBy(
            () ->
                fixture.requests.exempt(
                    new Exemption(
                        null, null, "@staff", null, null, null, null, "why", null, "erin")))
        .hasMessageContaining("no single name");
  }

  @Test
  void theEffectCountsEachJobOnceAndByItsOwnGpusBeingBusyAgain() {
    fixture.rules = List.of(rule(20 * MINUTE, Action.CANCEL, 10 * MINUTE, 5 * MINUTE));
    start("stopped", 2, (_, _) -> 0);
    start("woke", 1, (at, _) -> at < 14 ? 0 : 80);
    start("busy", 1, (_, _) -> 80);
    runUntil(30);
    CentreReports centre =
        new CentreReports(
            bench.database,
            () -> CentreSettings.NONE,
            () -> List.of(new PolicyEffects.Threshold("idle", 20 * MINUTE, 1)),
            ZoneOffset.UTC,
            bench.clocks);

    assertThat(centre.policy(AttemptFilter.all(Scope.ALL).during(T, T + HOUR)))
        .extracting(
            PolicyEffect::warned,
            PolicyEffect::busyAgain,
            PolicyEffect::endedAfterWarning,
            PolicyEffect::stopped,
            PolicyEffect::freedGpuSeconds)
        .containsExactly(2, 1, 0, 1, 2_400.0);
    assertThat(centre.policy(AttemptFilter.all(Scope.ALL).during(T + 19 * MINUTE, T + HOUR)))
        .extracting(PolicyEffect::warned, PolicyEffect::stopped)
        .containsExactly(0, 1);
    assertThat(
            centre
                .policy(AttemptFilter.all(Scope.ALL.ownedBy("bob", Set.of())).during(T, T + HOUR))
                .warned())
        .isZero();
  }
}
