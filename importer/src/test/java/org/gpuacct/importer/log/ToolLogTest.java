package org.gpuacct.importer.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.model.Metric;
import org.gpuacct.reports.GpuReport;
import org.gpuacct.reports.JobReport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The headers are as the tools' own sources and outputs have them. */
class ToolLogTest extends LogReading {
  /** Three rounds of a GPU at 80 % and one at 20 %. S is the second, G the GPU and U its tens. */
  private static String log(String top, String eachRound, String row) {
    StringBuilder log = new StringBuilder(top);
    for (int second = 0; second < 3; second++) {
      log.append(eachRound.replace("<S>", "" + second));
      for (int gpu = 0; gpu < 2; gpu++) {
        log.append(
            row.replace("<S>", "" + second)
                .replace("<G>", "" + gpu)
                .replace("<U>", "" + (8 - 6 * gpu)));
      }
    }
    return log.toString();
  }

  static Stream<String> timed() {
    String rocm =
        "device,Temperature (Sensor junction) (C),Temperature (Sensor memory) (C),Current Socket Graphics Package Power (W),GPU use (%),GPU Memory Allocated (VRAM%),VRAM Total Used Memory (B)\n";
    String rocmRow = "card<G>,50.0,70.0,300.0,<U>0,75,8589934592\n";
    return Stream.of(
        log(
            "",
            """
            #Date       Time        gpu    pwr  gtemp  mtemp     sm    mem     fb   bar1
            #YYYYMMDD   HH:MM:SS    Idx      W      C      C      %      %     MB     MB
            """,
            " 20260921   10:00:0<S>      <G>    300     50      -     <U>0     30   8192      4\n"),
        log(
            "#Time, gpu, pwr, gtemp, sm, fb\n#HH:MM:SS, Idx, W, C, %, MB\n",
            "", "10:00:0<S>, <G>, 300, 50, <U>0, 8192\n"),
        log(
            "2026-09-21 10:00:00 #Entity   GRACT  FBUSD  POWER  TMPTR\n2026-09-21 10:00:00 ID   W  C\n",
            "",
            "2026-09-21 10:00:0<S> GPU <G>     0.<U>00  8192   300.000  50\n"),
        log(
            "",
            """
            epoch 3, loss 0.5
            Mon Sep 21 10:00:0<S> 2026
            +-----------------------------------------------------------------------------------------+
            | NVIDIA-SMI 550.54.15              Driver Version: 550.54.15      CUDA Version: 12.4     |
            | GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |
            | Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |
            |=========================================+========================+======================|
            """,
            """
            |   <G>  NVIDIA A100-SXM4-80GB          On  |   00000000:0<G>:00.0 Off |                    0 |
            | N/A   50C    P0            300W /  400W |    8192MiB /  81920MiB |     <U>0%      Default |
            |                                         |                        |             Disabled |
            |    0   N/A  N/A      4242      C   python                                       8000MiB |
            """),
        log(
            "'CTRL' + 'C' to stop watching output:\n",
            "timestamp,gpu,gfx_activity,vcn_activity,socket_power,edge,hotspot,mem,used_vram\n",
            "179000000<S>,<G>,<U>0,\"[0, 0]\",300,N/A,50,70,8192\n\n"),
        log(
            "timestamp,gpu,xcp,power_usage,hotspot_temperature,gfx,mem,vram_used\n",
            "",
            "179000000<S>,<G>,0,300,50,<U>0,30,8192\n"),
        log("", "Mon Sep 21 10:00:0<S> UTC 2026\n" + rocm, rocmRow),
        log("", "179000000<S>," + rocm, "179000000<S>," + rocmRow),
        log(
            "Timestamp, DeviceId, GPU Utilization (%), GPU Power (W), GPU Core Temperature (Celsius Degree), GPU Memory Used (MiB)\n",
            "", "10:00:0<S>.000,    <G>, <U>0.00, 300.00, 50.00, 8192.00\n"));
  }

