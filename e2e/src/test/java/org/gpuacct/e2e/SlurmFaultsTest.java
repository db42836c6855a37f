package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Parts that are down, killed or late, on one node. */
@Tag("scheduler")
class SlurmFaultsTest {
  private static final String AGENT = "agent --steward";
  private static final String EVENTS = "/var/lib/gpuacct/agent/events";

  @TempDir static Path folder;
  @AutoClose private static SlurmCluster slurm;

  @BeforeEach
  void startOnce() throws IOException {
    if (slurm == null) {
      slurm = new SlurmCluster(folder, 1, "1s", "echo MinJobAge=2 >>/etc/slurm/slurm.conf", "");
      slurm.asRoot("printf '[write_back]\\nfield = \"comment\"' >>/etc/gpuacct/gpuacct.toml").ok();
      slurm.start("node1", "server");
      slurm.start("node1", AGENT);
    }
  }

  @AfterEach
  void theNodeIsNeverDrained() {
    if (slurm != null) {
      assertThat(slurm.asRoot("sinfo -h -o %T").ok()).doesNotContain("drain");
    }
  }

  private static void awaitBusier(String id) {
    double before = slurm.awaitJob("alice", id, _ -> true).path("busy_gpu_seconds").asDouble(0);
    slurm.awaitJob("alice", id, job -> job.path("busy_gpu_seconds").asDouble(0) > before + 1);
  }

