package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Portion;
import org.gpuacct.schedulers.Scheduler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On what a real Slurm 22.05 printed. */
class DevicesTest {
  private static String recording(String name) throws IOException {
    try (InputStream in = DevicesTest.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Test
  void positionsAreNotMinorNumbers() throws IOException {
    GpuList gpus = GpuList.parse(recording("slurmd-G.txt"));

    assertThat(gpus.at(Grant.whole("0")).names()).containsExactly("/dev/nvidia6");
    assertThat(gpus.names()).hasSize(4);
    assertThat(gpus.hasSeveralTypes()).isTrue();
    assertThat(gpus.at(Grant.whole("9")).names()).isEmpty();
  }

  /** The second form is that of Slurm's source from 23.11 on. */
  @ParameterizedTest
  @ValueSource(strings = {"shard:1(IDX:1)", "shard:a100:1(0/2,1/2,0/2,0/2)"})
  void aShardIsItsShareOfTheGpu(String detail) throws IOException {
    GpuList gpus = GpuList.parse(recording("slurmd-G.txt"));
    assertThat(GresDetail.grants(detail).stream().map(gpus::at))
        .containsExactly(
            new Scheduler.Device("1", List.of("/dev/nvidia7"), new Portion(0.5, 0, 1)));
  }

  @Test
  void aSliceIsNeverTakenForItsWholeCard() {
    String line = "Gres Name=gpu Type=1g.5gb Count=1 Index=0 ID=7696487 File=";
    String files = "/dev/nvidia0,/dev/nvidia-caps/nvidia-cap12,/dev/nvidia-caps/nvidia-cap13";
    assertThat(GpuList.parse(line + files).at(Grant.whole("0")).names()).containsExactly(files);
    GpuList takenApart =
        GpuList.parse(
            line + (files + "," + files.replace("cap1", "cap2")).replace(",", "\n" + line));
    assertThat(takenApart.at(Grant.whole("3")).names()).isEmpty();
  }

  @Test
  void aTypeThatHoldsNumbersIsNoCount() {
    assertThat(GresDetail.grants("gpu:a100_3g.20gb:0(IDX:),gpu:1g.5gb:2(IDX:3-4),mps:25(IDX:0)"))
        .containsExactly(Grant.whole("3"), Grant.whole("4"), new Grant("0", "mps", 25));
  }

  @Test
  void aContainerIsKnownByItsJobsCgroup() {
    String job = "/system.slice/slurmstepd.scope/job_7";
    assertThat(Steps.jobsCgroup("0::" + job + "/step_0/user/task_0/libpod-1\n"))
        .contains(job)
        .isEqualTo(Steps.jobsCgroup("0::" + job + "/step_0/slurm\n"));
    assertThat(Steps.jobsCgroup("0::/user.slice/user-1.slice/job_7\n"))
        .isNotEqualTo(Optional.of(job));
  }

  @Test
  void findsTheGpusOfEveryType() throws IOException {
    assertThat(
            GresDetail.fromText(recording("scontrol-job-mixed-types.txt"), "node1").orElseThrow())
        .hasSize(3);
  }

  @Test
  void textAndJsonAgreeOnEachNode() throws IOException {
    for (String node : List.of("node1", "node2")) {
      assertThat(GresDetail.fromText(recording("scontrol-job-two-nodes.txt"), node).orElseThrow())
          .hasSize(2)
          .isEqualTo(GresDetail.fromJson(recording("squeue.json"), "3", node));
    }
  }

  @Test
  void textThatAJobsNameCouldHaveForgedIsNotUsed() throws IOException {
    String forged =
        recording("scontrol-job-two-nodes.txt")
            .replace(
                "JobName=", "JobName=x\n Socks/Node=*\n Nodes=node1 CPU_IDs=0 GRES=gpu:1(IDX:7)\n");

    assertThat(GresDetail.fromText(forged, "node1")).isEmpty();
  }

  @Test
  void expandsRanges() {
    assertThat(Ranges.names("r[1-2]n[09-10],gpu7"))
        .containsExactly("r1n09", "r1n10", "r2n09", "r2n10", "gpu7");
    assertThatThrownBy(() -> Ranges.numbers("0-999999999")).isInstanceOf(Failure.class);
  }
}
