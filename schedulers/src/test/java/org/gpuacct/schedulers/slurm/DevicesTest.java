package org.gpuacct.schedulers.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import org.gpuacct.model.Failure;
import org.junit.jupiter.api.Test;

/** On what a real Slurm 22.05 printed. */
class DevicesTest {
  private static String recording(String name) throws IOException {
    try (InputStream in = DevicesTest.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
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