  @Test
  void nothingIsMissingOrDoubledAfterBothAreKilled() {
    String id = slurm.hold("alice", "--gres=gpu:1");
    awaitBusier(id);
    slurm.kill("node1", AGENT);
    slurm.start("node1", AGENT);
    awaitBusier(id);
    slurm.kill("node1", "server");
    String meanwhile = slurm.submit("bob", "--gres=gpu:1", "burn 4 1000 500 100");
    slurm.awaitGone(meanwhile);
    slurm.kill("node1", AGENT);
    slurm.start("node1", AGENT);
    slurm.start("node1", "server");
    slurm.release("alice", id);

    JsonNode job = slurm.awaitFinal("alice", id + " --save");
    List<String[]> samples =
        Shell.read(slurm.root().resolve("home/alice/" + id + "_gpu_usage.csv"))
            .lines()
            .skip(1)
            .map(line -> line.split(",", -1))
            .toList();
    for (int i = 1; i < samples.size(); i++) {
      assertThat(samples.get(i)[5])
          .as("a sample starts where the one before ends")
          .isEqualTo(samples.get(i - 1)[6]);
    }
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99.9);
    assertThat(job.path("busy_gpu_seconds").asDouble())
        .isBetween(job.path("gpu_seconds").asDouble() - 3, job.path("gpu_seconds").asDouble());
    assertThat(slurm.awaitFinal("bob", meanwhile).path("busy_gpu_seconds").asDouble())
        .isCloseTo(2, within(0.1));
  }

  @Test
  void aJobThatCameAndWentWithTheAgentDeadIsRecorded() {
    slurm.kill("node1", AGENT);
    String id = slurm.submit("bob", "--gres=gpu:3", "burn 1 1000 1000 100");
    // Only the accounting still knows it then.
    Shell.eventually(
        () -> assertThat(slurm.asRoot("scontrol show job " + id).err()).contains("Invalid job id"));
    slurm.start("node1", AGENT);

    JsonNode job = slurm.awaitFinal("bob", id);
    assertThat(job.path("state").asString()).isEqualTo("completed");
    assertThat(job.findValuesAsString("uuid"))
        .containsExactlyInAnyOrderElementsOf(slurm.uuidsUsed("bob", id, "node1"));
  }

  @Test
  void aJobWithNoEventIsFoundAndOneWithNoEpilogIsClosed() {
    slurm.kill("node1", AGENT);
    String early = slurm.hold("alice", "--gres=gpu:8");
    slurm.asRoot("rm " + EVENTS + "/*").ok();
    slurm.start("node1", AGENT);
    assertThat(
            slurm
                .awaitJob(
                    "alice",
                    early,
                    job ->
                        job.path("memory_peak_bytes").asLong(0) > 0
                            && job.path("gpu_seconds").asDouble() > 8 * 4)
                .findValuesAsString("uuid"))
        .hasSize(8);

    slurm.asRoot("mv /etc/gpuacct/true /etc/gpuacct/away").ok();
    slurm.release("alice", early);
    slurm.asRoot("mv /etc/gpuacct/away /etc/gpuacct/true").ok();
    String next = slurm.submit("bob", "--gres=gpu:8", "burn 1 5000 4000 7000");

    assertThat(slurm.awaitFinal("bob", next).path("busy_gpu_seconds").asDouble())
        .isCloseTo(32, within(1.0));
    JsonNode closed = slurm.awaitFinal("alice", early);
    assertThat(closed.path("memory_peak_bytes").asLong()).isEqualTo(1L << 30);
    assertThat(closed.path("gpu_seconds").asDouble() / 8)
        .isCloseTo(
            Double.parseDouble(slurm.asRoot("sacct -nXo elapsedraw -j " + early).ok()),
            within(1.5));
  }

  @Test
  void aSummaryWaitsForSlurmdbdAndGoesIntoTheConfiguredField() {
    String id = slurm.hold("alice", "--gres=gpu:1");
    awaitBusier(id);
    slurm.asRoot("sacctmgr -i shutdown").ok();
    slurm.release("alice", id);
    Shell.eventually(() -> assertThat(slurm.log("node1", AGENT)).contains("will be tried again"));

    slurm.asRoot("slurmdbd").ok();

    Shell.eventually(() -> slurm.asRoot("sacct").ok());
    assertThat(slurm.awaitSummary(id, "Comment").get("gpu_pct"))
        .isCloseTo(slurm.awaitFinal("alice", id).path("utilization_pct").asDouble(), within(0.051));
    assertThat(slurm.asRoot("sacct -nXP -o AdminComment -j " + id).ok()).isBlank();
  }

  @Test
  void theHookSaysSoAndSucceedsOnAFullDisk() {
    Shell.Result hook =
        slurm.asRoot(
            "unshare --mount sh -c 'mount -t tmpfs -o size=4k full "
                + EVENTS
                + "; cat /dev/zero >"
                + EVENTS
                + "/filler; SLURM_JOB_ID=9 SLURM_JOB_GPUS=0 /etc/gpuacct/true'");

    assertThat(hook.status()).isZero();
    assertThat(hook.err()).contains("job 9 was not recorded");
  }

  @Test
  void aJobOnAnotherJobsGpuIsUnassignedUse() {
    String holder = slurm.hold("alice", "--gres=gpu:1");
    String uuid = slurm.uuidsUsed("alice", holder, "node1").getFirst();
    String stray =
        slurm.submit(
            "bob",
            "",
            "echo $$ >/run/cluster/node1/driver/pids."
                + uuid.charAt(uuid.length() - 1)
                + "; sleep 600");

    slurm.awaitUnassigned("bob", stray, uuid);

    assertThat(slurm.awaitJob("alice", holder, _ -> true).path("others_gpu_seconds").asDouble())
        .isPositive();
    slurm.release("alice", holder);
    slurm.asRoot("scancel " + stray).ok();
    slurm.awaitGone(stray);
  }

  /** C05, with the hook installed only after the job began. */
  @Test
  void anAllocationWithNoProcessAndNoEventIsFound() {
    slurm.kill("node1", AGENT);
    String id =
        slurm
            .as(
                "bob",
                "salloc --no-shell --gres=gpu:2 2>&1 | sed -n 's/.*Granted job allocation //p'")
            .ok()
            .strip();
    Shell.eventually(() -> slurm.asRoot("rm " + EVENTS + "/" + id + ".*").ok());
    slurm.start("node1", AGENT);

    slurm.awaitJob(
        "bob",
        id,
        job -> job.findValuesAsString("uuid").size() == 2 && job.hasNonNull("utilization_pct"));
    slurm.asRoot("scancel " + id).ok();
    slurm.awaitGone(id);
  }
}
