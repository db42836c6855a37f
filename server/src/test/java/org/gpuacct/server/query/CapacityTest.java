package org.gpuacct.server.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpuacct.server.Bench.HOUR;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;

import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
import org.gpuacct.reports.UsageReport;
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
}
