package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.T;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobState;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.Ranking;
import org.gpuacct.server.Bench;
import org.gpuacct.server.Stores;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.Engine;
import org.gpuacct.server.store.Scope;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RollupsTest {
  private static final long STEP_MS = 10_000;

  @TempDir Path folder;

  /** Samples and ends come late, after their attempts have been summed. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void everyReportIsAsIfEachAttemptWereRead(int seed) {
    Random random = new Random(seed);
    try (Bench bench = new Bench(folder)) {
      bench.moveTo(T + 100 * HOUR);
      List<Runnable> late = new ArrayList<>();
      for (int gpu = 0; gpu < 3; gpu++) {
        for (long startMs = T + 10 * HOUR, id = 100L * gpu; startMs < T + 40 * HOUR; id++) {
          long endMs = startMs + STEP_MS * random.nextInt(2, random.nextBoolean() ? 60 : 1_800);
          endMs = random.nextInt(5) == 0 ? HourlySums.startOf(endMs) + HOUR : endMs;
          run(bench, random, "" + id, gpu, startMs, endMs, late);
          startMs = endMs + STEP_MS * random.nextInt(2) * random.nextInt(300);
        }
      }
      for (int round = 0; round < 2; round++) {
        bench.clocks.advance(HOUR);
        bench.ingest.finishWaiting();
        bench.seal();
        assertThat(
                bench.database.<List<AttemptRow>>read(
                    tables -> tables.search().toRollUp(Long.MAX_VALUE, 1)))
            .isEmpty();
        compare(bench, random);
        late.forEach(Runnable::run);
        late.clear();
      }
    }
  }

  @Test
  void anAttemptWhoseSamplesHaveExpiredKeepsItsTotal() {
    try (Bench bench = new Bench(folder)) {
      long startMs = T + 50 * Bench.MINUTE;
      long endMs = T + 100 * Bench.MINUTE;
      Attempt attempt = Bench.attempt("c", "1", "alice", null, 1);
      bench.moveTo(T + 100 * HOUR);
      bench.send(
          "n",
          List.of(Bench.held(attempt, "n", 0, startMs, endMs)),
          Bench.load("n", 0, startMs, endMs, 600));
      bench.seal();
      bench.database.write(tables -> tables.chunks().expire(1, T + 50 * HOUR));

      // A late word has it summed again.
      bench.survey(attempt, JobState.COMPLETED, startMs, endMs);

      assertThat(
              new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
                  .waste(
                      AttemptFilter.all(Scope.ALL).during(T, T + 3 * HOUR),
                      Division.of(Group.By.USER),
                      9)
                  .total())
          .extracting(PeriodRow::measuredPct, PeriodRow::busyGpuSeconds)
          .containsExactly(100.0, 1_800.0);
    }
  }

  @Test
  void aDamagedChunkStopsNoOtherAttemptsRollUp() {
    try (Bench bench = new Bench(folder)) {
      bench.moveTo(T + 3 * HOUR);
      for (int gpu = 0; gpu < 2; gpu++) {
        long startMs = T + 130 * Bench.MINUTE;
        Attempt attempt = Bench.attempt("c", "" + gpu, "alice", null, 1);
        long endMs = T + 3 * HOUR + Bench.MINUTE;
        bench.send(
            "n",
            List.of(Bench.held(attempt, "n", gpu, startMs, endMs)),
            Bench.load("n", gpu, startMs, endMs, 500));
      }
      Jdbi.create(Stores.in(folder).connect())
          .useHandle(
              handle ->
                  handle.execute(
                      "UPDATE fresh_chunks SET data = substr(data, 1, 9) WHERE gpu_id = 1"));

      bench.moveTo(T + 5 * HOUR);
      bench.tidy();

      assertThat(
              bench.database.<List<AttemptRow>>read(
                  tables -> tables.search().toRollUp(Long.MAX_VALUE, 1)))
          .isEmpty();
      assertThat(waste(bench, Group.By.USER).busyGpuSeconds()).isEqualTo(51 * 60.0);
    }
  }

  /** SQLite's planner has walked all history for one week's sake, in two ways. */
  @ParameterizedTest
  @EnumSource(names = {"USER", "JOB"})
  void aReportReadsLittleOfTheYearsBeforeIt(Group.By by) throws IOException {
    Engine sqlite = Engine.of(folder, null);
    try (Bench bench = new Bench(sqlite)) {
      bench.moveTo(T + 100 * HOUR);
      bench.send(
          "n",
          List.of(Bench.held(Bench.attempt("c", "1", "alice", null, 1), "n", 0, T, T + HOUR)),
          Bench.load("n", 0, T, T + HOUR, 500));
      // This loads the classes, whose bytes would count too.
      waste(bench, by);
    }
    Jdbi.create(sqlite.connect())
        .useHandle(
            handle ->
                handle
                    .createScript(
                        """
        INSERT INTO rollups (id, cluster, user_name, is_imported, is_simulated, start_ms, end_ms)
          WITH RECURSIVE n (i) AS (VALUES (2) UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
          SELECT i, 'c', 'bob', FALSE, FALSE, i * 1000000, i * 1000000 + 1 FROM n;
        INSERT INTO attempts (cluster, raw_id, number, label, user_name, gpu_count, node_count, state, start_ms, end_ms, is_final, rollup_id)
          SELECT 'c', id, 1, id, 'bob', 1, 1, 'COMPLETED', start_ms, end_ms, TRUE, id FROM rollups WHERE id > 1
        """)
                    .executeAsSeparateStatements());

    try (Bench bench = new Bench(sqlite)) {
      bench.moveTo(T + 100 * HOUR);
      long before = bytesRead();
      assertThat(waste(bench, by).busyGpuSeconds()).isEqualTo(1_800.0);
      assertThat(bytesRead() - before).isLessThan(500_000);
    }
  }

  @Test
  void ofAnIdleArrayOnlyTheTasksThatAreListedAreRead() {
    try (Bench bench = new Bench(folder)) {
      bench.moveTo(T + 100 * HOUR);
      bench.send(
          "n",
          IntStream.range(0, 300)
              .mapToObj(
                  task ->
                      Bench.held(
                          Bench.attempt("c", "" + task, "alice", null, 1),
                          "n",
                          0,
                          T + task * 60_000L,
                          T + (task + 1) * 60_000L))
              .toList(),
          Bench.load("n", 0, T, T + 5 * HOUR, 0));
      AttemptFilter period = AttemptFilter.all(Scope.ALL).during(T, T + 100 * HOUR);
      bench.database.read(
          tables -> {
            PeriodSums read =
                new PeriodSums(
                    AttemptInPeriod.of(tables, period, T + 100 * HOUR),
                    Division.of(Group.By.JOB),
                    PeriodSums.Naming.PLAIN);
            assertThat(new IdlestJobs(tables, period, 3, read).find())
                .containsExactlyInAnyOrder(1L, 2L, 3L);
            // They end on two days at most, and so lie in two roll-ups.
            return assertThat(read.groups).hasSizeLessThanOrEqualTo(6);
          });
    }
  }

  private static long bytesRead() throws IOException {
    return Long.parseLong(
        Files.readAllLines(Path.of("/proc/thread-self/io")).getFirst().replace("rchar: ", ""));
  }

  private static PeriodRow waste(Bench bench, Group.By by) {
    return new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks)
        .waste(AttemptFilter.all(Scope.ALL).during(T, T + 4 * HOUR), Division.of(by), 9)
        .total();
  }

  private static void run(
      Bench bench,
      Random random,
      String id,
      int gpu,
      long startMs,
      long endMs,
      List<Runnable> late) {
    int kind = random.nextInt(8);
    Attempt attempt =
        Bench.attempt(
            "c",
            id,
            "user" + random.nextInt(2),
            random.nextBoolean() ? "physics" : null,
            kind == 0 ? 2 : 1);
    long permille = random.nextInt(1_100) - 100L;
    Runnable samples =
        () -> bench.send("n", List.of(), Bench.load("n", gpu, startMs, endMs, permille));
    if (kind != 1) {
      bench.send("n", List.of(Bench.held(attempt, "n", gpu, startMs, kind == 2 ? null : endMs)));
    }
    if (kind != 3) {
      bench.survey(attempt, JobState.COMPLETED, startMs - STEP_MS, endMs + STEP_MS);
    }
    if (kind == 4) {
      late.add(samples);
    } else {
      samples.run();
    }
    if (kind < 3) {
      late.add(
          () -> bench.send("n", List.of(Bench.held(attempt, "n", gpu, startMs, endMs - STEP_MS))));
    }
    if (kind == 3) {
      late.add(() -> bench.survey(attempt, JobState.FAILED, startMs, endMs));
    }
  }

  private static void compare(Bench bench, Random random) {
    Reports reports =
        new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks);
    for (int round = 0; round < 25; round++) {
      long stepMs = round % 3 == 0 ? STEP_MS : HOUR;
      long sinceMs = T + 8 * HOUR + stepMs * random.nextLong(30 * HOUR / stepMs);
      long untilMs = sinceMs + stepMs * random.nextLong(1, 30 * HOUR / stepMs);
      Scope scope =
          round % 4 == 0
              ? Scope.ALL.ownedBy("user0", Set.of(new AccountId("c", "physics")))
              : Scope.ALL;
      List<Group.By> by =
          List.of(List.of(Group.By.USER, Group.By.MODEL, Group.By.ACCOUNT).get(random.nextInt(3)));
      String model = round % 5 == 0 ? "a100" : null;
      // No roll-up knows the states, so a filter that names them all has each attempt read.
      AttemptFilter oneByOne =
          new AttemptFilter(
              scope, null, null, null, sinceMs, untilMs, List.of(JobState.values()), null);
      assertThat(
              reports.waste(
                  AttemptFilter.all(scope).during(sinceMs, untilMs),
                  new Division(by, model, ZoneOffset.UTC, null),
                  99))
          .isEqualTo(reports.waste(oneByOne, new Division(by, model, ZoneOffset.UTC, null), 99));

      List<Group.By> byJob = List.of(Group.By.JOB, by.getFirst());
      Ranking all =
          reports.waste(oneByOne, new Division(byJob, model, ZoneOffset.UTC, null), 9_999);
      int limit = random.nextInt(1, 9);
      assertThat(all.rows()).hasSize(all.groupCount());
      for (AttemptFilter filter :
          List.of(oneByOne, AttemptFilter.all(scope).during(sinceMs, untilMs))) {
        assertThat(
                reports
                    .waste(filter, new Division(byJob, model, ZoneOffset.UTC, null), limit)
                    .rows())
            .isEqualTo(all.rows().stream().limit(limit).toList());
      }
    }
  }
}
