package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What a researcher does on a real Slurm: arrays, steps, marks, and the next request. */
@Tag("scheduler")
class SlurmSweepsTest {
  @TempDir static Path folder;
  @AutoClose private static SlurmCluster slurm;

  @BeforeEach
  void startOnce() throws IOException {
    if (slurm == null) {
      slurm = new SlurmCluster(folder, 1, "1s", "", "");
      slurm.start("node1", "up");
    }
  }

  @Test
  void anArrayIsOneThingAndSlurmTakesTheFlagsOfItsFit() {
    String id =
        slurm.submit(
            "alice",
            "-J lr-1 --mem=100M --gres=gpu:1 --array=1-4",
            "case $SLURM_ARRAY_TASK_ID in 2) sleep 4;; 3) burn 1 3000 100 80000; exit 7;; *) burn 4 1000 600 8192;; esac");
    List.of(1, 2, 4).forEach(task -> slurm.awaitFinal("alice", id + "_" + task));
    assertThat(
            slurm
                .awaitJob(
                    "alice", id + "_3", job -> job.hasNonNull("exit_code") && job.hasNonNull("end"))
                .toString())
        .contains("\"exit_code\":7", "Failed with its GPU memory full");

    JsonNode sweep = slurm.as("alice", "gpuacct sweep --name 'LR-*' --format json").json();
    assertThat(sweep.path("summary").asString())
        .startsWith("4 tasks: 3 completed, 1 failed.")
        .endsWith("2 never used its GPU; 3 filled the GPU's memory; the others need 8.0 GiB.");
    assertThat(sweep.path("busy_gpu_seconds").asDouble()).isCloseTo(4.9, within(0.4));
    assertThat(slurm.as("alice", "gpuacct job " + id).ok()).contains("Total of 4 tasks");
    assertThat(
            slurm
                .as(
                    "alice",
                    "gpuacct sweep "
                        + id
                        + " --save >/dev/null && cut -d, -f1 "
                        + id
                        + "_gpu_usage.csv | sort -u")
                .ok()
                .lines())
        .hasSize(1 + 4);
    slurm.as("bob", "gpuacct sweep " + id).isRefusal(1, "no GPU job " + id);

    Shell.eventually(
        () ->
            assertThat(slurm.as("alice", "gpuacct fit " + id).ok())
                .contains("--partition=gpu --gres=gpu:1"));
    JsonNode fit = slurm.as("alice", "gpuacct fit " + id + " --format json").json();
    assertThat(fit.path("flags").asString())
        .startsWith("--nodes=1 --partition=gpu --gres=gpu:1")
        .endsWith("--time=0:05:00");
    slurm.awaitFinal("alice", slurm.submit("alice", fit.path("flags").asString(), "true"));
  }

  @Test
  void stepsAndMarksGetTheirOwnFiguresAndOnlyTheOwnerMarks() {
    String id =
        slurm.submit(
            "alice",
            "--mem=100M --gres=gpu:1",
            "gpuacct mark 'load data'; srun -J 'un|pack' sleep 4; gpuacct mark train; srun burn 1 6000 6000 1024; gpuacct mark --end; touch marked; until [ -e go ]; do sleep 0.1; done");
    Shell.eventually(() -> slurm.as("alice", "ls marked").ok());
    slurm.as("bob", "SLURM_JOB_ID=" + id + " gpuacct mark forged").ok();
    slurm.as("alice", "touch go").ok();

    JsonNode job =
        slurm.awaitJob(
            "alice",
            id,
            one ->
                one.hasNonNull("end")
                    && one.hasNonNull("exit_code")
                    && one.path("phases").size() >= 4);
    JsonNode phases = job.path("phases");
    assertThat(phases.findValuesAsString("name"))
        .containsExactly("load data", "train", "un|pack", "burn");
    assertThat(phases.at("/0/utilization_pct").asDouble()).isLessThan(5);
    assertThat(
            phases.at("/1/utilization_pct").asDouble()
                / 100
                * phases.at("/1/gpu_seconds").asDouble())
        .isCloseTo(6, within(0.5));
    assertThat(phases.at("/3/utilization_pct").asDouble()).isGreaterThan(70);
    assertThat(job.path("peak_flops_estimate_pct").asDouble())
        .isCloseTo(0.3 * job.path("utilization_pct").asDouble(), within(4.0));
  }

  @Test
  void pythonMarksAndNeitherKindOfMarkFailsWithoutAnAgent() {
    String script =
        "PYTHONPATH=/run/cluster/python python3 -c 'import gpuacct, time\nwith gpuacct.phase(\"fit\"):\n  time.sleep(0.1)\n  with gpuacct.phase(\"inner\"): time.sleep(0.1)\n  time.sleep(0.1)'";
    try (Shell host = new Shell(folder)) {
      host.bash("cp -r '" + Needs.CHECKOUT + "/python' cluster && chmod -R a+rX cluster/python")
          .ok();
    }
    String id = slurm.submit("carol", "--mem=100M --gres=gpu:1", script + "; sleep 1");

    assertThat(
            slurm
                .awaitJob(
                    "carol",
                    id,
                    job -> job.findValues("spans").stream().mapToInt(JsonNode::size).sum() >= 3)
                .path("phases"))
        .extracting(phase -> phase.path("name").asString(), phase -> phase.path("spans").size())
        .containsExactly(tuple("fit", 2), tuple("inner", 1));
    assertThat(
            slurm
                .as(
                    "carol",
                    "export GPUACCT_HOME=/none SLURM_JOB_ID=1; set -e; gpuacct mark a; gpuacct mark; (ulimit -v 100000; gpuacct mark b); "
                        + script
                        + "; echo on")
                .ok())
        .endsWith("on\n");
  }
}
