package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.Bench.attempt;
import static org.gpuacct.server.Bench.held;
import static org.gpuacct.server.Bench.load;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.JobState;
import org.gpuacct.model.TimeRange;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Ranking;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportsTest {
  @TempDir Path folder;
  @AutoClose private Bench bench;
  private Reports reports;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
    bench.moveTo(T + 100 * HOUR);
    reports =
        new Reports(
            bench.database,
            () -> new EnergyRates(0.25, "EUR", 400.0),
            bench.reviewer,
            bench.clocks);
  }

  private static AttemptFilter hours(long from, long to) {
    return AttemptFilter.all(Scope.ALL).during(T + from * HOUR, T + to * HOUR);
  }

  private Attempt ran(String id, String user, int gpu, long fromHour, long toHour, long permille) {
    Attempt attempt = attempt("c", id, user, "physics", 1);
    bench.send(
        "n",
        List.of(held(attempt, "n", gpu, T + fromHour * HOUR, T + toHour * HOUR)),
        LongStream.range(fromHour, toHour)
            .mapToObj(hour -> load("n", gpu, T + hour * HOUR, T + (hour + 1) * HOUR, permille))
            .toArray(Batch.Series[]::new));
    bench.survey(attempt, JobState.COMPLETED, T + fromHour * HOUR, T + toHour * HOUR);
    return attempt;
  }

  @Test
  void aListSinceATimeHasTheJobsThatBeganDaysBefore() {
    ran("long", "alice", 0, 0, 60, 500);
    ran("early", "alice", 1, 1, 2, 500);
    ran("day", "alice", 1, 27, 51, 500);
    Function<AttemptFilter, List<String>> list =
        filter ->
            bench.database.read(
                tables ->
                    tables.search().list(filter, Listing.newest(9)).stream()
                        .map(AttemptRow::label)
                        .toList());
    assertThat(list.apply(hours(50, 99))).containsExactly("day", "long");
    assertThat(list.apply(hours(70, 99))).isEmpty();

    bench.send("n", List.of(held(attempt("c", "open", "bob", "chem", 1), "n", 2, T, null)));
    assertThat(list.apply(hours(70, 99).inAccounts(Set.of(new AccountId("c", "chem")))))
        .containsExactly("open");
  }

  @Test
  void aJobAcrossTheEdgeCountsByWhatItDidInside() {
    bench.send(
        "n",
        List.of(held(attempt("c", "1", "alice", "physics", 1), "n", 0, T, T + 4 * HOUR)),
        load("n", 0, T, T + 2 * HOUR, 900),
        load("n", 0, T + 2 * HOUR, T + 4 * HOUR, 250));

    PeriodRow alice =
        reports.account(hours(2, 10), Division.of(), "Physics", false).users().getFirst();

    assertThat(alice)
        .extracting(
            PeriodRow::user,
            PeriodRow::gpuSeconds,
            PeriodRow::utilizationPct,
            PeriodRow::idleGpuSeconds,
            PeriodRow::memoryPeakBytes,
            PeriodRow::energyKwh,
            PeriodRow::cost,
            PeriodRow::co2Kg)
        .containsExactly("alice", 7200.0, 25.0, 5400.0, 250L, 0.4, 0.1, 0.16);
    assertThat(reports.account(hours(4, 10), Division.of(), "physics", true).total().jobs())
        .isZero();
  }

  @Test
  void theTwoSidesOfAnyEdgeAddUpToTheWhole() {
    Random random = new Random(5);
    for (int id = 0; id < 24; id++) {
      ran(
          String.valueOf(id),
          "user" + id % 3,
          id % 4,
          id / 4 * 3L,
          id / 4 * 3L + 1 + random.nextInt(3),
          random.nextInt(1100) - 100);
      if (id == 12) {
        bench.seal();
      }
    }
    PeriodRow whole = reports.account(hours(0, 20), Division.of(), "physics", false).total();
    assertThat(whole.jobs()).isEqualTo(24);

    for (int round = 0; round < 20; round++) {
      long edgeMs = T + random.nextLong(18 * HOUR);
      PeriodRow before =
          reports.account(hours(0, 20).during(T, edgeMs), Division.of(), "physics", false).total();
      PeriodRow after =
          reports
              .account(hours(0, 20).during(edgeMs, T + 20 * HOUR), Division.of(), "physics", false)
              .total();
      for (ToDoubleFunction<PeriodRow> figure :
          List.<ToDoubleFunction<PeriodRow>>of(
              PeriodRow::gpuSeconds, PeriodRow::idleGpuSeconds, PeriodRow::energyJoules)) {
        assertThat(figure.applyAsDouble(before) + figure.applyAsDouble(after))
            .as("edge %d", edgeMs)
            .isCloseTo(figure.applyAsDouble(whole), within(0.01));
      }
    }
  }

  /** C05, C12 and C42. */
  @Test
  void wasteRanksMeasuredIdleTimeAndNeverUnmeasuredTime() {
    ran("1", "alice", 0, 10, 12, 0);
    ran("2", "bob", 1, 10, 20, 900);
    ran("3", "carol", 2, 10, 20, -1);
    bench.survey(
        attempt("c", "4", "dave", "physics", 2), JobState.COMPLETED, T + 10 * HOUR, T + 19 * HOUR);
    ran("5", "alice", 0, 0, 5, 0);
    ran("6", "carol", 2, 0, 5, -1);

    Ranking waste = reports.waste(hours(10, 20), Division.of(Group.By.USER), 10);

    assertThat(waste.rows())
        .extracting(
            PeriodRow::user,
            PeriodRow::gpuSeconds,
            PeriodRow::idleGpuSeconds,
            PeriodRow::previousIdleGpuSeconds)
        .containsExactly(
            tuple("alice", 7200.0, 7200.0, 18_000.0),
            tuple("bob", 36_000.0, 3600.0, 0.0),
            tuple("dave", 64_800.0, null, 0.0),
            tuple("carol", 36_000.0, null, null));
    assertThat(waste.coverage()).isEqualTo(new Ranking.Coverage(40 * 3600, 12 * 3600, 30));
    bench.survey(
        attempt("old", "1", "eve", null, 1), JobState.FAILED, T - 99 * HOUR, T - 98 * HOUR);
    Ranking longer = reports.waste(hours(5, 20), Division.of(Group.By.USER), 10);
    assertThat(longer.recordsBegin()).isEqualTo(Instant.ofEpochMilli(T));
    assertThat(longer.total().previousIdleGpuSeconds()).isNull();
    assertThat(reports.waste(hours(10, 20), Division.of(Group.By.MODEL), 2).rows())
        .extracting(PeriodRow::model)
        .containsExactly("A100", "T4");
    assertThat(
            reports
                .waste(
                    hours(10, 20),
                    new Division(List.of(Group.By.JOB), "t4", ZoneOffset.UTC, null),
                    10)
                .rows())
        .extracting(PeriodRow::job)
        .containsExactly("2");

    Ranking own =
        reports.waste(
            AttemptFilter.all(Scope.ALL.ownedBy("bob", Set.of())).during(T, T + 20 * HOUR),
            Division.of(Group.By.USER),
            10);
    assertThat(own.total().jobs()).isEqualTo(1);
    assertThat(own.coverage()).isNull();
  }

  @Test
  void anIdOnTwoClustersListsOnlyTheCandidatesThatTheCallerMaySee() {
    bench.survey(attempt("north", "7", "alice", null, 1), JobState.RUNNING, T, null);
    bench.survey(attempt("south", "7", "alice", null, 2), JobState.FAILED, T, T + HOUR);
    bench.survey(attempt("west", "7", "bob", null, 1), JobState.RUNNING, T, null);
    Jobs jobs =
        new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks);
    Scope alice = Scope.ALL.ownedBy("alice", Set.of());

    assertThatThrownBy(() -> jobs.find(alice, "7", null))
        .hasMessageContainingAll("north (alice, running", "south (alice, failed", "--cluster")
        .hasMessageNotContaining("west");
    assertThat(jobs.find(reports.names().inCluster(alice, "South"), "7", null))
        .extracting(JobReport::gpuCount)
        .containsExactly(2);
    assertThat(jobs.find(Scope.ALL.ownedBy("bob", Set.of()), "7", null)).hasSize(1);
    assertThatThrownBy(() -> reports.names().inCluster(alice, "east"))
        .hasMessageContaining("north, south, west");
    assertThatThrownBy(() -> reports.names().inCluster(alice.inCluster("north"), "south"))
        .hasMessageEndingWith("takes north");
  }

  @Test
  void aQuarterIsComparedWithTheWholeOneBeforeThoughThatIsShorter() {
    CalendarPeriod third = CalendarPeriod.parse("2026-Q3", 0, ZoneOffset.UTC).orElseThrow();
    Division division = new Division(List.of(), null, ZoneOffset.UTC, third);
    TimeRange whole = third.in(ZoneOffset.UTC);
    TimeRange second = third.previous().in(ZoneOffset.UTC);

    assertThat(
            division
                .earlier(AttemptFilter.all(Scope.ALL).during(whole.startMs(), whole.endMs()))
                .range())
        .isEqualTo(second);
    assertThat(
            division
                .earlier(
                    AttemptFilter.all(Scope.ALL).during(whole.startMs(), whole.startMs() + HOUR))
                .range())
        .isEqualTo(new TimeRange(second.startMs(), second.startMs() + HOUR));
    assertThat(division.isOnRecord(second, second.startMs() + 9 * HOUR)).isTrue();
    assertThat(division.isOnRecord(second, second.startMs() + 48 * HOUR)).isFalse();
  }
}
