package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** One node under `gpuacct up`, at the default interval. */
@Tag("scheduler")
class SlurmJobsTest {
  @TempDir static Path folder;
  @AutoClose private static SlurmCluster slurm;

  @BeforeEach
  void startOnce() throws IOException {
    if (slurm == null) {
      slurm = new SlurmCluster(folder, 1, "10s", "", "");
      slurm.start("node1", "up");
    }
  }

  private static void assertBusy(JsonNode job, double busySecondsPerGpu, double tolerancePoints) {
    assertThat(job.path("measured_pct").asDouble()).as("%s", job).isGreaterThan(99.5);
    assertThat(job.path("gpus"))
        .isNotEmpty()
        .allSatisfy(
            gpu ->
                assertThat(gpu.path("utilization_pct").doubleValue())
                    .isCloseTo(
                        100 * busySecondsPerGpu / gpu.path("gpu_seconds").asDouble(),
                        within(tolerancePoints)));
  }

  @Test
  void jobsThatShareANodeEachGetTheirOwnGpusWithinHalfAPoint() {
    // The first is in step with the interval, where one look each time would read 0 or 100.
    String five = slurm.submit("alice", "-J five --gres=gpu:5", "burn 3 10000 3000 20480");
    String one = slurm.submit("alice", "-J one --gres=gpu:1", "burn 40 700 630 1024");
    String bobs = slurm.submit("bob", "-J two --gpus=2", "burn 10 3100 310 512");
    slurm.awaitJob(
        "alice",
        five,
        job ->
            job.path("state").asString().equals("running")
                && job.hasNonNull("utilization_pct")
                && !job.hasNonNull("end"));

    JsonNode fiveJob = slurm.awaitFinal("alice", five);
    JsonNode oneJob = slurm.awaitFinal("alice", one);
    JsonNode bobsJob = slurm.awaitFinal("bob", bobs);
    assertBusy(fiveJob, 9, 0.5);
    assertBusy(oneJob, 25.2, 0.5);
    assertBusy(bobsJob, 3.1, 0.5);
    assertThat(fiveJob.findValuesAsString("uuid"))
        .hasSize(5)
        .containsExactlyInAnyOrderElementsOf(slurm.uuidsUsed("alice", five, "node1"));
    assertThat(oneJob.findValuesAsString("uuid")).isEqualTo(slurm.uuidsUsed("alice", one, "node1"));
    assertThat(bobsJob.findValuesAsString("uuid"))
        .hasSize(2)
        .containsExactlyInAnyOrderElementsOf(slurm.uuidsUsed("bob", bobs, "node1"));
    assertThat(
            Stream.of("name", "user", "account", "state")
                .map(field -> fiveJob.path(field).asString()))
        .containsExactly("five", "alice", "physics", "completed");
    assertThat(fiveJob.path("memory_peak_bytes").asLong()).isEqualTo(20L << 30);
    double slurmSeconds = Double.parseDouble(slurm.asRoot("sacct -nXo elapsedraw -j " + five).ok());
    assertThat(fiveJob.path("gpu_seconds").asDouble() / 5).isCloseTo(slurmSeconds, within(3.0));
    assertThat(fiveJob.path("energy_joules").asDouble())
        .isCloseTo(60 * fiveJob.path("gpu_seconds").asDouble() + 300 * 45, withinPercentage(2));

    assertThat(slurm.awaitSummary(five, "AdminComment"))
        .hasEntrySatisfying(
            "gpu_pct",
            pct ->
                assertThat(pct)
                    .isCloseTo(fiveJob.path("utilization_pct").asDouble(), within(0.051)))
        .containsEntry("gpu_measured_pct", 100.0)
        .containsEntry("gpu_memory_peak_mib", 20480.0);
    // The survey that names a later job has read these from sacct too.
    slurm.awaitFinal("bob", slurm.submit("bob", "--gres=gpu:1", "true"));
    assertThat(slurm.asRoot("gpuacct jobs --format json").json().findValuesAsString("job"))
        .containsOnlyOnce(five, one, bobs);
  }

  @Test
  void aThreeSecondJobHasFiguresAndTheNextOnItsGpusNoneOfThem() {
    String first = slurm.submit("alice", "--gres=gpu:8", "burn 1 3000 2400 2048");
    String next = slurm.submit("bob", "--gres=gpu:8", "sleep 3; exit 1");

    JsonNode brief = slurm.awaitFinal("alice", first);
    // The driver's window of 167 ms that holds the start is divided evenly, and is 5 points here.
    assertBusy(brief, 2.4, 3);
    assertThat(brief.path("memory_peak_bytes").asLong()).isEqualTo(2L << 30);
    JsonNode idle = slurm.awaitFinal("bob", next);
    assertBusy(idle, 0, 0);
    assertThat(idle.path("state").asString()).isEqualTo("failed");
    assertThat(idle.path("memory_peak_bytes").longValue()).isZero();
    // The energy is in whole joules, and its counter may be a tenth of a second old.
    assertThat(idle.at("/gpus/0/power_mean_watts").asDouble()).isCloseTo(60, within(3.0));
  }

