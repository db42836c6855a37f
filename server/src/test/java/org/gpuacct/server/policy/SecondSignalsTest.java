package org.gpuacct.server.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.gpuacct.model.Action;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Portion;
import org.gpuacct.model.Sample;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.reports.FaultReport;
import org.gpuacct.reports.PolicyReport;
import org.gpuacct.reports.Replay;
import org.gpuacct.server.Bench;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs on cards of three sizes, on some of which one signal lies. */
class SecondSignalsTest {
  private static final int MINUTES = 12;

  private record Model(String name, long freeWatts, long waitingWatts, long limitWatts) {}

  private static final List<Model> MODELS =
      List.of(
          new Model("T4", 10, 32, 70),
          new Model("L40S", 35, 100, 350),
          new Model("H100", 70, 145, 700));

  private enum Lie {
    NONE,
    UTILIZATION_READS_0,
    /** The driver gives both through one call. */
    UTILIZATION_AND_TRAFFIC_READ_0,
    POWER_READS_FREE,
    POWER_READS_FULL
  }

  /** It works for one minute in so many, or never. */
  private record Job(String id, Model model, int worksOneIn, Lie lie) {
    Gpu gpu() {
      return new Gpu("GPU-" + id, model.name(), Integer.parseInt(id), null);
    }

    boolean isPlainlyIdle() {
      return worksOneIn == 0 && lie != Lie.POWER_READS_FULL;
    }
  }

  @AutoClose private Bench bench;
  private PolicyFixture fixture;
  private final List<String> stopped = new ArrayList<>();

