package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/**
 * A cell of two hosts with four GPUs each, under Debian's admin_user, with a shepherd_cmd of its
 * own.
 */
@Tag("scheduler")
class GridEngineSitesTest {
  /**
   * Prints its host and the minor numbers that it is told and can open, and loads those for 3 s.
   */
  private static final String RANK =
      """
      #!/bin/bash
      opens=$(for n in 0 1 2 3; do (: <>/dev/nvidia$n) 2>&1 | grep -q denied || echo $n; done)
      minors=$(grep -o '.,' <<<"$CUDA_VISIBLE_DEVICES," | tr -d , | sort)
      echo "$(hostname) told $(xargs <<<"$minors") opens $(xargs <<<"$opens")"
      /run/cluster/bin/load "$(hostname)" "$minors" 30 100 100 100
      """;

  private static final String SETUP = "gpuacct setup gridengine | sh";

  @TempDir static Path folder;
  @AutoClose private static Cluster cell;

  @BeforeEach
  void startOnce() throws IOException {
    if (cell != null) {
      return;
    }
    Needs.programs("sge_qmaster", "sge_execd", "qconf");
    String configure =
        """
        install -d -m 777 /run/cluster/tmp
        printf '#!/bin/sh\\ntouch /run/cluster/tmp/wrapped\\nexec /usr/sbin/sge_shepherd -bg\\n' | install /dev/stdin /run/cluster/site-shepherd
        echo shepherd_cmd /run/cluster/site-shepherd >/run/node1; qconf -Aconf /run/node1
        """;
    cell = new Cluster(folder, "gridengine", Map.of("GPUS", "4"), 2, "2s", configure, "");
    Shell.write(cell.root().resolve("bin/rank"), RANK);
    for (String node : List.of("node1", "node2")) {
      cell.driver(node).plugIn(2, 3, 0, 1);
    }
    String early = submit("-q all.q@node1 -l gpu=1", "sleep 600");
    Shell.eventually(() -> assertThat(cell.asRoot("qstat -u '*' -s r").ok()).isNotEmpty());
    assertSetupRefuses("run here (" + early + ")");
    cell.asRoot("qdel " + early).ok();
    Shell.eventually(() -> assertThat(cell.asRoot("qstat -u '*'").ok()).isEmpty());
    cell.asRoot(Cluster.DRIVER + SETUP).ok();
    cell.asRoot(
            "/run/cluster/on node2 bash -ec '"
                + Cluster.DRIVER.replace("node1", "node2")
                + SETUP
                + "'")
        .ok();
    cell.start("node1", "up");
    cell.startApart("node2", "agent");
    awaitWrapper("node1", "");
    awaitWrapper("node2", "/run/cluster/on node2 ");
  }

  /** An execd takes up its new settings within two load reports. */
  private static void awaitWrapper(String node, String there) {
    cell.asRoot(
            there
                + "sed -i '1a touch /run/cluster/tmp/"
                + node
                + "' /var/lib/gpuacct/gridengine-shepherd")
        .ok();
    Shell.eventually(
        () -> {
          submit("-sync y -q all.q@" + node, "true");
          assertThat(cell.root().resolve("tmp/" + node)).exists();
        });
  }

  private static String submit(String options, String script) {
    Path file =
        Shell.write(
            cell.root().resolve("tmp/job" + script.hashCode()),
            "#!/bin/bash\nPATH=$PATH:/run/cluster/bin\n" + script);
    return cell.as(
            "alice",
            "qsub -terse -cwd -b y -shell no -j y -N job "
                + options
                + " /run/cluster/tmp/"
                + file.getFileName())
        .ok()
        .strip();
  }

  private static void assertSetupRefuses(String... words) {
    Shell.Result setup = cell.asRoot(Cluster.DRIVER + "gpuacct setup gridengine");
    assertThat(List.of(setup.status(), setup.out())).containsExactly(1, "");
    assertThat(setup.err()).contains(words);
  }

  private static String output(String id) {
    return Shell.read(cell.root().resolve("home/alice/job.o" + id));
  }

