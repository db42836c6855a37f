package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * A real Slurm on a node with everything: six whole NVIDIA cards, one of them in four shards, two
 * slices of a seventh, an AMD card and an Intel card with two tiles. Each kind is a type of its
 * own.
 */
@Tag("scheduler")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SlurmDevicesTest {
  private static final String SITE =
      """
      mkdir /dev/dri /dev/nvidia-caps
      for file in dri/renderD{128,140} nvidia-caps/nvidia-cap{12,13,21,22}; do mknod -m 666 /dev/$file c 226 ${file##*[Dp]}; done
      cat >/etc/slurm/gres.conf <<END
      Name=gpu Type=cut File=/dev/nvidia0
      Name=gpu Type=good File=/dev/nvidia1
      Name=gpu Type=sick File=/dev/nvidia[2-5]
      Name=gpu Type=large File=/dev/nvidia-caps/nvidia-cap13
      Name=gpu Type=small File=/dev/nvidia-caps/nvidia-cap22
      Name=gpu Type=amd File=/dev/dri/renderD128
      Name=gpu Type=intel File=/dev/dri/renderD140
      Name=shard Count=4 File=/dev/nvidia0
      END
      sed -i 's/^GresTypes=.*/GresTypes=gpu,shard/; s/Gres=gpu:8/Gres=gpu:cut:1,gpu:good:1,gpu:sick:4,gpu:large:1,gpu:small:1,gpu:amd:1,gpu:intel:1,shard:4/' /etc/slurm/slurm.conf
      """;

  /** A process with a load of its own on the shared card: PERCENT MEMORY_MIB. */
  private static final String WORK =
      """
      #!/bin/bash
      now_ms=$(date +%s%3N)
      echo "$$ $now_ms $((now_ms + 6000)) $1 $2" >>/run/cluster/node1/driver/work.0
      exec sleep 6
      """;

  private static final String UNTIL_RELEASED =
      "until [ -e release.$SLURM_JOB_ID ]; do sleep 0.2; done";

  @TempDir static Path folder;
  @AutoClose private static SlurmCluster slurm;
  private static FakeNvml driver;

  @BeforeEach
  void startOnce() throws IOException {
    if (slurm != null) {
      return;
    }
    slurm = new SlurmCluster(folder, 1, "2s", SITE, "");
    driver = slurm.driver("node1").plugIn(0, 1, 2, 3, 4, 5, 6);
    driver.slice(6, 4, 1);
    driver.write("work.0", "");
    FakeHost host =
        slurm
            .otherVendors()
            .amdCard(0, FakeHost.MI210, 3, 250)
            .amdLoad(0, 70, 300)
            .kfdNode(1, 3, 0, 128)
            .intelCards(2);
    host.write("level-zero/load.0-1", "80 100");
    host.write(
        "proc/driver/nvidia-caps/mig-minors",
        "gpu6/gi1/access 12\ngpu6/gi1/ci0/access 13\ngpu6/gi2/access 21\ngpu6/gi2/ci0/access 22");
    Shell.write(slurm.root().resolve("bin/work"), WORK);
    slurm.start("node1", "up");
    Shell.eventually(() -> assertThat(states()).hasSize(11).containsOnly("free"));
  }

  private static List<String> states() {
    return slurm
        .asRoot("curl -s --unix-socket /run/gpuacct/server.sock http://localhost/api/v1/nodes")
        .json()
        .findValuesAsString("state");
  }

  private static double of(JsonNode job, String field) {
    return job.path(field).asDouble();
  }

  @Test
  void twoShardJobsOnOneCardEachGetTheirOwnFigure() {
    String worker = slurm.submit("alice", "--gres=shard:2", "work 60 3000; " + UNTIL_RELEASED);
    String helper = slurm.submit("alice", "--gres=shard:1", "work 20 200; " + UNTIL_RELEASED);
    String sleeper = slurm.submit("bob", "--gres=shard:1", "work 0 10; " + UNTIL_RELEASED);
    slurm.awaitJob("bob", sleeper, job -> of(job, "elapsed_seconds") > 8);
    slurm
        .asRoot("cd ~alice; touch release.{" + worker + "," + helper + "} ~bob/release." + sleeper)
        .ok();

    List<JsonNode> jobs =
        List.of(
            slurm.awaitFinal("alice", worker),
            slurm.awaitFinal("alice", helper),
            slurm.awaitFinal("bob", sleeper));

    assertThat(jobs)
        .allSatisfy(
            job -> assertThat(job.findValuesAsString("uuid")).containsExactly(driver.uuid(0)));
    assertThat(jobs)
        .allMatch(
            job -> job.path("shared").asBoolean() && job.path("energy_estimated").asBoolean());
    assertThat(jobs)
        .extracting(job -> job.path("memory_peak_bytes").asLong() >> 20)
        .containsExactly(3000L, 200L, 10L);
    assertThat(jobs)
        .extracting(job -> Math.round(100 * of(job, "gpu_seconds") / of(job, "elapsed_seconds")))
        .containsExactly(50L, 25L, 25L);
    assertThat(of(jobs.get(0), "busy_gpu_seconds")).isCloseTo(0.6 * 6, within(0.4));
    assertThat(of(jobs.get(1), "busy_gpu_seconds")).isCloseTo(0.2 * 6, within(0.4));
    assertThat(of(jobs.get(2), "utilization_pct")).isLessThan(1);
    double longestSeconds =
        jobs.stream().mapToDouble(job -> of(job, "elapsed_seconds")).max().orElseThrow();
    assertThat(jobs.stream().mapToDouble(job -> of(job, "energy_joules")).sum())
        .isCloseTo(60 * longestSeconds + 300 * 0.8 * 6, within(250.0));
    assertThat(slurm.awaitSummary(worker, "AdminComment"))
        .hasEntrySatisfying(
            "gpu_pct",
            pct -> assertThat(pct).isCloseTo(of(jobs.getFirst(), "utilization_pct"), within(0.06)));
  }

  @Test
  void slicesAndTheOtherVendorsCardsGoToTheirJobs() {
    driver.write("load.6-1", "0 100 100 30720");
    driver.write("load.6-2", "0 100 0 2048");

    List<JsonNode> jobs =
        Stream.of("large", "small", "amd", "intel")
            .map(type -> slurm.submit("carol", "--gres=gpu:" + type + ":1", "sleep 4"))
            .toList()
            .stream()
            .map(id -> slurm.awaitFinal("carol", id))
            .toList();

    assertThat(jobs)
        .extracting(
            job -> job.findValuesAsString("uuid"),
            job -> Math.round(of(job, "utilization_pct")),
            job -> job.path("memory_peak_bytes").asLong() >> 20,
            job -> Math.round(7 * of(job, "gpu_seconds") / of(job, "elapsed_seconds")))
        .containsExactly(
            tuple(List.of(driver.sliceUuid(6, 1, 4)), 100L, 30720L, 4L),
            tuple(List.of(driver.sliceUuid(6, 2, 1)), 0L, 2048L, 1L),
            tuple(List.of("GPU-0000000000000003"), 70L, 300L, 7L),
            tuple(
                List.of(FakeHost.intelUuid(0) + "-t0", FakeHost.intelUuid(0) + "-t1"),
                40L,
                100L,
                7L));
    assertThat(jobs).allMatch(job -> of(job, "measured_pct") > 99);
    double cardWatts = 60 + 300 * 4 / 7.0;
    assertThat(jobs)
        .extracting(job -> of(job, "energy_joules") / of(job, "elapsed_seconds"))
        .zipSatisfy(
            List.of(cardWatts * 4 / 7, cardWatts / 7, 250.0, 300.0),
            (watts, expected) -> assertThat(watts).isCloseTo(expected, within(expected / 20)));
    assertThat(
            of(
                slurm.asRoot("gpuacct waste --user carol --format json").json().path("total"),
                "gpu_seconds"))
        .isCloseTo(jobs.stream().mapToDouble(job -> of(job, "gpu_seconds")).sum(), within(0.01));
  }

  /** Last, since a slice's counters do not bridge the restarts of the probe that follow it. */
  @Test
  @Order(Integer.MAX_VALUE)
  void aHealthyGpuIsFullyMeasuredWhileItsNeighboursHangVanishCrashAndLie() {
    driver.load(1, 100, 60, 1024);
    String healthy = slurm.submit("alice", "--gres=gpu:good:1", UNTIL_RELEASED);
    String unlucky = slurm.submit("bob", "--gres=gpu:sick:4", UNTIL_RELEASED);
    slurm.awaitJob("bob", unlucky, job -> job.hasNonNull("utilization_pct"));

    driver.write("xids.3", "79 -1\n");
    driver.quirks(2, "hang");
    driver.quirks(3, "lost");
    driver.quirks(4, "nonsense");
    slurm.awaitJob("bob", unlucky, job -> job.path("faults").size() == 3);
    driver.quirks(5, "crash");
    slurm.awaitJob("bob", unlucky, job -> job.path("faults").size() == 4);
    slurm.release("alice", healthy);
    slurm.release("bob", unlucky);
    String late = slurm.submit("bob", "--gres=gpu:sick:4", "sleep 1");
    JsonNode latecomer = slurm.awaitFinal("bob", late);
    assertThat(latecomer.path("faults").findValuesAsString("kind"))
        .containsExactly("unreadable", "unreadable", "unreadable");
    IntStream.rangeClosed(2, 5).forEach(minor -> driver.quirks(minor, ""));

    JsonNode job = slurm.awaitFinal("alice", healthy);
    assertThat(of(job, "measured_pct")).isEqualTo(100);
    assertThat(of(job, "utilization_pct")).isCloseTo(60, within(0.5));
    assertThat(job.path("faults")).isEmpty();
    assertThat(slurm.awaitFinal("bob", unlucky).path("dropped_readings").asInt()).isPositive();
    assertThat(slurm.as("bob", "gpuacct job " + unlucky).ok())
        .contains(
            "GPU 3: Xid 79",
            "GPU 2: the GPU cannot be read (a call to the driver hangs)",
            "GPU 5: the GPU cannot be read (the driver's library crashes on it)");
    assertThat(slurm.asRoot("gpuacct faults").ok())
        .containsPattern("node1 +3 +" + unlucky + " +Xid 79")
        .contains(unlucky + "," + late);
    assertThat(slurm.log("node1", "up")).containsOnlyOnce("A GPU of node1 has a fault");

    // A pause is also how the admin gets a mended GPU back at once.
    String isFree = "flock --nonblock /run/cluster/node1/driver/gpus true";
    assertThat(slurm.asRoot(isFree).status()).isNotZero();
    slurm.as("bob", "gpuacct agent pause").isRefusal(1, "as root");
    slurm.asRoot("gpuacct agent pause 1h && " + isFree).ok();
    String meanwhile = slurm.submit("alice", "--gres=gpu:good:1", "sleep 1");
    JsonNode unmeasured = slurm.awaitFinal("alice", meanwhile);
    assertThat(unmeasured.hasNonNull("utilization_pct")).isFalse();
    assertThat(unmeasured.path("faults").findValuesAsString("kind")).containsExactly("paused");
    Shell.eventually(() -> assertThat(states()).containsOnly("paused"));
    assertThat(unmeasured.at("/unmeasured/0/cause").asString()).contains("paused");
    assertThat(of(unmeasured, "gpu_seconds")).isGreaterThan(0.9);
    // A new driver's energy counter starts at 0.
    driver.plugIn(0, 1, 2, 3, 4, 5, 6);
    slurm.asRoot("gpuacct agent resume").ok();
    Shell.eventually(() -> assertThat(states()).hasSize(11).containsOnly("free"));
  }
}
