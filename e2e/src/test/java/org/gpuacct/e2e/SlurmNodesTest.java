package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Four nodes with two GPU types and the site's own hooks. Node3 lacks gpuacct. */
@Tag("scheduler")
class SlurmNodesTest {
  @TempDir static Path folder;
  @AutoClose private static SlurmCluster slurm;

  @BeforeEach
  void startOnce() throws IOException {
    if (slurm == null) {
      slurm =
          new SlurmCluster(
              folder,
              4,
              "1s",
              """
          sed -i 's/Gres=gpu:8/Gres=gpu:a100:4,gpu:t4:4/' /etc/slurm/slurm.conf
          printf 'Name=gpu Type=a100 File=/dev/nvidia[4-7]\\nName=gpu Type=t4 File=/dev/nvidia[0-3]\\n' >/etc/slurm/gres.conf
          mkdir /etc/site
          printf '#!/bin/sh\\necho $SLURM_SCRIPT_CONTEXT $SLURM_JOB_ID $SLURMD_NODENAME >>/run/cluster/site.log\\n' | install /dev/stdin /etc/site/prolog.sh
          printf 'Prolog=/etc/site/prolog.sh\\nPrologFlags=Serial' >>/etc/slurm/slurm.conf
          """,
              """
          if [[ $1 == node3 ]]; then
            mount -t tmpfs none /etc/gpuacct
            install -D /etc/site/prolog.sh /run/cluster/site/prolog.sh
            mount --bind /run/cluster/site /etc/site
          fi
          """);
      slurm.start("node1", "server");
      slurm.start("node1", "agent --steward");
      slurm.start("node2", "agent");
      slurm.start("node4", "agent");
    }
  }