  @BeforeEach
  void open(@TempDir Path folder) {
    bench = new Bench(folder);
    fixture = new PolicyFixture(bench);
    fixture.cap = 1_000;
    fixture.rules = List.of(PolicyFixture.rule(6 * MINUTE, Action.CANCEL, 2 * MINUTE));
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2})
  void noLieOfOneSignalStopsAJobThatWorks(int seed) {
    Random random = new Random(seed);
    List<Job> jobs =
        IntStream.range(0, 60)
            .mapToObj(
                id ->
                    new Job(
                        "" + id,
                        MODELS.get(random.nextInt(3)),
                        random.nextInt(4),
                        Lie.values()[random.nextInt(5)]))
            .toList();
    // The others go by their model's.
    bench.send(
        "n",
        List.of(),
        jobs.stream()
            .limit(20)
            .map(
                job ->
                    series(
                        job,
                        sample(T - MINUTE, 0, 0, job.model().freeWatts(), job.model())
                            .set(Metric.MEMORY_USED_BYTES, 0L)))
            .toArray(Batch.Series[]::new));
    start(jobs);
    for (int minute = 0; minute < MINUTES; minute++) {
      int at = minute;
      pass(jobs.stream().map(job -> series(job, sampleOf(job, at))).toList());
    }

    List<String> idle = jobs.stream().filter(Job::isPlainlyIdle).map(Job::id).toList();
    assertThat(stopped).isNotEmpty().containsExactlyInAnyOrderElementsOf(idle);
    assertThat(fixture.mails.stream().map(mail -> mail.message().subject()))
        .contains("A reading on n is in doubt");
    assertThat(
            new Simulation(bench.database, fixture::settings, bench.clocks)
                .run(fixture.rules, AttemptFilter.all(Scope.ALL).during(T, T + HOUR), 0)
                .hits())
        .extracting(Replay.Hit::job)
        .containsExactlyInAnyOrderElementsOf(idle);
    assertThat(faults())
        .extracting(hit -> hit.jobs().getFirst())
        .containsExactlyInAnyOrderElementsOf(
            jobs.stream()
                .filter(
                    job ->

                        // A pause of one minute is too short for a doubt.
                        job.lie() == Lie.POWER_READS_FULL
                            ? job.worksOneIn() % 3 == 0
                            : job.worksOneIn() > 0 && job.lie().name().startsWith("UTILIZATION"))
                .map(Job::id)
                .toList());
  }

  @Test
  void eachVerdictAndEachDoubtNamesItsSignals() {
    Model model = MODELS.getLast();
    List<Job> jobs =
        IntStream.range(0, 4).mapToObj(id -> new Job("" + id, model, 0, Lie.NONE)).toList();
    start(jobs);
    for (int minute = 0; minute < 3; minute++) {
      long ms = T + minute * MINUTE;
      pass(
          List.of(
              series(jobs.get(0), sample(ms, 0, 0, 145, model)),
              series(
                  jobs.get(1),
                  sample(ms, 0, -1, 600, model).set(Metric.ENERGY_ESTIMATED, Metric.FROM_CARD)),
              series(jobs.get(2), sample(ms, 0, 0, 600, model)),
              series(jobs.get(3), sample(ms, 0, 400, 70, model))));
    }

    assertThat(fixture.status(Scope.ALL).atRisk())
        .extracting(PolicyReport.Risk::job, PolicyReport.Risk::confirmedBy)
        .containsExactlyInAnyOrder(
            tuple("0", List.of("power", "memory traffic")), tuple("1", List.of()));
    assertThat(faults())
        .extracting(hit -> hit.fault().text().replaceAll(".*, but |;.*", ""))
        .containsExactlyInAnyOrder(
            "it draws 600 W, and an idle one at most 220 W", "its memory traffic is 40.0%");
  }

  private List<FaultReport.Hit> faults() {
    return bench.database.read(tables -> tables.faults().since(0, Long.MAX_VALUE, null, 1_000));
  }

  private void start(List<Job> jobs) {
    for (Job job : jobs) {
      Attempt attempt = Bench.attempt("c", job.id(), "alice", "physics", 1);
      bench.send(
          "n",
          List.of(
              new Allocation(attempt, "n", job.id(), job.gpu(), T, T, null, false, Portion.WHOLE)));
      bench.survey(
          new JobFacts(attempt, "name", JobState.RUNNING, T, null)
              .with(JobTraits.of(null, false, 1, true)));
    }
  }

  private void pass(List<Batch.Series> series) {
    bench.clocks.advance(MINUTE);
    bench.send("n", List.of(), series.toArray(Batch.Series[]::new));
    bench.survey();
    fixture.work(
        order -> {
          stopped.add(order.key().rawId());
          return StopOrder.Outcome.DONE;
        });
  }

  private static Sample.Builder sampleOf(Job job, int minute) {
    Model model = job.model();
    boolean works = job.worksOneIn() > 0 && minute % job.worksOneIn() == 0;
    long watts =
        switch (job.lie()) {
          case POWER_READS_FREE -> model.freeWatts();
          case POWER_READS_FULL -> model.limitWatts();
          default -> works ? model.limitWatts() * 3 / 4 : model.waitingWatts();
        };
    return sample(
        T + minute * MINUTE,
        works && !job.lie().name().startsWith("UTILIZATION") ? 900 : 0,
        works && job.lie() != Lie.UTILIZATION_AND_TRAFFIC_READ_0 ? 400 : 0,
        watts,
        model);
  }

  private static Sample.Builder sample(
      long startMs, long permille, long trafficPermille, long watts, Model model) {
    return Sample.over(startMs, startMs + MINUTE)
        .set(Metric.UTILIZATION_PERMILLE, permille)
        .set(Metric.BANDWIDTH_PERMILLE, trafficPermille)
        .set(Metric.MEMORY_USED_BYTES, 8L << 30)
        .set(Metric.ENERGY_MILLIJOULES, watts * MINUTE)
        .set(Metric.POWER_LIMIT_MILLIWATTS, 1000 * model.limitWatts());
  }

  private static Batch.Series series(Job job, Sample.Builder sample) {
    return new Batch.Series(job.gpu(), List.of(sample.build()));
  }
}
