package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One job works for half an hour, spins for 9 minutes, works, and hangs from 45 minutes to 3 hours.
 */
class StalledTimeTest {
  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2, 3})
  void aHungJobLeadsTheRankingsInWhateverOrderItsSamplesCome(int seed, @TempDir Path folder) {
    try (Bench bench = new Bench(folder)) {
      Attempt hung = Bench.attempt("c", "hung", "alice", "physics", 1);
      Attempt idle = Bench.attempt("c", "idle", "bob", "physics", 1);
      List<Runnable> messages = new ArrayList<>();
      messages.add(() -> bench.send("n", List.of(Bench.held(hung, "n", 0, T, T + 3 * HOUR))));
      messages.add(
          () ->
              bench.send(
                  "n",
                  List.of(Bench.held(idle, "n", 1, T, T + HOUR)),
                  Bench.load("n", 1, T, T + HOUR, 0)));
      IntStream.range(0, 180)
          .forEach(minute -> messages.add(() -> bench.send("n", List.of(), sample(minute))));
      Collections.shuffle(messages, new Random(seed));
      bench.moveTo(T + 5 * HOUR);
      messages.forEach(Runnable::run);
      Reports reports =
          new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks);
      AttemptFilter all = AttemptFilter.all(Scope.ALL).during(T, T + 4 * HOUR);

      assertThat(reports.waste(all, Division.of(Group.By.JOB), 1).rows())
          .extracting(
              PeriodRow::job,
              PeriodRow::utilizationPct,
              PeriodRow::idleGpuSeconds,
              PeriodRow::stalledGpuSeconds)
          .containsExactly(tuple("hung", 100.0, 0.0, 135 * 60.0));
      assertThat(reports.waste(all, Division.of(Group.By.USER), 9).rows())
          .extracting(PeriodRow::user, PeriodRow::stalledGpuSeconds)
          .containsExactly(tuple("alice", 135 * 60.0), tuple("bob", 0.0));
      for (long minutes : new long[] {50, 60}) {
        assertThat(
                reports
                    .waste(all.during(T, T + minutes * MINUTE), Division.of(Group.By.USER), 9)
                    .total()
                    .stalledGpuSeconds())
            .isEqualTo((minutes - 45) * 60.0);
      }
      assertThat(
              new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
                  .list(
                      all,
                      new Listing(null, null, null, null, null, Listing.Sort.IDLE, false, null, 9)))
          .extracting(JobReport::job, JobReport::stalledGpuSeconds)
          .containsExactly(tuple("hung", 135 * 60.0), tuple("idle", 0.0));
    }
  }

  private static Batch.Series sample(int minute) {
    boolean spins = minute >= 45 || (minute >= 30 && minute < 39);
    return new Batch.Series(
        Bench.gpu("n", 0),
        List.of(
            Sample.over(T + minute * MINUTE, T + (minute + 1) * MINUTE)
                .set(Metric.UTILIZATION_PERMILLE, 1000L)
                .set(Metric.BANDWIDTH_PERMILLE, spins ? 0L : 500L)
                .set(Metric.ENERGY_MILLIJOULES, (spins ? 90 : 280) * MINUTE)
                .set(Metric.POWER_LIMIT_MILLIWATTS, 300_000L)
                .build()));
  }
}
