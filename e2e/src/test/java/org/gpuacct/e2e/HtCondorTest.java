package org.gpuacct.e2e;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** A real HTCondor under `gpuacct up`, at the default interval. */
@Tag("scheduler")
class HtCondorTest {
  private static final String UP = "up";
  private static final String STATIC_SLOT = "requirements = SlotID == 2";
  private static final String DYNAMIC_SLOT = "requirements = SlotID == 1";

  private static final String BURN =
      """
      #!/bin/bash
      echo "$CUDA_VISIBLE_DEVICES" >>"/run/cluster/tmp/gpus.$1"
      exec /run/cluster/bin/load node1 "$(grep -o '.,' <<<"$CUDA_VISIBLE_DEVICES," | tr -d ,)" "${@:2}"
      """;

  @TempDir static Path folder;
  @AutoClose private static Cluster pool;

  @BeforeEach
  void startOnce() throws IOException {
    if (pool != null) {
      return;
    }

    // The manual's own expression, for jobs that ask for it, with 8 seconds for 4 hours.
    String hold =
        Shell.read(Needs.CHECKOUT.resolve("docs/admin/htcondor.md"))
            .lines()
            .filter(line -> line.startsWith("SYSTEM_PERIODIC_HOLD"))
            .map(
                line ->
                    line.replace("14400", "8")
                        .replace("JobStatus == 2", "Holdable =?= true && JobStatus == 2"))
            .collect(Collectors.joining("\n"));
    String configure =
        """
        cat >>/etc/condor/condor_config <<'END'
        STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) SITE
        STARTD_CRON_SITE_PERIOD = 5
        STARTD_CRON_SITE_EXECUTABLE = /bin/echo
        STARTD_CRON_SITE_ARGS = SiteCheck=true
        STARTER_JOB_HOOK_KEYWORD = SITE
        SITE_HOOK_PREPARE_JOB = /run/cluster/bin/prepare
        PERIODIC_EXPR_INTERVAL = 2
        SLOT_TYPE_1.STARTER_UPDATE_INTERVAL = 2
        SHADOW_QUEUE_UPDATE_INTERVAL = 2
        %s
        END
        printf '#!/bin/sh\\ntouch /run/cluster/tmp/prepared.$(id -un)\\n' | install /dev/stdin /run/cluster/bin/prepare
        gpuacct setup htcondor >>/etc/condor/condor_config.local
        """
            .formatted(hold);
    pool =
        new Cluster(
            folder, "htcondor", Map.of("HTCONDOR", programs().toString()), 1, "10s", configure, "");
    Shell.write(pool.root().resolve("bin/burn"), BURN);
    pool.start("node1", UP);
  }

  static Path programs() {
    Path programs =
        Path.of(
            requireNonNullElse(
                System.getenv("HTCONDOR"), Needs.CHECKOUT.resolve(".build/htcondor").toString()));
    Needs.that(Files.isDirectory(programs), "HTCondor, which ./check unpacks as root on Debian");
    return programs;
  }

  @AfterEach
  void emptyTheQueue() {
    if (pool != null) {
      pool.asRoot("condor_rm -all");
    }
  }

  /** Returns the cluster's id. A job's arguments are those of {@link Cluster}'s load. */
  private static String submit(String user, int gpus, String load, String... more) {
    String description =
        String.join(
            "\n",
            "executable = /run/cluster/bin/burn",
            "transfer_executable = false",
            "arguments = $(Cluster).$(Process) " + load,
            "request_gpus = " + gpus,
            "log = $(Cluster).$(Process).log",
            String.join("\n", more));
    return pool.as(
            user,
            "condor_submit -terse <<<\"$1\"",
            description + (description.contains("\nqueue") ? "" : "\nqueue"))
        .ok()
        .split("\\.", 2)[0];
  }

  private static Map<String, Double> awaitAd(String command, String attribute) {
    Shell.eventually(
        () ->
            assertThat(pool.asRoot(command + " -long").ok())
                .containsPattern("\n" + attribute + " = \\d"));
    return Shell.figures(pool.asRoot(command + " -long").ok());
  }

  private static Map<String, Double> awaitSlot(String job) {
    return awaitAd(
        "condor_status -direct node1.example.org -constraint 'JobId == \"" + job + "\"'",
        "GPUsAverageUsage");
  }