  @Test
  void anSallocThatStartsNothingIsIdleWhileItRuns() {
    String id =
        slurm
            .as("carol", "salloc --no-shell --gres=gpu:2")
            .err()
            .replaceFirst("(?s).*allocation (\\d+).*", "$1");

    JsonNode job = slurm.awaitJob("carol", id, running -> running.hasNonNull("utilization_pct"));
    assertBusy(job, 0, 0);
    assertThat(job.path("gpu_count").asInt()).isEqualTo(2);
    assertThat(job.path("state").asString()).isEqualTo("running");
    assertThat(slurm.as("carol", "srun --jobid=" + id + " gpuacct job").ok())
        .contains("Job          " + id, "0.0%");
    slurm.as("carol", "scancel " + id).ok();
    assertThat(slurm.awaitFinal("carol", id).path("state").asString())
        .isIn("cancelled", "completed");
  }

  @Test
  void aUserSeesOnlyTheirOwnJobsAndRootAll() {
    String id = slurm.submit("alice", "--gres=gpu:1", "true");
    slurm.awaitFinal("alice", id);

    Shell.Result other = slurm.as("bob", "USER=alice LOGNAME=alice gpuacct job " + id);
    other.isRefusal(1, "no GPU job " + id);
    assertThat(other.err().replace(" " + id + " ", " 99999 "))
        .isEqualTo(slurm.as("bob", "gpuacct job 99999").err());
    assertThat(slurm.as("bob", "gpuacct jobs --user alice --format json").json()).isEmpty();
    assertThat(slurm.asRoot("gpuacct jobs").ok()).containsPattern("(?m)^" + id + " .*alice");
    assertThat(slurm.as("bob", "ls /var/lib/gpuacct/server /var/lib/gpuacct/agent/events").err())
        .contains("server': Permission denied", "events': Permission denied");
    assertThat(
            slurm
                .as("alice", "gpuacct job --save --plot " + id + " && cat " + id + "_gpu_usage.csv")
                .ok())
        .contains("rolling mean", "job,attempt,node,index,uuid");
  }

  @Test
  void thePortTellsOfNoJobWithoutACredential() {
    Needs.programs("curl");
    String port = "curl -s http://127.0.0.1:9480";

    assertThat(slurm.asRoot(port + "/api/v1/jobs").ok()).contains("needs a token");
    assertThat(slurm.as("bob", port + "/api/v1/health").ok()).isEqualTo("ok\n");
  }

  @Test
  void anArraysTasksAreFoundByLabelByRawIdAndByTheArraysId() {
    String array =
        slurm.submit(
            "alice",
            "--array=1-3 --gres=gpu:1",
            "burn 1 4000 ${SLURM_ARRAY_TASK_ID}000 100; echo $SLURM_JOB_ID >raw.$SLURM_ARRAY_TASK_ID");

    for (int task = 1; task <= 3; task++) {
      assertBusy(slurm.awaitFinal("alice", array + "_" + task), task, 3);
    }
    assertThat(slurm.awaitFinal("alice", "$(cat raw.2)").path("job").asString())
        .isEqualTo(array + "_2");
    assertThat(slurm.awaitJob("alice", array, JsonNode::isArray).findValuesAsString("job"))
        .containsExactlyInAnyOrder(array + "_1", array + "_2", array + "_3");
    for (int task = 1; task <= 3; task++) {
      assertThat(slurm.awaitSummary(array + "_" + task, "AdminComment").get("gpu_busy_seconds"))
          .isCloseTo(task, within(0.2));
    }
  }