  @ParameterizedTest
  @CsvSource({"YES, 4, 2, 2", "JOB, 1, 1, 0"})
  void theRanksOnEachHostGetTheirGpusAndAreMeasured(
      String consumable, int gpus, int onFirst, int onOther) {
    String complexes =
        "qconf -sc | awk '$1 == \"gpu\" { $6 = \"%s\" } 1' >/run/complexes; qconf -Mc /run/complexes";
    cell.asRoot(complexes.formatted(consumable));
    try {
      String id =
          submit(
              "-pe mpi 4 -masterq all.q@node1 -l gpu=1",
              "for host in node1 node2; do qrsh -inherit $host /run/cluster/bin/rank & done; wait");

      JsonNode job = cell.awaitFinal("alice", id);
      assertThat(output(id).lines().sorted())
          .satisfiesExactly(
              line ->
                  assertThat(line)
                      .matches("node1 told ([\\d ]{" + (2 * onFirst - 1) + "}) opens \\1"),
              line ->
                  assertThat(line)
                      .matches(
                          "node2 told ([\\d ]{" + Math.max(0, 2 * onOther - 1) + "}) opens \\1"));
      assertThat(job.path("gpu_count").asInt()).isEqualTo(gpus);
      assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(3 * gpus, within(0.4));
      assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99);
      Shell.eventually(
          () ->
              assertThat(
                      cell.asRoot(
                              "/run/cluster/on node2 find /dev -name 'nvidia[0-9]' ! -user root")
                          .ok())
                  .isEmpty());
    } finally {
      cell.asRoot(complexes.formatted("YES"));
    }
  }

  @Test
  void aJobWithATerminalGetsItsGpuAndLeavesTheQueueInOrder() {
    for (int i = 0; i < 3; i++) {
      assertThat(
              cell.as(
                      "alice",
                      "qrsh -now n -pty y -q all.q@node1 -l gpu=1 'echo $CUDA_VISIBLE_DEVICES' < <(exec sleep 20 2>&-)")
                  .ok())
          .contains("GPU-");
    }
    assertThat(cell.asRoot("qselect -qs E").out()).isEmpty();
    assertThat(cell.root().resolve("tmp/wrapped")).exists();
  }

  @Test
  void aJobThatIsKilledAtALimitSaysWhich() {
    String late = submit("-q all.q@node1 -l gpu=1,s_rt=2", "sleep 600");
    String large =
        submit(
            "-q all.q@node1 -l gpu=1,h_vmem=200M,h_rt=500",
            "for i in 1 2 3 4; do perl -e '$x = 1 x 4e7; sleep 600' & done; wait");

    assertThat(
            Stream.of(late, large).map(id -> cell.awaitFinal("alice", id).path("state").asString()))
        .containsExactly("timeout", "out_of_memory");
  }

  @Test
  void setupRefusesToIsolateWhereRanksComeThroughSsh() {
    cell.asRoot("qconf -mattr pe control_slaves FALSE mpi").ok();
    try {
      assertSetupRefuses("parallel environment mpi", "--no-isolation");
      assertThat(cell.doctor("hooks")).startsWith("failed").contains("control_slaves");
    } finally {
      cell.asRoot("qconf -mattr pe control_slaves TRUE mpi").ok();
    }
  }

  @Test
  void aJobWithNoGroupOfItsOwnStillOpensItsGpu() {
    // As under Open Cluster Scheduler 9.1 with systemd, for the prolog alone.
    String hook = "/var/lib/gpuacct/agent/gridengine-hook";
    cell.asRoot(
            "sed -i 's,^  group=$(sed \\(.*\\) \"$spool/config\"),  group=$({ printf \"sge_root=/x\\\\nadd_grp_id=0\\\\n\"; cat \"$spool/config\"; } | sed \\1),' "
                + hook
                + " && grep -q sge_root=/x "
                + hook)
        .ok();
    try {
      String id = submit("-q all.q@node1 -l gpu=1", "rank; stat -c %U:%g /dev/nvidia[0-3]");

      cell.awaitFinal("alice", id);
      assertThat(output(id)).containsPattern("told (\\d) opens \\1\n").containsOnlyOnce("alice:0");
    } finally {
      cell.asRoot(Cluster.DRIVER + "gpuacct setup gridengine").ok();
    }
  }
}