  @Test
  void aJobOverTwoNodesAndTwoTypesHasEveryGpu() {
    String id =
        slurm.submit(
            "alice",
            "-w node1,node2 -N2 --gres=gpu:6",
            "srun bash -c 'burn 4 1000 $((SLURM_NODEID ? 200 : 800)) 100'");

    JsonNode job = slurm.awaitFinal("alice", id);
    assertThat(job.findValuesAsString("uuid"))
        .hasSize(12)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of("node1", "node2")
                .flatMap(node -> slurm.uuidsUsed("alice", id, node).stream())
                .toList());
    assertThat(job.path("gpus"))
        .allSatisfy(
            gpu ->
                assertThat(
                        gpu.path("utilization_pct").asDouble()
                            / 100
                            * gpu.path("gpu_seconds").asDouble())
                    .isCloseTo(
                        gpu.path("node").asString().equals("node1") ? 3.2 : 0.8, within(0.1)));
    assertThat(slurm.awaitSummary(id, "AdminComment").get("gpu_pct"))
        .isCloseTo(job.path("utilization_pct").asDouble(), within(0.051));
  }

  @Test
  void aHeterogeneousJobsIdLeadsToThePartWithGpus() {
    String id =
        slurm.submit(
            "alice", "-w node1 : -w node2 --gres=gpu:2", "srun --het-group=1 burn 1 3000 1500 100");

    JsonNode part = slurm.awaitFinal("alice", id + "+1");
    assertThat(part.path("busy_gpu_seconds").asDouble()).isCloseTo(3, within(0.2));
    assertThat(part.path("gpu_count").asInt()).isEqualTo(2);
    assertThat(slurm.awaitFinal("alice", id)).isEqualTo(part);
    assertThat(slurm.awaitSummary(id + "+1", "AdminComment").get("gpu_busy_seconds"))
        .isCloseTo(3, within(0.2));
    assertThat(slurm.asRoot("sacct -nXP -o AdminComment -j " + id + "+0").ok()).isBlank();
  }

  @Test
  void aJobOfAnInstantOnTwoTypesHasEveryGpu() {
    JsonNode job = slurm.awaitFinal("bob", slurm.submit("bob", "-w node2 --gres=gpu:7", "true"));

    assertThat(job.findValuesAsString("uuid")).hasSize(7).doesNotHaveDuplicates();
  }

  @Test
  void aNodeWithoutGpuacctStaysUpAndItsJobsAreUnmeasured() {
    String alone = slurm.submit("bob", "-w node3 --gres=gpu:2", "sleep 2");
    String spread =
        slurm.submit("bob", "-w node2,node3 -N2 --gres=gpu:1", "srun burn 1 5000 5000 100");

    JsonNode unseen = slurm.awaitFinal("bob", alone);
    assertThat(unseen.path("state").asString()).isEqualTo("completed");
    assertThat(unseen.path("gpu_count").asInt()).isEqualTo(2);
    assertThat(unseen.path("utilization_pct").isNull()).isTrue();
    assertThat(unseen.path("measured_pct").doubleValue()).isZero();
    assertThat(slurm.awaitSummary(alone, "AdminComment"))
        .containsOnlyKeys("gpu_measured_pct", "gpu_seconds");
    assertThat(slurm.as("bob", "gpuacct job --plot " + alone).ok())
        .contains("unmeasured, not idle", "Unmeasured on node3: no agent has reported from it");
    assertThat(slurm.asRoot("gpuacct nodes").ok())
        .containsPattern("node3 .* - of 8 .* never +0.0% +no_agent");
    assertThat(slurm.doctor("nodes"))
        .startsWith("failed")
        .contains("node3", "no agent has reported");
    assertThat(
            Shell.check(
                slurm.asRoot("gpuacct doctor --job --user bob --format json -- -w node3"), "agent"))
        .startsWith("failed: node3");
    assertThat(slurm.awaitFinal("bob", spread).path("measured_pct").asDouble())
        .isCloseTo(50, within(1.0));
    assertThat(slurm.asRoot("sinfo -h -n node3 -o %T").ok()).doesNotContain("drain");
    assertThat(slurm.root().resolve("site.log"))
        .content()
        .containsOnlyOnce("prolog_slurmd " + spread + " node3")
        .containsOnlyOnce("prolog_slurmd " + spread + " node2");
  }

  @Test
  void setupKeepsTheSitesFlagsAndHasNothingToAddASecondTime() {
    assertThat(slurm.asRoot("scontrol show config").ok())
        .containsPattern("PrologFlags += Alloc,Serial");
    assertThat(slurm.asRoot("gpuacct setup slurm").ok()).isEmpty();
    assertThat(slurm.asRoot("grep -c '^Prolog\\(Flags\\)\\?=' /etc/slurm/slurm.conf").ok())
        .isEqualTo("2\n");
  }

  @Test
  void theStewardClosesTheJobOfANodeThatDied() {
    String id = slurm.hold("carol", "-w node4 --no-requeue --gres=gpu:1");
    slurm.awaitJob("carol", id, job -> job.path("busy_gpu_seconds").asDouble(0) > 2);

    slurm.kill("node4", "agent");
    slurm.asRoot("scontrol update node=node4 state=down reason=died").ok();

    JsonNode job = slurm.awaitFinal("carol", id);
    assertThat(job.path("state").asString()).isEqualTo("node_fail");
    assertThat(job.path("busy_gpu_seconds").asDouble()).isGreaterThan(2);
    assertThat(job.path("gpu_seconds").asDouble())
        .isCloseTo(
            Double.parseDouble(slurm.asRoot("sacct -nXo elapsedraw -j " + id).ok()), within(3.0));
  }

  @Test
  void aResizedJobIsOneAttemptLiveAndImported() {
    String id =
        slurm.submit(
            "alice",
            "-w node1,node2 -N2 --gres=gpu:2",
            "sleep 4; scontrol update jobid=$SLURM_JOB_ID NodeList=$SLURMD_NODENAME; sleep 6");

    JsonNode job = slurm.awaitFinal("alice", id);
    assertThat(job.path("gpu_seconds").asDouble())
        .isCloseTo(2 * job.path("elapsed_seconds").asDouble() + 2 * 4, within(3.0));
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99);
    Shell.eventually(
        () ->
            assertThat(
                    slurm
                        .asRoot("sacct -nXP -o AdminComment -j " + id)
                        .ok()
                        .lines()
                        .toList()
                        .getLast())
                .contains("gpu_pct="));
    assertThat(slurm.asRoot("gpuacct jobs --format json").json().findValuesAsString("job"))
        .containsOnlyOnce(id);
    String export =
        "sacct -aXDP -j "
            + id
            + " -o JobID,User,State,Submit,Start,End,NodeList,AllocTRES >/run/cluster/resized; gpuacct import slurm /run/cluster/resized --cluster ";
    slurm.assertImportKnows(1, export + "test");
    try {
      slurm.asRoot(export + "past").ok();
      assertThat(slurm.asRoot("gpuacct jobs --cluster past --format json").json())
          .singleElement()
          .satisfies(
              past ->
                  assertThat(past.path("gpu_seconds").asDouble())
                      .isCloseTo(job.path("gpu_seconds").asDouble(), within(6.0)));
    } finally {
      slurm.asRoot("gpuacct import forget --cluster past").ok();
    }
  }

  @Test
  void aCardThatIsGoneAfterARestartIsAFaultWithAMail() {
    slurm.kill("node2", "agent");
    slurm.driver("node2").plugIn(2, 3, 4, 5, 6, 7, 0);
    try {
      slurm.start("node2", "agent");

      Shell.eventually(
          () ->
              assertThat(slurm.asRoot("gpuacct faults").ok())
                  .containsPattern("node2 .* 7 of 8 GPUs"));
      assertThat(slurm.log("node1", "server")).containsOnlyOnce("node2 has 7 of 8 GPUs");
    } finally {
      slurm.kill("node2", "agent");
      slurm.driver("node2").plugIn(2, 3, 4, 5, 6, 7, 0, 1);
      slurm.start("node2", "agent");
    }
  }
}
