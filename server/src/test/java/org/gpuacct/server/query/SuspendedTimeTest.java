package org.gpuacct.server.query;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Amendments;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Suspension;
import org.gpuacct.model.TimeRange;
import org.gpuacct.reports.EnergyRates;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PeriodRow;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job of four hours works, is suspended for the second and third, and then idles. */
class SuspendedTimeTest {
  private static final Attempt JOB = Bench.attempt("c", "1", "alice", "physics", 1);
  private static final TimeRange SUSPENDED = new TimeRange(T + HOUR, T + 3 * HOUR);

  @TempDir Path folder;

  private static Allocation amended(Long endMs, Amendments amendments) {
    Allocation plain = Bench.held(JOB, "n", 0, T, endMs);
    return new Allocation(
        JOB, "n", plain.slot(), plain.gpu(), T, T, endMs, endMs != null, Portion.WHOLE, amendments);
  }

  /** Its held, busy, idle and suspended hours. */
  private static void assertHours(Bench bench, double... hours) {
    Reports reports =
        new Reports(bench.database, () -> EnergyRates.NONE, bench.reviewer, bench.clocks);
    JobReport job =
        new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
            .find(Scope.ALL, "1", null)
            .getFirst();
    assertThat(
            DoubleStream.of(
                    job.gpuSeconds(),
                    job.busyGpuSeconds(),
                    job.idleGpuSeconds(),
                    job.suspendedGpuSeconds())
                .map(seconds -> seconds / 3600)
                .toArray())
        .containsExactly(hours);
    for (long edgeMs = T + 50 * MINUTE; edgeMs < T + 6 * HOUR; edgeMs += 70 * MINUTE) {
      double[] sums = new double[4];
      for (TimeRange side :
          List.of(new TimeRange(T, edgeMs), new TimeRange(edgeMs, T + 6 * HOUR))) {
        PeriodRow part =
            reports
                .waste(
                    AttemptFilter.all(Scope.ALL).during(side.startMs(), side.endMs()),
                    Division.of(Group.By.USER),
                    9)
                .total();
        sums[0] += part.gpuSeconds() / 3600;
        sums[1] += requireNonNullElse(part.busyGpuSeconds(), 0.0) / 3600;
        sums[2] += requireNonNullElse(part.idleGpuSeconds(), 0.0) / 3600;
        sums[3] += part.suspendedGpuSeconds() / 3600;
      }
      assertThat(sums).containsExactly(hours, within(1e-5));
    }
  }

  @Test
  void whereItKeepsItsGpuThatIsHeldAndNotIdle() {
    try (Bench bench = new Bench(folder)) {
      bench.moveTo(T + 6 * HOUR);
      bench.send(
          "n",
          List.of(amended(T + 4 * HOUR, Amendments.NONE)),
          Bench.load("n", 0, T, T + HOUR, 1000),
          Bench.load("n", 0, T + HOUR, T + 4 * HOUR, 0));
      bench.survey(
          new JobFacts(JOB, "name", JobState.COMPLETED, T, T + 4 * HOUR)
              .suspended(Suspension.of(SUSPENDED.lengthMs())));

      assertHours(bench, 4, 1, 1, 2);
    }
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2, 3, 4})
  void whereAnotherJobHasItMeanwhileThatIsNeitherInAnyOrder(int seed) {
    try (Bench bench = new Bench(folder)) {
      Amendments left = Amendments.NONE.leftAt(SUSPENDED.startMs());
      Amendments back = left.returnedAt(SUSPENDED.endMs());
      List<Runnable> messages = new ArrayList<>();
      Stream.of(
              amended(null, Amendments.NONE),
              amended(null, left),
              amended(null, back),
              amended(T + 4 * HOUR, back))
          .forEach(told -> messages.add(() -> bench.send("n", List.of(told))));
      IntStream.range(0, 4)
          .forEach(
              hour ->
                  messages.add(
                      () ->
                          bench.send(
                              "n",
                              List.of(),
                              Bench.load(
                                  "n",
                                  0,
                                  T + hour * HOUR,
                                  T + (hour + 1) * HOUR,
                                  hour < 3 ? 1000 : 0))));
      Collections.shuffle(messages, new Random(seed));
      bench.moveTo(T + 6 * HOUR);
      messages.forEach(Runnable::run);

      assertHours(bench, 2, 1, 1, 2);
    }
  }
}
