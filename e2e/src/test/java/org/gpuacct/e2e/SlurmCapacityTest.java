package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Capacity and waits on a real Slurm, held against what its own accounting says. */
@Tag("scheduler")
class SlurmCapacityTest {
  @TempDir Path folder;

  @Test
  void aDrainedNodeIsAvailableOnlyToItsRunningJobAndAWaitBeginsAtTheRelease() throws IOException {
    try (SlurmCluster slurm = new SlurmCluster(folder, 1, "1s", "", "")) {
      slurm.start("node1", "up");
      Shell.eventually(() -> assertThat(slurm.asRoot("gpuacct nodes").out()).contains("idle"));
      int gpus =
          slurm.asRoot("gpuacct nodes --format json").json().at("/0/gpus_configured").asInt();
      String idle =
          slurm.submit(
              "alice",
              "--mem=100M --gres=gpu:1",
              "touch started; until [ -e go ]; do sleep 0.1; done");
      String waiter = slurm.submit("bob", "--mem=100M --gres=gpu:1 --hold", "sleep 1");
      Shell.eventually(() -> slurm.as("alice", "ls started").ok());
      slurm.asRoot("scontrol update node=node1 state=drain reason=fan").ok();
      Shell.eventually(() -> assertThat(slurm.asRoot("gpuacct nodes").out()).contains("draining"));
      long from =
          Long.parseLong(
              slurm
                  .asRoot("scontrol release " + waiter + "; sleep 2; date +%s; sleep 4")
                  .ok()
                  .strip());
      slurm.as("alice", "touch go").ok();
      slurm.awaitFinal("alice", idle);
      long to =
          Long.parseLong(
              slurm
                  .asRoot("sleep 3; date +%s; scontrol update node=node1 state=resume")
                  .ok()
                  .strip());
      slurm.awaitFinal("bob", waiter);

      String period =
          " --format json --since "
              + Instant.ofEpochSecond(from)
              + " --until "
              + Instant.ofEpochSecond(to);
      JsonNode usage = slurm.asRoot("gpuacct usage --by partition,node" + period).json();
      double heldSeconds = time(slurm, idle, "End") - from;
      assertThat(usage.at("/total/installed_gpu_seconds").asDouble())
          .isEqualTo((double) gpus * (to - from))
          .isPositive();
      assertThat(usage.at("/total/held_gpu_seconds").asDouble())
          .isCloseTo(heldSeconds, within(1.5));
      assertThat(usage.at("/rows/0/available_gpu_seconds"))
          .isEqualTo(usage.at("/total/held_gpu_seconds"));
      assertThat(
              slurm
                  .as("alice", "gpuacct usage" + period)
                  .json()
                  .at("/total/installed_gpu_seconds")
                  .isNull())
          .isTrue();

      long eligible = time(slurm, waiter, "Eligible");
      assertThat(eligible).isGreaterThan(time(slurm, waiter, "Submit"));
      Shell.eventually(
          () ->
              assertThat(
                      slurm
                          .as("bob", "gpuacct waits --format json")
                          .json()
                          .at("/total/median_seconds")
                          .asDouble())
                  .isEqualTo((double) (time(slurm, waiter, "Start") - eligible)));
      JsonNode waits = slurm.asRoot("gpuacct waits" + period).json().path("total");
      assertThat(waits.path("idle_while_waiting_gpu_seconds").asDouble())
          .isCloseTo((double) (time(slurm, idle, "End") - Math.max(from, eligible)), within(1.5));
      assertThat(waits.path("free_while_waiting_gpu_seconds").asDouble(-1))
          .isCloseTo(0, within(0.01));

      assertThat(
              slurm
                  .asRoot(
                      "SLURM_TIME_FORMAT=%s sacctmgr -P show event start=2026-01-01 format=Cluster,NodeName,Start,End,State,TRES | tee /dev/stderr | gpuacct import slurm-events - --since 2026-01-01 2>&1")
                  .ok())
          .containsPattern(
              "test: [1-9] outages? of GPU nodes, and [1-9] counts? of the GPUs installed");
    }
  }

  private static long time(SlurmCluster slurm, String job, String field) {
    return Long.parseLong(
        slurm.asRoot("SLURM_TIME_FORMAT=%s sacct -nXP -j " + job + " -o " + field).ok().strip());
  }
}