  @ParameterizedTest
  @MethodSource("timed")
  void eachToolsLogGivesTheSameFigures(String log) throws IOException {
    for (String saved : List.of(log, log.replace("\n", "\r\n"))) {
      assertThat(read(saved).gpus())
          .extracting(
              GpuReport::index,
              GpuReport::utilizationPct,
              gpu -> gpu.get(Metric.ENERGY_MILLIJOULES.figure()),
              GpuReport::memoryPeakBytes,
              GpuReport::temperaturePeakCelsius)
          .containsExactly(
              tuple(0, 80.0, 600.0, 8L << 30, 50L), tuple(1, 20.0, 600.0, 8L << 30, 50L));
    }
    assertThat(warnings).isEmpty();
  }

  @Test
  void aToolThatWritesNoTimesNeedsItsInterval() throws IOException {
    List<String> logs =
        List.of(
            log(
                "",
                "#Entity   GPUTL  SMACT  DVNAM\nID\n",
                "GPU <G>     <U>0     0.400  NVIDIA A100\n"),
            log("# gpu    pwr     sm\n# Idx      W      %\n", "", "    <G>    300     <U>0\n"),
            log("", "device,GPU use (%)\n", "card<G>,<U>0\n"));
    logs.forEach(log -> assertThatThrownBy(() -> read(log)).hasMessageContaining("--interval"));

    intervalMs = 2_000L;
    for (String log : logs) {
      assertThat(read(log).gpus())
          .extracting(GpuReport::utilizationPct, GpuReport::gpuSeconds)
          .containsExactly(tuple(80.0, 6.0), tuple(20.0, 6.0));
    }
    assertThat(read(logs.getFirst()).smActivityPct()).isEqualTo(40);
    assertThat(warnings).isEmpty();
  }

  @Test
  void intelsMemoryFillIsNoBandwidthAndItsTilesShareTheirCard() throws IOException {
    JobReport job =
        read(
            log(
                "Timestamp, DeviceId, TileId, GPU Utilization (%), GPU Memory Utilization (%), GPU Memory Bandwidth Utilization (%)\n",
                "", "10:00:0<S>.000, 0, <G>, <U>0, 75, 5\n"));

    assertThat(job.gpus())
        .extracting(gpu -> gpu.get(Metric.BANDWIDTH_PERMILLE.figure()))
        .containsExactly(5.0, 5.0);
    assertThat(job)
        .extracting(JobReport::gpuSeconds, JobReport::utilizationPct)
        .containsExactly(2.0, 50.0);
  }

  @Test
  void theMemoryOfProcessesAddsUpAndTheirTotalsCountOnceByTheirTime() throws IOException {
    assertThat(
            read(
                log(
                    "timestamp, gpu_uuid, pid, used_gpu_memory [MiB]\n",
                    "",
                    "2026/09/21 10:00:0<S>.00<G>, GPU-a, 7<G>, <U>0 MiB\n")))
        .extracting(
            JobReport::gpuCount,
            JobReport::gpuSeconds,
            JobReport::memoryPeakBytes,
            JobReport::utilizationPct)
        .containsExactly(1, 2.0, 100L << 20, null);

    String totals =
        """
        pid, gpu_utilization [%], mem_utilization [%], max_memory_usage [MiB], time [ms]
        7, 90 %, 40 %, 30000 MiB, 10800000 ms
        8, 10 %, 4 %, 1000 MiB, 3600000 ms
        """;
    assertThat(read(totals + totals))
        .extracting(
            JobReport::gpuCount,
            JobReport::gpuSeconds,
            JobReport::utilizationPct,
            JobReport::measuredPct)
        .containsExactly(1, 14_400.0, 70.0, 100.0);
    assertThat(warnings.getLast()).contains("one after the other");
    assertThatThrownBy(() -> read("# gpu   pid   type   sm   mem   command\n  0  7  C  9  1  a\n"))
        .hasMessageContaining("pmon");
  }

  @Test
  void aListThatWasTornCostsOnlyItsLine() throws IOException {
    String header = "timestamp,gpu,gfx_activity,vcn_activity,socket_power\n";
    String rows = "%d,0,80,\"[0, 0]\",600\n".repeat(3);

    JobReport job =
        read(
            header
                + rows.formatted(1790000000, 1790000001, 1790000002)
                + "1790000003,0,0,\"[0, \n"
                + header
                + rows.formatted(1790000004, 1790000005, 1790000006));

    assertThat(job.utilizationPct()).isEqualTo(80);
    assertThat(warnings).anyMatch(warning -> warning.contains("line 5"));
  }
}
