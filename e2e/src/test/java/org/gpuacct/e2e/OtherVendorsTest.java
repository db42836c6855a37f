package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * The schedulers that have no list of device files, on a node with an AMD card, an AMD card in two
 * partitions, and two Intel cards.
 */
@Tag("scheduler")
class OtherVendorsTest {
  private static final String WHOLE = "GPU-0000000000000003";
  private static final String PARTITION = "GPU-0000000000000005-p";
  private static final String DEVICES =
      "mkdir /dev/dri; for minor in 128 129 130 140 141; do mknod -m 666 /dev/dri/renderD$minor c 226 $minor; done\n";

  @TempDir Path folder;
  @AutoClose private Cluster cluster;

  private void start(String scheduler, Map<String, String> environment, String configure)
      throws IOException {
    cluster = new Cluster(folder, scheduler, environment, 1, "1s", DEVICES + configure, "");
    Files.delete(cluster.root().resolve("lib/libnvidia-ml.so.1"));
    FakeHost host = cluster.otherVendors().intelCards(2, 2);
    host.amdCard(0, FakeHost.MI210, 3, 250).amdLoad(0, 70, 300).kfdNode(1, 3, 0, 128);
    host.amdCard(1, FakeHost.MI300X, 5, 600).kfdNode(2, 5, 0, 129).kfdNode(3, 5, 1, 130);
    host.write("level-zero/load.1-1", "80 100");
  }

  @Test
  void gridEnginesPrologHandsThemOutInEachVendorsWords() throws IOException {
    Needs.programs("sge_qmaster", "sge_execd", "qconf");
    start("gridengine", Map.of("GPUS", "5"), "");
    assertThat(cluster.asRoot(Cluster.DRIVER + "gpuacct setup gridengine | sh").err())
        .contains("AMD's GPUs stay open");
    cluster.start("node1", "up");
    Shell.write(
        cluster.root().resolve("bin/show"),
        """
        #!/bin/bash
        opens=$(for file in /dev/dri/*; do (: <>$file) 2>&1 | grep -q denied || echo ${file##*D}; done | xargs)
        echo "$ROCR_VISIBLE_DEVICES|$ZE_AFFINITY_MASK|$opens" >~/saw.$JOB_ID
        until [ -e ~/release ]; do sleep 0.2; done
        """);
    List<String> ids = new ArrayList<>();
    for (int gpus : new int[] {2, 2, 1}) {
      String id =
          cluster
              .as(
                  "alice",
                  "qsub -terse -cwd -b y -shell no -l gpu=" + gpus + " /run/cluster/bin/show")
              .ok()
              .strip();
      Shell.eventually(() -> assertThat(cluster.as("alice", "cat saw." + id).out()).isNotBlank());
      ids.add(id);
    }
    cluster.awaitJob("alice", ids.getLast(), job -> job.hasNonNull("utilization_pct"));
    cluster.as("alice", "touch release").ok();

    assertThat(ids)
        .extracting(id -> cluster.as("alice", "cat saw." + id).ok().strip())
        .containsExactly(
            WHOLE + ",1|9999|128 129 130", "2|0,1|128 129 130 140", "|0,1|128 129 130 141");
    assertThat(ids)
        .extracting(id -> cluster.awaitFinal("alice", id).findValuesAsString("uuid"))
        .containsExactly(
            List.of(WHOLE, PARTITION + 0),
            List.of(PARTITION + 1, FakeHost.intelUuid(0) + "-t0", FakeHost.intelUuid(0) + "-t1"),
            List.of(FakeHost.intelUuid(1) + "-t0", FakeHost.intelUuid(1) + "-t1"));
  }

  @Test
  void pbsGoesByTheVendorsVariablesAndPickByItsOwnLeases() throws IOException {
    start("pbs", Map.of("PBS_EXEC", ""), PbsCases.ASSIGNING_HOOK + "gpuacct setup pbs | qmgr");
    cluster.start("node1", "up");

    List<String> ids =
        Stream.of("amd", "intel")
            .map(
                name ->
                    cluster
                        .as(
                            "alice",
                            "qsub -N " + name + " -l select=1:host=node1:ngpus=1 -- /bin/sleep 2")
                        .ok()
                        .strip())
            .toList();

    assertThat(ids)
        .extracting(id -> cluster.awaitFinal("alice", id).findValuesAsString("uuid"))
        .containsExactly(List.of(PARTITION + 1), List.of(FakeHost.intelUuid(1) + "-t1"));
    assertThat(
            cluster
                .as(
                    "bob",
                    "export "
                        + Cluster.DRIVER
                        + "; gpuacct pick; gpuacct pick --gpus 2 --env; gpuacct pick --env; true")
                .ok())
        .isEqualTo(
            WHOLE
                + "\nROCR_VISIBLE_DEVICES=1,2\nZE_AFFINITY_MASK=9999\nROCR_VISIBLE_DEVICES=\nZE_AFFINITY_MASK=0,1\n");
  }

  /**
   * HTCondor makes a UUID of its own from AMD's serial number, and from 23.10 on repeats GPUs
   * again.
   */
  @Test
  void htCondorsGpusAreFoundByTheirBusAndSharedWhereTheyAreRepeated() throws IOException {
    start(
        "htcondor",
        Map.of("HTCONDOR", HtCondorTest.programs().toString()),
        """
        printf '%s\\n' 'DetectedGPUs="GPU-00ff74a0, GPU-00ff74a0"' 'GPU_00ff74a0=[ id="GPU-00ff74a0"; DevicePciBusId="0000:03:00.0"; ]' >/run/cluster/discovered
        printf '%s\\n' 'SLOT_TYPE_1 = cpus=16, GPUs=100%, memory=50%, disk=50%' 'NUM_SLOTS_TYPE_2 = 0' >>/etc/condor/condor_config.local
        gpuacct setup htcondor >>/etc/condor/condor_config.local
        """);
    cluster.start("node1", "up");
    int holders = Integer.parseInt(cluster.asRoot("condor_status -af TotalGPUs").ok().strip());

    cluster
        .as(
            "alice",
            "printf 'executable=/bin/sleep\\narguments=4\\nrequest_gpus=1\\nqueue\\n' | condor_submit")
        .ok();

    JsonNode gpu = cluster.awaitFinal("alice", "1.0").at("/gpus/0");
    assertThat(gpu.path("uuid").asString()).isEqualTo(WHOLE);
    assertThat(gpu.path("share").asDouble()).isEqualTo(1.0 / holders);
    assertThat(gpu.path("utilization_pct").asDouble()).isEqualTo(70);
  }
}