  private static List<Map<String, Double>> histories(String job) {
    return List.of(
        awaitAd("condor_history -limit 1 " + job, "ClusterId"),
        awaitAd(
            "condor_history -file /run/cluster/log/startd_history -limit 1 " + job, "ClusterId"));
  }

  private static void assertRecorded(
      String job, double gpusBusy, double tolerance, double memoryMib) {
    assertThat(histories(job))
        .allSatisfy(
            ad -> {
              assertThat(ad.get("GPUsAverageUsage"))
                  .as("%s of %s", ad, job)
                  .isCloseTo(gpusBusy, within(tolerance));
              assertThat(ad).containsEntry("GPUsMemoryUsage", memoryMib);
              assertThat(ad.get("GPUsMeasuredSecondsUsage")).isGreaterThan(1);
            });
  }

  private static double gpusBusy(JsonNode job) {
    return job.path("utilization_pct").asDouble() / 100 * job.path("gpu_count").asInt();
  }

  @Test
  void aThreeSecondJobHasItsUsageInBothHistoriesAndTheEventLog() {
    String id =
        submit(
                "alice",
                2,
                "30 100 50 1000",
                "batch_name = a\tb|c",
                "accounting_group = physics",
                DYNAMIC_SLOT)
            + ".0";

    JsonNode job = pool.awaitFinal("alice", id);

    assertRecorded(id, gpusBusy(job), 0.15, 1000);
    assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(3, within(0.2));
    assertThat(
            Stream.of("job", "name", "user", "account", "state")
                .map(field -> job.path(field).asString()))
        .containsExactly(id, "a b|c", "alice", "physics", "completed");
    assertThat(job.findValuesAsString("uuid").stream().map(uuid -> uuid.substring(0, 12)))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Shell.read(pool.root().resolve("tmp/gpus." + id)).strip().split(", ?", -1))
                .map(uuid -> uuid.substring(0, 12))
                .toList());
    assertThat(pool.root().resolve("home/alice/" + id + ".log"))
        .content()
        .containsPattern("GPUs +: +[01]\\.?\\d* +2 +2")
        .containsPattern("(?i)GpusMemory \\(MB\\) +: +1000");
    pool.as("bob", "gpuacct job " + id).isRefusal(1, "no GPU job");
  }

  @ParameterizedTest
  @ValueSource(strings = {STATIC_SLOT, DYNAMIC_SLOT})
  void aJobOnAReusedClaimInheritsNothing(String slot) {
    String cluster =
        submit(
            "bob",
            2,
            "1 3000 $(busy) $(memory)",
            slot,
            "request_cpus = " + (slot.equals(STATIC_SLOT) ? 1 : 16),
            "queue busy, memory from (\n3000, 5000\n0, 0\n)");

    JsonNode busy = pool.awaitFinal("bob", cluster + ".0");
    JsonNode idle = pool.awaitFinal("bob", cluster + ".1");

    assertThat(idle.findValuesAsString("uuid")).isEqualTo(busy.findValuesAsString("uuid"));
    assertThat(idle.path("utilization_pct").doubleValue()).isLessThan(0.1);
    assertRecorded(cluster + ".0", gpusBusy(busy), 0.2, 5000);
    assertRecorded(cluster + ".1", 0, 0.002, 0);
    assertThat(pool.awaitJob("bob", cluster, JsonNode::isArray)).hasSize(2);
  }

  @Test
  void usageOutlastsAReconfigARestartOfTheAgentAndAGpuThatHangs() {
    String id = submit("alice", 2, "6000 100 80 2000", STATIC_SLOT) + ".0";
    Shell.eventually(
        () -> assertThat(awaitSlot(id)).containsKeys("DeviceGPUsAverageUsage", "GPUsMemoryUsage"));
    assertThat(awaitAd("condor_q " + id, "GPUsAverageUsage"))
        .containsEntry("GPUsMemoryUsage", 2000.0);

    pool.driver("node1").quirks(0, "hang");
    pool.asRoot("condor_reconfig").ok();
    Shell.eventually(() -> assertThat(pool.log("node1", UP)).contains("hangs"));
    pool.driver("node1").quirks(0, "lost");
    pool.kill("node1", UP);
    pool.start("node1", UP);
    double before = pool.awaitJob("alice", id, _ -> true).path("gpu_seconds").asDouble();
    pool.awaitJob("alice", id, job -> job.path("gpu_seconds").asDouble() > before + 5);
    assertThat(awaitSlot(id).get("DeviceGPUsAverageUsage")).isCloseTo(0.8, within(0.03));
    pool.as("alice", "condor_rm " + id).ok();
    JsonNode job = pool.awaitFinal("alice", id);
    pool.driver("node1").quirks(0, "");

    assertThat(job.path("state").asString()).isEqualTo("cancelled");
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99);
    assertRecorded(id, gpusBusy(job), 0.05, 2000);
  }

  @Test
  void anEvictedJobHasAnAttemptAndUsageForEachRun() {
    Shell.write(
        pool.root().resolve("bin/twice"),
        """
        #!/bin/bash
        mkdir "/run/cluster/tmp/ran.$1" && exec /run/cluster/bin/burn "$1" 6000 100 100 900
        exec /run/cluster/bin/burn "$1" 30 100 20 300
        """);
    String id = submit("bob", 1, "", DYNAMIC_SLOT, "executable = /run/cluster/bin/twice") + ".0";
    awaitSlot(id);
    pool.asRoot("condor_vacate_job " + id).ok();

    JsonNode second =
        pool.awaitJob("bob", id, job -> job.path("attempt").asInt() == 2 && job.hasNonNull("end"));
    JsonNode first =
        pool.awaitJob(
            "bob", id + " --attempt 1", job -> job.path("state").asString().equals("requeued"));

    assertThat(first.path("utilization_pct").asDouble()).isGreaterThan(50);
    assertThat(second.path("busy_gpu_seconds").asDouble()).isCloseTo(0.6, within(0.1));
    assertRecorded(id, gpusBusy(second), 0.05, 300);
    // Given a job's id, it stops at the first record.
    pool.assertImportKnows(
        2,
        "condor_history -startd -long -constraint ClusterId=="
            + id.replace(".0", "")
            + " | gpuacct import htcondor -");
    pool.assertImportKnows(1, "condor_history -json " + id + " | gpuacct import htcondor -");
    pool.assertImportKnows(
        2, "gpuacct import htcondor /run/cluster/home/bob/" + id + ".log --user bob");
  }

  @Test
  void aRunThatOutlastsItsScheddIsOneAttemptAndWithinThePolicysReach() {
    String id = submit("alice", 1, "1 600000 0 100", DYNAMIC_SLOT) + ".0";
    awaitSlot(id);
    pool.asRoot("pkill -KILL -x 'condor_s(chedd|hadow)'").ok();
    Shell.eventually(
        () ->
            assertThat(
                    pool.asRoot(
                            "condor_q " + id + " -af JobStatus NumShadowStarts NumJobReconnects")
                        .ok())
                .isEqualTo("2 2 1\n"));

    try (PolicyTrial trial = new PolicyTrial(pool, 20, 1, "")) {
      trial.awaitWarnedAndHeld("alice", id);
    }

    JsonNode job = pool.awaitFinal("alice", id);
    assertThat(job.path("attempt").asInt()).isOne();
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99);
  }

  @Test
  void aWarningReachesTheJobsErrorFile() {
    String id =
        submit("alice", 1, "", "executable = /bin/sleep", "arguments = 601", "error = warned.err");
    try {
      PolicyTrial.assertAWarningReachesTheErrorFileOf(pool, "[^ ]*(sleep|exe) 601");
    } finally {
      pool.asRoot("condor_rm " + id);
    }
    pool.awaitFinal("alice", id + ".0");
  }

  @Test
  void theShortestJobsHaveAUsageAndOneWithNoGpuHasNone() {
    String brief = submit("bob", 1, "", "executable = /bin/true", "queue 4");
    // On a static slot, or one that another job has left, it would hold that slot's GPUs.
    String plain =
        submit(
                "bob",
                0,
                "",
                "executable = /bin/sleep",
                "arguments = 3",
                "requirements = TARGET.PartitionableSlot =?= true || TARGET.GPUs =?= 0")
            + ".0";

    // On a starved host one may end before the agent has had a turn, and is then unknown.
    assertThat(
            IntStream.range(0, 4)
                .boxed()
                .flatMap(i -> histories(brief + "." + i).stream())
                .map(ad -> ad.get("GPUsAverageUsage"))
                .filter(Objects::nonNull))
        .containsOnly(0.0);
    assertThat(histories(plain))
        .allSatisfy(ad -> assertThat(ad).doesNotContainKey("GPUsAverageUsage"));
  }

  @Test
  void suspendedTimeIsHeldAndNotIdle() {
    String id = submit("alice", 2, "1 600000 0 100", DYNAMIC_SLOT) + ".0";
    awaitSlot(id);
    pool.asRoot("condor_suspend " + id).ok();
    Shell.eventually(
        () ->
            assertThat(
                    pool.asRoot(
                            "condor_q "
                                + id
                                + " -af 'LastSuspensionTime > 0 && time() - LastSuspensionTime > 5'")
                        .ok())
                .contains("true"));
    pool.asRoot("condor_continue " + id).ok();
    double seconds =
        awaitAd(
                "condor_q " + id + " -constraint 'CumulativeSuspensionTime > 0'",
                "CumulativeSuspensionTime")
            .get("CumulativeSuspensionTime");
    pool.as("alice", "condor_rm " + id).ok();

    JsonNode job =
        pool.awaitJob("alice", id, one -> one.path("state").asString().equals("cancelled"));
    assertThat(job.path("suspended_gpu_seconds").asDouble()).isEqualTo(2 * seconds);
    assertThat(job.path("idle_gpu_seconds").asDouble() + 2 * seconds)
        .isCloseTo(job.path("gpu_seconds").asDouble(), within(0.5));
  }

  @Test
  void jobsFindTheirSlotsWhateverTheStartersLogsAreCalled() {
    try {
      for (String name : List.of("JobId", "false")) {
        pool.asRoot(
                "echo STARTER_LOG_NAME_APPEND = "
                    + name
                    + " >>/etc/condor/condor_config.local; condor_reconfig")
            .ok();
        Shell.eventually(
            () ->
                assertThat(pool.asRoot("condor_config_val -startd STARTER_LOG_NAME_APPEND").ok())
                    .contains(name));
        String cluster =
            submit("bob", 1, "120 100 $(busy) 100", DYNAMIC_SLOT, "queue busy in (20, 60, 100)");
        for (int i = 0; i < 3; i++) {
          JsonNode job = pool.awaitFinal("bob", cluster + "." + i);
          assertThat(job.path("busy_gpu_seconds").asDouble())
              .as(name)
              .isCloseTo(12 * (0.2 + 0.4 * i), within(0.3));
          assertRecorded(cluster + "." + i, gpusBusy(job), 0.1, 100);
        }
      }
    } finally {
      pool.asRoot(
              "sed -i /STARTER_LOG_NAME_APPEND/d /etc/condor/condor_config.local; condor_reconfig")
          .ok();
    }
  }

  @Test
  void theManualsExpressionHoldsAnIdleJobAndNoBusyOne() {
    String busy = submit("bob", 1, "6000 100 10 100", "+Holdable = true", DYNAMIC_SLOT) + ".0";
    String idle = submit("bob", 1, "6000 100 0 100", "+Holdable = true", DYNAMIC_SLOT) + ".0";

    Shell.eventually(
        () ->
            assertThat(pool.asRoot("condor_q " + idle + " -af HoldReason").ok())
                .contains("GPUs idle"));

    assertThat(pool.awaitFinal("bob", idle).path("state").asString()).isEqualTo("held");
    assertThat(awaitAd("condor_q " + busy, "GPUsIdleSecondsUsage"))
        .containsEntry("JobStatus", 2.0)
        .containsEntry("GPUsIdleSecondsUsage", 0.0);

    // No agent measures its second run.
    pool.kill("node1", UP);
    try {
      pool.as("bob", "condor_release " + idle).ok();
      Shell.eventually(
          () ->
              assertThat(
                      pool.asRoot(
                              "condor_q "
                                  + idle
                                  + " -af JobStatus 'time() - JobCurrentStartDate > 14' NumShadowStarts")
                          .ok())
                  .isEqualTo("2 true 2\n"));
      assertThat(
              pool.asRoot("condor_q " + idle + " -af GPUsAverageUsage GPUsIdleSecondsUsage").ok())
          .isEqualTo("undefined undefined\n");
    } finally {
      pool.start("node1", UP);
    }
  }

  @Test
  void aJobOnAGpuThatCannotBeReadGetsNoUtilization() {
    pool.driver("node1").quirks(6, "no-utilization");
    pool.driver("node1").quirks(7, "no-utilization");
    String id = submit("alice", 2, "1 3000 3000 100", STATIC_SLOT) + ".0";

    List<Map<String, Double>> ads = histories(id);
    pool.driver("node1").quirks(6, "");
    pool.driver("node1").quirks(7, "");

    assertThat(ads)
        .allSatisfy(
            ad ->
                assertThat(ad)
                    .containsEntry("GPUsMeasuredSecondsUsage", 0.0)
                    .doesNotContainKeys("GPUsAverageUsage", "DeviceGPUsAverageUsage"));
  }

  @Test
  void aJobsOwnerCanChangeNeitherItsGpusNorItsRecord() {
    Path victim = Shell.write(pool.root().resolve("victim"), "Secret = 1\n");
    Shell.write(
        pool.root().resolve("bin/forge"),
        """
        #!/bin/bash
        cd "$_CONDOR_SCRATCH_DIR"
        rm -f .machine.ad .update.ad
        echo 'AssignedGPUs = "GPU-abc01000"' >.machine.ad
        ln -s /run/cluster htcondor
        ln -s /run/cluster/victim .update.ad
        sleep 2
        rm -f .update.ad; mkfifo .update.ad
        until /run/cluster/bin/gpuacct job >/run/cluster/tmp/own; do sleep 0.2; done
        exec sleep 600
        """);
    String id =
        submit(
                "alice",
                2,
                "",
                STATIC_SLOT,
                "executable = /run/cluster/bin/forge",
                "+AssignedGPUs = \"GPU-abc01000\"",
                "environment = PATH=/usr/bin")
            + ".0";
    Shell.eventually(
        () -> assertThat(pool.root().resolve("tmp/own")).content().contains("Job          " + id));
    for (String edit :
        List.of(
            "NumShadowStarts=7",
            "JobCurrentStartDate=1700000000",
            "GlobalJobId='\"x\"'",
            "InteractiveJob=true")) {
      assertThat(pool.as("alice", "condor_qedit " + id + " " + edit).status()).as(edit).isNotZero();
    }
    // As on an access point that lacks gpuacct's lines.
    pool.asRoot("condor_qedit " + id + " NumShadowStarts=7 JobCurrentStartDate=1700000000").ok();
    // The survey that names a later job has seen the edit.
    pool.awaitFinal("bob", submit("bob", 1, "1 1000 0 0", DYNAMIC_SLOT) + ".0");

    JsonNode running = pool.awaitJob("alice", id + " --attempt 1", _ -> true);
    pool.as("alice", "condor_rm " + id).ok();
    JsonNode job = pool.awaitFinal("alice", id + " --attempt 1");

    assertThat(running.path("state").asString()).isEqualTo("running");
    assertThat(job.findValuesAsString("uuid"))
        .containsExactly(pool.driver("node1").uuid(6), pool.driver("node1").uuid(7));
    assertThat(job.path("gpu_seconds").asDouble()).isGreaterThan(6);
    assertThat(victim).hasContent("Secret = 1");
    assertThat(pool.root().resolve(".update.ad")).doesNotExist();
    assertThat(histories(id))
        .allSatisfy(ad -> assertThat(ad).containsEntry("GPUsAverageUsage", 0.0));
  }

  @Test
  void theSitesCronJobAndHookStillRunAndSetupHasNothingToAdd() {
    pool.awaitFinal("carol", submit("carol", 1, "1 1000 0 0") + ".0");

    assertThat(pool.root().resolve("tmp/prepared.carol")).exists();
    assertThat(pool.asRoot("condor_status -direct node1.example.org -af SiteCheck").ok())
        .contains("true");
    Shell.Result again = pool.asRoot("gpuacct setup htcondor");
    assertThat(again.ok()).isEmpty();
    assertThat(again.err()).contains("other users can often read");
  }

  @Test
  void undoingTheSetupLeavesTheSitesCronJob() {
    assertThat(pool.doctor("hooks")).startsWith("ok");
    try {
      pool.asRoot("gpuacct setup htcondor --undo | sh; condor_reconfig").ok();

      assertThat(pool.asRoot("condor_config_val -dump").ok())
          .doesNotContainIgnoringCase("cron_gpuacct");
      assertThat(pool.asRoot("condor_config_val STARTD_CRON_JOBLIST").ok())
          .contains("SITE")
          .doesNotContain("GPUACCT");
      Shell.eventually(
          () ->
              assertThat(pool.doctor("hooks"))
                  .startsWith("failed")
                  .contains("gpuacct setup htcondor"));
    } finally {
      pool.asRoot("gpuacct setup htcondor >>/etc/condor/condor_config.local; condor_reconfig").ok();
      Shell.eventually(() -> assertThat(pool.doctor("hooks")).startsWith("ok"));
    }
  }

  @Test
  void usageIsWrittenWithTheServerDownAndNotOnceItIsSwitchedOff() {
    String configuration = "/etc/gpuacct/gpuacct.toml";
    pool.kill("node1", UP);
    pool.start("node1", "agent");
    try {
      assertRecorded(submit("alice", 1, "30 100 100 700", DYNAMIC_SLOT) + ".0", 0.9, 0.11, 700);
      pool.kill("node1", "agent");
      pool.asRoot("sed -i '1i write_back.enabled = false' " + configuration).ok();
      pool.start("node1", "agent");
      assertThat(histories(submit("alice", 1, "20 100 100 700") + ".0"))
          .allSatisfy(
              ad ->
                  assertThat(ad)
                      .doesNotContainKeys("GPUsAverageUsage", "GPUsMeasuredSecondsUsage"));
    } finally {
      pool.kill("node1", "agent");
      pool.asRoot("sed -i /write_back/d " + configuration).ok();
      pool.start("node1", UP);
    }
  }

  @Test
  void aJobWithNoGpuThatUsesOneIsUnassignedUse() {
    String id =
        submit(
                "carol",
                0,
                "",
                DYNAMIC_SLOT,
                "executable = /run/cluster/bin/load",
                "arguments = node1 5 1 600000 0 0")
            + ".0";

    pool.awaitUnassigned("carol", id, pool.driver("node1").uuid(5));

    assertThat(pool.asRoot("gpuacct unassigned --format json").json()).hasSize(1);
  }

  @Test
  void thePolicyWarnsAndHoldsAnIdleJobAndItsGpuGoesToTheNext() {
    String idle = submit("alice", 1, "1 600000 0 100", DYNAMIC_SLOT) + ".0";
    String busy = submit("bob", 3, "1 600000 600000 100", DYNAMIC_SLOT) + ".0";
    String bursty = submit("bob", 1, "100 7000 400 100", DYNAMIC_SLOT) + ".0";
    String unread = submit("bob", 1, "1 600000 0 100", DYNAMIC_SLOT) + ".0";
    List<String> uuids =
        Stream.of(idle, busy, bursty, unread)
            .map(
                job ->
                    pool.awaitJob("root", job, report -> report.at("/gpus/0/uuid").isString())
                        .at("/gpus/0/uuid")
                        .asString())
            .toList();
    int lost = Integer.parseInt(uuids.getLast().substring(35));
    pool.driver("node1").quirks(lost, "lost");
    String next = submit("carol", 1, "1 600000 600000 100", DYNAMIC_SLOT) + ".0";

    try (PolicyTrial trial = new PolicyTrial(pool, 20, 1, "")) {
      trial.awaitWarnedAndHeld("alice", idle);
      assertThat(pool.as("alice", "condor_q -hold -af HoldReason").ok())
          .contains("gpuacct: held by rule idle");
      pool.awaitJob(
          "carol", next, job -> job.at("/gpus/0/uuid").asString("").equals(uuids.getFirst()));
      trial.areLeftAlone(busy, bursty, unread);
    } finally {
      pool.driver("node1").quirks(lost, "");
    }
  }

  @Test
  void doctorsJobPassesAndTheNodeIsListed() {
    pool.assertDoctorsJobPassesAndTheNodeIsListed(
        "condor_drain node1.example.org", "condor_drain -cancel node1.example.org");
  }
}
