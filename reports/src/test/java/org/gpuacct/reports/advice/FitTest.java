package org.gpuacct.reports.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.FitReport;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.HostReport;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.junit.jupiter.api.Test;

/** Runs of an hour on two H100s, of which the second stays idle. */
class FitTest {
  private final Fit fit =
      new Fit(
          new Advisor(
              AdviceSettings.DEFAULT,
              new SchedulerSyntax(
                  "",
                  "",
                  "",
                  "",
                  "",
                  List.of(),
                  "gpus={n}[ cores={cores}][ mem={gib}][ time={time}]"),
              List.of(
                  new SchedulerSyntax.GpuType("the slice 1g.10gb", 10L << 30, "1g:{n}"),
                  new SchedulerSyntax.GpuType("Tesla T4", 15L << 30, ""),
                  new SchedulerSyntax.GpuType("Other", 48L << 30, ""),
                  new SchedulerSyntax.GpuType("NVIDIA H100 80GB HBM3", 80L << 30, ""),
                  new SchedulerSyntax.GpuType("NVIDIA H200", 141L << 30, ""))));

  private void add(String id, JobState state, long permille, long gib) {
    List<HeldGpu> gpus =
        Stream.of(permille, 0L)
            .map(
                level ->
                    new HeldGpu(
                        "n",
                        0,
                        "u",
                        "NVIDIA H100 80GB HBM3",
                        3_600_000,
                        Usage.of(
                            Sample.over(0, 3_600_000)
                                .set(Metric.UTILIZATION_PERMILLE, level)
                                .set(Metric.MEMORY_USED_BYTES, gib << 30)
                                .set(Metric.MEMORY_TOTAL_BYTES, 80L << 30)
                                .build())))
            .toList();
    fit.add(
        JobReport.of(JobHeading.standalone(id, "", "u", state, 0, 3_600_000), gpus, 0)
            .reviewed(
                List.of(new HostReport("n", 16, 3, 6L << 30, false, 3600)), List.of(), List.of()));
  }

  @Test
  void aSeventhOfTheCardTakesSevenTimesTheBusyTime() {
    add("1", JobState.COMPLETED, 300, 6);
    add("2", JobState.COMPLETED, 0, 0);
    add("3", JobState.FAILED, 300, 79);
    FitReport report = fit.report("x");

    assertThat(report.flags()).isEqualTo("gpus=1 cores=4 mem=8 time=1:15:00");
    assertThat(report.types())
        .extracting(FitReport.Type::fits, FitReport.Type::leastSeconds)
        .containsExactly(
            tuple(true, 7 * 1080.0),
            tuple(true, Math.rint(1080 * 67 / 8.1)),
            tuple(true, null),
            tuple(true, 1080.0),
            tuple(true, Math.rint(1080 * 3350 / 4800.0)));
    assertThat(report.types().getFirst().flags()).isEqualTo("1g:1");
    assertThat(String.join(" ", report.unknowns()))
        .contains("measured: 2.", "had: 3.", "count as full");
  }

  @Test
  void aRunThatReachedItsLimitLeavesTheTimeOpen() {
    add("1", JobState.COMPLETED, 900, 20);
    add("2", JobState.TIMEOUT, 900, 30);

    assertThat(fit.report("x").flags()).isEqualTo("gpus=1 cores=4 mem=8");
    assertThat(fit.report("x").types())
        .extracting(FitReport.Type::fits)
        .containsExactly(false, false, true, true, true);
  }

  @Test
  void aRunThatLackedHostMemoryIsNotToldToTakeALargerGpu() {
    add("1", JobState.OUT_OF_MEMORY, 900, 79);

    assertThat(fit.report("x").flags()).isEqualTo("gpus=1 cores=4");
    assertThat(fit.report("x").types().get(3).fits()).isTrue();
    assertThat(fit.report("x").unknowns()).anyMatch(note -> note.contains("host memory it needs"));
  }

  @Test
  void aRunThatFailedFullFitsNothingOfThatSizeAndMayFitWhatIsLarger() {
    add("1", JobState.FAILED, 10, 79);

    assertThat(fit.report("x").types())
        .extracting(FitReport.Type::fits)
        .containsExactly(false, false, false, null);
  }
}
