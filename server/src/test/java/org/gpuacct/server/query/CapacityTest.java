package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.CalendarPeriod;
import org.gpuacct.model.CapacitySpell;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.PastJob;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.protocol.format.Batch;
import org.gpuacct.protocol.format.ImportBatch;
import org.gpuacct.protocol.format.NodeList;
import org.gpuacct.protocol.format.PastCapacity;
import org.gpuacct.protocol.format.Shipment;
import org.gpuacct.reports.BudgetStatus;
import org.gpuacct.reports.Group;
import org.gpuacct.reports.UsageReport;
import org.gpuacct.reports.WaitsReport;
import org.gpuacct.server.Bench;
import org.gpuacct.server.access.Sender;
import org.gpuacct.server.imports.Imports;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CapacityTest {
  @AutoClose private Bench bench;

  @BeforeEach
  void open(@TempDir Path folder) {
    bench = new Bench(folder);
  }

  private void list(int fromHour, int toHour, SchedulerNode... nodes) {
    for (int hour = fromHour; hour < toHour; hour++) {
      bench.moveTo(T + hour * HOUR);
      bench.ingest.accept(Sender.LOCAL, new NodeList("c", List.of(nodes)));
    }
  }

  /** Installed and available. */
  private List<Double> hours(int fromHour, int toHour) {
    UsageReport.Row total =
        new CentreReports(
                bench.database, () -> CentreSettings.NONE, List::of, ZoneOffset.UTC, bench.clocks)
            .usage(
                AttemptFilter.all(Scope.ALL).during(T + fromHour * HOUR, T + toHour * HOUR),
                Division.of())
            .total();
    return Stream.of(total.installedGpuSeconds(), total.availableGpuSeconds())
        .map(seconds -> seconds == null ? null : seconds / 3600)
        .toList();
  }

  @Test
  void aNodeThatDropsOutOfTheListWasDownAndOneThatSleepsWasNot() {
    SchedulerNode up = new SchedulerNode("a", "idle", true, 4);
    SchedulerNode asleep = new SchedulerNode("b", "idle~", false, 1, "", true, List.of());
    list(0, 2, up, asleep);
    list(2, 5, asleep);
    list(5, 7, up, asleep);

    assertThat(hours(0, 6)).containsExactly(30.0, 18.0);
  }

  @Test
  void whileTheStewardIsSilentWhatWasAvailableIsUnknown() {
    SchedulerNode up = new SchedulerNode("a", "idle", true, 4);
    list(0, 2, up);
    bench.moveTo(T + 9 * HOUR);
    assertThat(hours(0, 9)).containsExactly(null, null);

    list(9, 11, up);
    assertThat(hours(0, 10)).containsExactly(40.0, null);
    assertThat(hours(9, 10)).containsExactly(4.0, 4.0);
  }

  @Test
  void slicesCountAsTheirCard() {
    Batch.Series[] slices =
        IntStream.range(0, 7)
            .mapToObj(
                slice ->
                    new Batch.Series(
                        new Gpu(
                            "MIG-" + slice,
                            "A100 MIG 1g.10gb",
                            0,
                            null,
                            "nvidia",
                            new Gpu.Slice(slice, 1.0 / 7),
                            null),
                        List.of(Sample.over(T - MINUTE, T).build())))
            .toArray(Batch.Series[]::new);
    bench.send("a", List.of(), slices);
    bench.ingest.accept(Sender.LOCAL, new Shipment("a", "c", 10_000, T, List.of()));
    list(0, 2, new SchedulerNode("a", "idle", true, 7));

    assertThat(hours(0, 1)).containsExactly(1.0, 1.0);
  }

  @Test
  void importedEventsCountUntilTheStewardBeginsAndAnImportedJobKeepsItsDrainedGpu() {
    list(10, 13, new SchedulerNode("a", "idle", true, 4));
    Imports imports = new Imports(bench.database, bench.clocks);
    JobFacts job =
        new JobFacts(
            Bench.attempt("c", "1", "alice", null, 1),
            "x",
            JobState.COMPLETED,
            T + HOUR,
            T + 3 * HOUR);
    imports.accept(
        ImportBatch.ofJobs(
            false,
            List.of(
                new PastJob(
                    job,
                    List.of(new PastJob.Place("a", 1, List.of())),
                    Sample.over(T + HOUR, T + 3 * HOUR).build()))));
    for (int endHour : List.of(4, 5)) {
      imports.accept(
          new PastCapacity(
              "c",
              List.of(
                  new CapacitySpell(
                      CapacitySpell.Kind.PAST_INSTALLED,
                      null,
                      null,
                      List.of(),
                      8,
                      T,
                      T + 12 * HOUR),
                  new CapacitySpell(
                      CapacitySpell.Kind.PAST_DOWN,
                      "a",
                      null,
                      List.of(),
                      4,
                      T + 2 * HOUR,
                      T + endHour * HOUR),
                  CapacitySpell.of(CapacitySpell.Kind.PAST_COMPLETE, T + HOUR, T + 12 * HOUR))));
    }

    assertThat(hours(1, 12)).containsExactly(80.0, 69.0);
    assertThat(hours(0, 12)).containsExactly(88.0, null);
    imports.forget("c", null);
    assertThat(hours(1, 12)).containsExactly(null, null);
  }

  @Test
  void historyWithStatedGpusIsNeverEmptierThanItWas() {
    bench.moveTo(T + 99 * HOUR);
    Attempt filler =
        new Attempt(new AttemptKey("c", "1", null, T), "1", null, "alice", "physics", "low", 4, 1);
    List<PastJob> jobs =
        Stream.of(
                new JobFacts(filler, "x", JobState.COMPLETED, T, T + 10 * HOUR),
                new JobFacts(
                        Bench.attempt("c", "2", "bob", null, 1),
                        "x",
                        JobState.COMPLETED,
                        T + 12 * HOUR,
                        T + 13 * HOUR)
                    .eligible(T + HOUR))
            .map(
                job ->
                    new PastJob(
                        job,
                        List.of(),
                        Sample.over(job.startMs(), job.endMs()).build(),
                        List.of(new PastJob.Gpus("h100", job.attempt().gpuCount(), 1)),
                        null))
            .toList();
    Imports imports = new Imports(bench.database, bench.clocks);
    imports.accept(ImportBatch.ofJobs(false, jobs));
    imports.accept(
        new PastCapacity(
            "c", List.of(CapacitySpell.of(CapacitySpell.Kind.PAST_COMPLETE, T, T + 99 * HOUR))));
    CentreSettings settings =
        new CentreSettings(
            Map.of(
                "c",
                List.of(
                    new CapacitySpell(
                        CapacitySpell.Kind.PAST_INSTALLED,
                        null,
                        "NVIDIA H100 NVL",
                        List.of(),
                        4,
                        0,
                        CapacitySpell.OPEN))),
            null,
            List.of(),
            List.of(
                new CentreSettings.Budget(
                    "physics",
                    null,
                    BigDecimal.TEN,
                    false,
                    null,
                    LocalDate.of(2027, 1, 1),
                    LocalDate.of(2027, 1, 17)),
                new CentreSettings.Budget(
                    "phsyics",
                    null,
                    BigDecimal.TEN,
                    false,
                    CalendarPeriod.Length.YEAR,
                    null,
                    null)));
    CentreReports centre =
        new CentreReports(bench.database, () -> settings, List::of, ZoneOffset.UTC, bench.clocks);
    AttemptFilter all = AttemptFilter.all(Scope.ALL).during(T, T + 99 * HOUR);

    assertThat(
            centre
                .waits(
                    new AttemptFilter(
                        Scope.ALL, null, null, "gpu", T + HOUR, T + 11 * HOUR, List.of(), null),
                    Division.of(Group.By.PARTITION))
                .rows())
        .extracting(WaitsReport.Row::freeWhileWaitingGpuSeconds)
        .containsExactly(4 * 3600.0);
    assertThat(centre.usage(all, Division.of(Group.By.MODEL)).rows())
        .extracting(row -> row.model() + " " + row.heldGpuSeconds() / 3600)
        .containsExactly("NVIDIA H100 NVL 41.0");
    assertThat(centre.bill(all, Division.of()).budgets())
        .extracting(BudgetStatus::left)
        .containsExactly(new BigDecimal("-30.0"));
    assertThat(centre.bill(all, Division.of()).notes()).anyMatch(note -> note.contains("phsyics"));
    assertThat(centre.bill(all.during(T - HOUR, T), Division.of()).total().amount()).isNull();
    assertThat(centre.waits(all.during(T - HOUR, T), Division.of()).total().waitingGpuSeconds())
        .isNull();
  }
}
