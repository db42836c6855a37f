package org.gpuacct.cli.plot;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.gpuacct.host.Terminal;
import org.gpuacct.model.JobState;
import org.gpuacct.model.Metric;
import org.gpuacct.model.Sample;
import org.gpuacct.model.Usage;
import org.gpuacct.reports.HeldGpu;
import org.gpuacct.reports.JobHeading;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.samples.SampledJob;
import org.junit.jupiter.api.Test;

class PlotsTest {
  private static final CurveStyle PLAIN = new CurveStyle(false, false);

  private static SampledJob job(
      int gpuCount, long lengthMs, BiFunction<Integer, Long, Sample.Builder> sampleAt) {
    List<List<Sample>> samples =
        IntStream.range(0, gpuCount)
            .mapToObj(
                gpu ->
                    LongStream.iterate(0, ms -> ms < lengthMs, ms -> ms + 10_000)
                        .mapToObj(ms -> sampleAt.apply(gpu, ms).build())
                        .toList())
            .toList();
    List<HeldGpu> gpus =
        IntStream.range(0, gpuCount)
            .mapToObj(
                gpu -> new HeldGpu("n", gpu, null, null, lengthMs, Usage.of(samples.get(gpu))))
            .toList();
    return new SampledJob(
        JobReport.of(
            JobHeading.standalone("1", "name", null, JobState.ENDED, 0, lengthMs), gpus, 0),
        samples::get);
  }

  private static Sample.Builder sample(long ms, Long permille, long memoryPct) {
    return Sample.over(ms, ms + 10_000)
        .set(Metric.UTILIZATION_PERMILLE, permille)
        .set(Metric.MEMORY_USED_BYTES, memoryPct)
        .set(Metric.MEMORY_TOTAL_BYTES, 100L);
  }

  @Test
  void aStepRisesOverTwoMinutesAndUnknownTimeIsAGap() {
    SampledJob job =
        job(
            2,
            300_000,
            (gpu, ms) ->
                gpu == 0
                    ? sample(ms, ms < 120_000 ? 0L : 1000L, 75)
                    : sample(ms, ms < 60_000 ? 500L : null, 25));

    assertThat(Plots.draw(job, PLAIN, new Terminal.Size(37, 20)))
        .isEqualTo(
            """

        Utilization, 2-minute rolling mean
        100% +                      00000000
         75% +                   000
         50% +111111          000
         25% +             000
          0% +0000000000000
             ++-----------+-----------+-----
              0          2m          4m

        Memory used
        100% +
         75% +000000000000000000000000000000
         50% +
         25% +111111111111111111111111111111
          0% +
             ++-----------+-----------+-----
              0          2m          4m
              00 GPU 0   11 GPU 1
        """);
  }

  @Test
  void aLongJobOnManyGpusFitsAndKeepsItsPeak() {
    SampledJob job =
        job(
            96,
            31 * 3_600_000,
            (gpu, ms) -> sample(ms, 500L, gpu == 70 && ms == 50_000_000 ? 100 : 10));

    String charts = Plots.draw(job, PLAIN, new Terminal.Size(80, 24));

    assertThat(charts).contains("mean of 96 GPUs").containsPattern("Memory used\n100% \\+ +\\^\n");
    assertThat(charts.lines()).hasSizeLessThan(24).allMatch(line -> line.length() < 80);
  }
}