  @Test
  void aRequeuedJobHasAnAttemptForEachRun() {
    String id =
        slurm.submit(
            "bob",
            "--requeue --gres=gpu:1",
            "if [ -z \"$SLURM_RESTART_COUNT\" ]; then burn 1 3000 3000 100; touch ran; sleep 100; else burn 1 3000 1000 100; fi");
    Shell.eventually(() -> assertThat(slurm.root().resolve("home/bob/ran")).exists());
    slurm.asRoot("scontrol requeue " + id).ok();
    // Slurm would wait two minutes, and fails a job that restarts within the same second.
    Shell.eventually(() -> slurm.asRoot("scontrol update job " + id + " StartTime=now+3").ok());

    JsonNode second =
        slurm.awaitJob("bob", id, job -> job.path("attempt").asInt() == 2 && job.hasNonNull("end"));
    JsonNode first = slurm.awaitFinal("bob", id + " --attempt 1");
    assertBusy(first, 3, 3);
    assertBusy(second, 1, 3);
    assertThat(List.of(first.path("state").asString(), second.path("state").asString()))
        .containsExactly("requeued", "completed");
    assertThat(slurm.as("bob", "gpuacct jobs --format json").json().findValuesAsString("job"))
        .filteredOn(id::equals)
        .hasSize(2);
    assertThat(slurm.awaitSummary(id, "AdminComment").get("gpu_busy_seconds"))
        .isCloseTo(1, within(0.2));
    slurm.assertImportKnows(
        2,
        "TZ=Asia/Kolkata sacct -aDP -j "
            + id
            + " -o ALL | gpuacct import slurm - --zone Asia/Kolkata");
  }

  @Test
  void anotherToolsCommentStays() {
    String id = slurm.hold("alice", "--gres=gpu:1");
    slurm.asRoot("scontrol update jobid=" + id + " AdminComment=JS1:H4sIAAAA").ok();
    slurm.release("alice", id);

    Shell.eventually(() -> assertThat(slurm.log("node1", "up")).contains(id + " have other text"));
    assertThat(slurm.asRoot("sacct -nXP -o AdminComment -j " + id).ok())
        .isEqualTo("JS1:H4sIAAAA\n");
  }

  @Test
  void aNameCannotPoseAsAnotherRecord() {
    String name =
        "=x|\n1700000000|4242|4242|COMPLETED|1700000000|1700000100|2002|bob|1|gres/gpu=8|0|||||physics|gpu|forged|\n\033[31m";
    String id =
        slurm
            .as("carol", "sbatch --parsable --gres=gpu:1 -J \"$1\" --wrap true", name)
            .ok()
            .strip();

    assertThat(slurm.awaitFinal("carol", id).path("name").asString()).isEqualTo(name);
    slurm.asRoot("gpuacct job 4242").isRefusal(1, "no GPU job 4242");
    assertThat(slurm.as("carol", "gpuacct jobs; gpuacct job " + id).ok())
        .doesNotContain("\033", "\n1700000000");
    assertThat(slurm.as("carol", "gpuacct jobs --format csv").ok()).contains("'=x|");
  }

  @Test
  void jobsThatNeverHeldAGpuAreNotListed() {
    String waiting = slurm.submit("alice", "--hold --gres=gpu:1", "true");
    slurm.asRoot("scancel " + waiting).ok();
    String cpuOnly = slurm.submit("alice", "", "true");
    slurm.awaitGone(cpuOnly);

    // The survey that names a later job has seen these two.
    slurm.awaitFinal("alice", slurm.submit("alice", "--gres=gpu:1", "true"));
    assertThat(slurm.as("alice", "gpuacct jobs --format json").json().findValuesAsString("job"))
        .doesNotContain(waiting, cpuOnly);
  }

  @Test
  void suspendedTimeIsHeldAndNotIdleLiveAndInAnImport() {
    String id =
        slurm.submit("alice", "--gres=gpu:2", "until [ -e go.$SLURM_JOB_ID ]; do sleep 0.1; done");
    slurm.awaitJob("alice", id, job -> job.path("measured_pct").asDouble() > 0);
    slurm.asRoot("scontrol suspend " + id).ok();
    slurm.awaitJob("alice", id, job -> job.path("suspended_gpu_seconds").asDouble(0) >= 10);
    slurm.asRoot("scontrol resume " + id).ok();
    slurm.as("alice", "touch go." + id).ok();

    slurm.awaitFinal("alice", id);
    String[] recorded =
        slurm.asRoot("sacct -XPn -o Suspended -j " + id).ok().strip().split(":", -1);
    double seconds = 2 * (60.0 * Integer.parseInt(recorded[1]) + Integer.parseInt(recorded[2]));
    JsonNode job =
        slurm.awaitJob("alice", id, one -> one.path("suspended_gpu_seconds").asDouble() == seconds);
    assertThat(job.path("idle_gpu_seconds").asDouble() + seconds)
        .isCloseTo(job.path("gpu_seconds").asDouble(), within(0.1));
    String inImport = "gpuacct job " + id + " --cluster past --format json";
    slurm
        .asRoot(
            "SLURM_TIME_FORMAT=%s sacct -XP -o JobID,User,State,Start,End,Suspended,AllocTRES -j "
                + id
                + " | gpuacct import slurm - --cluster past")
        .ok();
    assertThat(slurm.asRoot(inImport).json().path("suspended_gpu_seconds").asDouble())
        .isEqualTo(seconds);
    slurm.asRoot("gpuacct import forget --cluster past").ok();
  }
}
