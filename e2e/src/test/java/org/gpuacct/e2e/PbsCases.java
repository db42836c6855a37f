package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What holds on PBS, whether it is the double or a real one. Node3 has no agent. */
@Tag("scheduler")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PbsCases {
  private static final String STEWARD = "agent --steward";

  static final String ASSIGNING_HOOK =
      """
      qmgr <<END
      create hook assign
      set hook assign event="execjob_begin,execjob_end", order=100
      import hook assign application/x-python default $CLUSTERS/../fake-pbs/assign.py
      END
      """;

  /** Takes MILLISECONDS, and then NODE:BUSY_PCT for each node whose assigned GPUs are to work. */
  private static final String BURN =
      """
      #!/bin/bash
      for place in "${@:2}"; do
        minors=$(grep -o '.,' <<<"$(<"/run/cluster/${place%:*}/pbs/aux/$PBS_JOBID.env")," | tr -d ,)
        /run/cluster/bin/load "${place%:*}" "$minors" $(($1 / 100)) 100 "${place#*:}" "${place#*:}00" &
      done
      wait
      """;

  /** The hook is made patient, so that exact records do not depend on the speed of this host. */
  private static final String SETUP =
      """
      gpuacct setup pbs | qmgr -a
      qmgr -c 'set hook gpuacct event-=exechost_periodic'
      for agent in /var/lib/gpuacct/agent /run/cluster/node{2,3}/agent; do mkdir -p $agent; echo ms=10000 >$agent/hook-wait; done
      """;

  @AutoClose private Cluster pbs;
  private Path folder;

  /** The installed PBS, or the empty text for the double. */
  abstract String pbsExec();

  @BeforeAll
  void keep(@TempDir Path temporary) {
    folder = temporary;
  }

  @BeforeEach
  void startOnce() throws IOException {
    if (pbs != null) {
      return;
    }
    String configure = ASSIGNING_HOOK + SETUP + SETUP;
    pbs = new Cluster(folder, "pbs", Map.of("PBS_EXEC", pbsExec()), 3, "2s", configure, "");
    Shell.write(pbs.root().resolve("bin/burn"), BURN);
    pbs.start("node1", "server");
    pbs.start("node1", STEWARD);
    pbs.start("node2", "agent");
  }

  /** Places read as in {@code node1:4+node2:0}. */
  private String submit(String user, String places, String options, String script) {
    String select =
        places.replaceAll("(node\\d):(\\d)", "1:host=$1:ngpus=$2").replace(":ngpus=0", "");
    Path file =
        Shell.write(
            pbs.root().resolve("tmp/job" + script.hashCode()),
            "#!/bin/bash\nPATH=$PATH:/run/cluster/bin:/run/pbs/bin\n" + script);
    return pbs.as(
            user,
            "qsub "
                + options
                + " -l select="
                + select
                + " -- /run/cluster/tmp/"
                + file.getFileName())
        .ok()
        .strip();
  }

  private String awaitRecord(String type, String job) {
    String grep =
        "grep -ahF ';" + type + ";" + job + ";' /run/cluster/head/pbs/server_priv/accounting/*";
    Shell.eventually(() -> pbs.asRoot(grep).ok());
    return pbs.asRoot(grep).ok();
  }

  private void awaitMeasured(String user, String job) {
    pbs.awaitJob(
        user, "'" + job + "'", running -> running.path("busy_gpu_seconds").asDouble(0) > 1);
  }

  /** Runs checks on the hook with a change to its text, given as a command of sed. */
  private void withHook(String change, Runnable checks) {
    String load =
        "qmgr -c 'import hook gpuacct application/x-python default /run/cluster/tmp/hook.py'";
    String copy = "sed '%s' /var/lib/gpuacct/agent/pbs-hook.py >/run/cluster/tmp/hook.py; ";
    pbs.asRoot(copy.formatted(change) + load).ok();
    try {
      checks.run();
    } finally {
      pbs.asRoot(copy.formatted("") + load).ok();
    }
  }

  /** Hosts start and stop at slightly different times, which weights them differently. */
  private static void assertAgree(String record, JsonNode job) {
    Map<String, Double> used = Shell.figures(record);
    assertThat(used.get("gpu_pct"))
        .as(record)
        .isCloseTo(job.path("utilization_pct").asDouble(), within(3.0));
    assertSumsAgree(record, job);
  }

  private static void assertSumsAgree(String record, JsonNode job) {
    Map<String, Double> used = Shell.figures(record);
    assertThat(used.get("gpu_busy_seconds"))
        .isCloseTo(job.path("busy_gpu_seconds").asDouble(), within(0.11));
    assertThat(used.get("gpu_measured_seconds"))
        .isCloseTo(job.path("gpu_seconds").asDouble(), within(0.11));
    assertThat(used.get("gpu_energy_joules"))
        .isCloseTo(job.path("energy_joules").asDouble(), within(1.1));
  }

  @Test
  void theRecordHasTheTrueMeanOverUnequalHosts() {
    String id =
        submit(
            "alice",
            "node1:3+node2:1+node1:1",
            "-N train -P physics",
            "burn 15000 node1:90 node2:40");

    String record = awaitRecord("E", id);
    JsonNode job = pbs.awaitFinal("alice", id);

    assertAgree(record, job);
    assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(5 * 15 * 0.8, within(0.5));
    assertThat(Shell.figures(record).get("gpu_pct")).isBetween(70.0, 80.1);
    assertThat(record)
        .contains("\"node1\": \"9000mb\"", "\"node2\": \"4000mb\"", "resources_used.walltime=");
    assertThat(
            Stream.of("job", "name", "user", "account", "partition", "state", "gpu_count")
                .map(field -> job.path(field).asString()))
        .containsExactly(id, "train", "alice", "physics", "workq", "completed", "5");
    assertThat(pbs.awaitFinal("alice", id.replace(".head", ""))).isEqualTo(job);
  }

  @Test
  void aFirstHostWithoutGpusOrAgentLosesNothing() {
    String id =
        submit(
            "bob",
            "node3:0+node1:1+node2:2",
            "-N numbered",
            "burn 3000 node1:100 node2:10; exit 3");

    String record = awaitRecord("E", id);
    JsonNode job = pbs.awaitFinal("bob", id);

    assertSumsAgree(record, job);
    assertThat(record)
        .doesNotContain(".gpu_pct=")
        .containsPattern("gpu_host_pct='[^']*\"node1\": [6-9]\\d");
    assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(3.6, within(0.2));
    assertThat(job.path("state").asString()).isEqualTo("failed");
  }

  @Test
  void eachSubjobHasItsOwnFigures() {
    String array =
        submit(
            "alice",
            "node1:1",
            "-J 1-2",
            "burn 3000 node1:$((PBS_ARRAY_INDEX * 40)); gpuacct job >own.$PBS_ARRAY_INDEX");

    for (int index = 1; index <= 2; index++) {
      String id = array.replace("[]", "[" + index + "]");
      JsonNode job = pbs.awaitFinal("alice", "'" + id + "'");
      assertAgree(awaitRecord("E", id), job);
      assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(1.2 * index, within(0.1));
      assertThat(pbs.root().resolve("home/alice/own." + index)).content().contains(id);
    }
    assertThat(pbs.awaitJob("alice", "'" + array.replace(".head", "") + "'", JsonNode::isArray))
        .hasSize(2);
  }

  @Test
  void aRerunHasARecordAndAnAttemptForEachRun() {
    String id =
        submit(
            "bob",
            "node1:1+node2:1",
            "",
            "if mkdir ran.$PBS_JOBID; then burn 600000 node1:100 node2:100; else burn 2000 node1:20 node2:0; fi");
    awaitMeasured("bob", id);
    pbs.asRoot("qrerun " + id).ok();

    JsonNode second =
        pbs.awaitJob("bob", id, job -> job.path("attempt").asInt() == 2 && job.hasNonNull("end"));
    JsonNode first =
        pbs.awaitJob(
            "bob", id + " --attempt 1", job -> job.path("state").asString().equals("requeued"));

    assertAgree(awaitRecord("R", id), first);
    assertAgree(awaitRecord("E", id), second);
    assertThat(pbs.as("bob", "gpuacct jobs --format json").json().findValuesAsString("job"))
        .filteredOn(id::equals)
        .hasSize(2);
  }

  @Test
  void jobsThatAreDeletedOrRunOutOfTimeGetTheirFigures() {
    String deleted = submit("alice", "node2:1", "", "burn 600000 node2:70");
    String late = submit("alice", "node2:1", "-l walltime=3", "burn 600000 node2:30");
    awaitMeasured("alice", deleted);
    pbs.asRoot("qdel " + deleted).ok();

    for (Map.Entry<String, String> ending :
        Map.of(deleted, "cancelled", late, "timeout").entrySet()) {
      JsonNode job = pbs.awaitFinal("alice", ending.getKey());
      assertAgree(awaitRecord("E", ending.getKey()), job);
      assertThat(job.path("state").asString()).isEqualTo(ending.getValue());
    }
  }

  @Test
  void whereNothingWasMeasuredTheRecordNeverSaysZero() {
    String alone = submit("bob", "node3:2", "", "sleep 1");
    String behind = submit("bob", "node1:0+node3:2", "", "sleep 1");
    String half = submit("bob", "node1:1+node3:1", "", "burn 2000 node1:100");

    assertThat(Shell.figures(awaitRecord("E", alone)))
        .containsEntry("Exit_status", 0.0)
        .containsEntry("gpu_measured_seconds", 0.0)
        .doesNotContainKeys("gpu_pct", "gpu_busy_seconds", "gpu_energy_joules");
    assertThat(Shell.figures(awaitRecord("E", behind)))
        .containsEntry("gpu_measured_seconds", 0.0)
        .doesNotContainKey("gpu_pct");
    assertThat(awaitRecord("E", half)).contains("\"node3\": null");
    assertThat(Shell.figures(awaitRecord("E", half)).get("gpu_busy_seconds"))
        .isCloseTo(2, within(0.11));
    assertThat(pbs.awaitFinal("bob", alone).path("measured_pct").doubleValue()).isZero();
  }

  @Test
  void withoutAnAssignmentProcessesTellWhoseAGpuIs() {
    Shell.Running stranger = pbs.startAs("alice", "PBS_JOBID=any load node1 5 80 100 100 1");
    String id =
        submit(
            "alice",
            "node1:2+node2:1",
            "-N unassigned",
            "cp /bin/bash 'my (odd) name'; CUDA_VISIBLE_DEVICES=5 './my (odd) name' /run/cluster/bin/load node1 3 40 100 50 1 & pbsdsh -n 1 -- /run/cluster/bin/load node2 6 40 100 100 1; wait");

    JsonNode job = pbs.awaitFinal("alice", id);
    stranger.finish();
    pbs.awaitUnassigned("alice", "", pbs.driver("node1").uuid(5));

    assertThat(job.path("gpus").findValues("uuid"))
        .extracting(uuid -> uuid.asString(""))
        .containsExactlyInAnyOrder(pbs.driver("node1").uuid(3), pbs.driver("node2").uuid(6), "");
    assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(6, within(0.2));
    assertThat(Shell.figures(awaitRecord("E", id)).get("gpu_busy_seconds"))
        .isCloseTo(6, within(0.2));

    JsonNode whole =
        pbs.awaitFinal("alice", submit("alice", "node2:8", "-N unassigned", "sleep 1"));
    assertThat(
            List.of(
                whole.path("utilization_pct").doubleValue(),
                whole.path("measured_pct").doubleValue()))
        .containsExactly(0.0, 100.0);
  }

  @Test
  void theRecordNeedsNoServerAndOutlastsARestartOfTheAgent() {
    String id = submit("bob", "node2:2", "", "burn 600000 node2:60");
    awaitMeasured("bob", id);
    pbs.kill("node2", "agent");
    pbs.start("node2", "agent");
    double before = pbs.awaitJob("bob", id, _ -> true).path("gpu_seconds").asDouble();
    pbs.awaitJob("bob", id, job -> job.path("gpu_seconds").asDouble() > before + 6);
    pbs.kill("node1", "server");
    pbs.asRoot("qdel " + id).ok();

    String record = awaitRecord("E", id);
    pbs.start("node1", "server");

    assertAgree(record, pbs.awaitFinal("bob", id));
  }

  @Test
  void aMissingResourceOrABrokenFolderCostsTheJobNothing() {
    pbs.asRoot(
            "cd /run/cluster/node3/agent; until test -f pbs-jobs; do rm -rf pbs-jobs; touch pbs-jobs; done")
        .ok();
    // A real server lets go only of a resource that no job in its history has.
    withHook(
        "s/gpu_memory_peak\"/gpu_nowhere\"/",
        () ->
            Shell.eventually(
                () ->
                    assertThat(awaitRecord("E", submit("bob", "node1:1+node3:1", "", "true")))
                        .contains(
                            "Exit_status=0", "resources_used.walltime=", "gpu_measured_seconds=")
                        .doesNotContain("gpu_memory_peak")));

    pbs.asRoot("rm /run/cluster/node3/agent/pbs-jobs").ok();
    String log = pbs.asRoot("cat /run/cluster/node3/pbs/mom_logs/*").ok();
    assertThat(log).doesNotContain("encountered an exception");
    // A real one may be unable to log for a hook.
    if (pbsExec().isEmpty()) {
      assertThat(log).contains("gpuacct: FileExistsError");
    }
  }

  /** It runs only here, since a late run may replace a job's final figures. */
  @Test
  void thePeriodicHookFillsQstatAndMakesUpForMissedEvents() {
    String lost =
        "version=1\njob=999.head\nnode=node2\nuser=carol\ngpus=1\nassigned=7\nkind=grant\nend\n";
    pbs.asRoot(
            "cd /run/cluster/node2/agent; mkdir -p pbs-jobs; printf '"
                + lost
                + "' >pbs-jobs/999.head.1; cp pbs-jobs/999.head.1 events")
        .ok();
    pbs.asRoot("qmgr -c 'set hook gpuacct event+=exechost_periodic, freq=1'").ok();

    withHook(
        "s/^OVERLAP_SECONDS = .*/OVERLAP_SECONDS = 3/; s/grant(event.job, time.time())/pass/",
        () -> {
          String id = submit("alice", "node1:1+node2:1", "", "burn 600000 node1:100 node2:60");
          Shell.eventually(
              () -> {
                JsonNode used =
                    pbs.as("alice", "qstat -f -F json " + id)
                        .json()
                        .path("Jobs")
                        .path(id)
                        .path("resources_used");
                assertThat(used.path("gpu_pct").asDouble(0)).isBetween(60.0, 80.5);
              });
          assertThat(pbs.awaitJob("alice", id, _ -> true).findValuesAsString("uuid")).hasSize(2);
          pbs.awaitJob("carol", "999", job -> job.hasNonNull("end"));
          pbs.asRoot("qmgr -c 'set hook gpuacct event-=exechost_periodic'; qdel " + id).ok();
          awaitRecord("E", id);
        });
  }

  @Test
  void theSetupCanBeUndone() {
    try {
      // A real MoM has a copy of the hook, and doctor would tell the patient one from the shipped.
      pbs.asRoot("gpuacct setup pbs | qmgr -a").ok();
      Shell.eventually(() -> assertThat(pbs.doctor("hooks")).startsWith("ok"));

      pbs.asRoot("for _ in 1 2; do gpuacct setup pbs --undo | qmgr -a; done").ok();

      Shell.eventually(
          () ->
              assertThat(pbs.doctor("hooks"))
                  .startsWith("failed")
                  .contains("gpuacct setup pbs | qmgr"));
    } finally {
      pbs.asRoot(SETUP).ok();
    }
  }

  private void withSitesEpilogue(String script, Runnable checks) {
    String files = "/run/cluster/node[12]/pbs";
    pbs.as(
            "root",
            "for home in "
                + files
                + "; do printf '#!/bin/bash\\n%s\\n' \"$1\" | install -D -m 700 /dev/stdin $home/mom_priv/epilogue; done",
            script)
        .ok();
    try {
      checks.run();
    } finally {
      pbs.asRoot("rm " + files + "/mom_priv/epilogue").ok();
    }
  }

  @Test
  void theSitesEpilogueRunsOnTheFirstHostWithItsArgumentsAndIsNotTheJobsTime() {
    withSitesEpilogue(
        "echo \"$(hostname) $PBS_JOBDIR $# $1 $2 $3 $4 $8 $9 ${10}\" >>/run/cluster/tmp/epilogues; echo \"site: $6\"; sleep 4; exit 1",
        () -> {
          String id =
              submit("alice", "node1:1+node2:1", "-N nm -A physics", "burn 2000 node1:100; exit 3");
          String plain = submit("bob", "node2:0", "-N plain", "true");

          JsonNode job = pbs.awaitFinal("alice", id);
          assertSumsAgree(awaitRecord("E", id), job);
          awaitRecord("E", plain);
          assertThat(job.path("elapsed_seconds").asDouble()).isLessThan(5.9);
          assertThat(Shell.read(pbs.root().resolve("tmp/epilogues")).lines())
              .contains(
                  "node1 /run/cluster/home/alice 10 " + id + " alice alice nm workq physics 3",
                  "node2 /run/cluster/home/bob 10 " + plain + " bob bob plain workq null 0")
              .noneMatch(line -> line.startsWith("node2") && line.contains(id));
          assertThat(pbs.as("alice", "cat nm.o" + id.replace(".head", "")).ok())
              .contains("site: ", "place=free");
        });
  }

  @Test
  void aRerunThatOutlastsQrerunStaysHeld() {
    pbs.asRoot("qmgr -c 'set server job_requeue_timeout=1'").ok();
    withSitesEpilogue(
        "sleep 5",
        () -> {
          String idle = submit("alice", "node1:1", "", "sleep 600");
          try (PolicyTrial trial = new PolicyTrial(pbs, 6, 2, "")) {
            trial.awaitWarnedAndHeld("alice", idle);
            Shell.eventually(
                () ->
                    assertThat(
                            pbs.as("alice", "qstat -f -F json " + idle)
                                .json()
                                .findValuesAsString("job_state"))
                        .containsExactly("H"));
          } finally {
            pbs.asRoot("qdel " + idle + "; qmgr -c 'set server job_requeue_timeout=45'");
          }
        });
  }

  @Test
  void aSuspendedJobGivesItsGpuToAnotherAndIsNeitherCreditedNorIdle() {
    String first =
        submit(
            "alice",
            "node2:8",
            "-N unassigned",
            "until [ -e resumed.$PBS_JOBID ]; do sleep 0.1; done; load node2 3 20 100 100 1");
    pbs.awaitJob("alice", first, job -> job.path("measured_pct").asDouble() > 0);
    pbs.asRoot("qsig -s suspend " + first).ok();
    JsonNode other =
        pbs.awaitFinal(
            "bob", submit("bob", "node2:8", "-N unassigned", "load node2 '3 4' 40 100 100 1"));
    assertThat(pbs.asRoot("gpuacct top --nodes").ok()).doesNotContain(first);
    pbs.asRoot("qsig -s resume " + first).ok();
    pbs.as("alice", "touch resumed." + first).ok();

    JsonNode job = pbs.awaitFinal("alice", first);
    double suspendedSeconds = job.path("suspended_gpu_seconds").asDouble();
    assertThat(other.path("busy_gpu_seconds").asDouble()).isCloseTo(8, within(0.3));
    assertThat(job.path("busy_gpu_seconds").asDouble()).isCloseTo(2, within(0.2));
    assertThat(suspendedSeconds).isGreaterThan(other.path("gpu_seconds").asDouble());
    assertThat(job.path("gpu_seconds").asDouble() + suspendedSeconds)
        .isCloseTo(8 * job.path("elapsed_seconds").asDouble(), within(0.1));
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99.9);
    assertAgree(awaitRecord("E", first), job);
    pbs.asRoot(
            "grep -ah ';"
                + first
                + ";' /run/cluster/head/pbs/server_priv/accounting/* | gpuacct import pbs - --cluster past")
        .ok();
    assertThat(
            pbs.asRoot("gpuacct job --format json --cluster past " + first)
                .json()
                .path("suspended_gpu_seconds")
                .asDouble())
        .isCloseTo(suspendedSeconds, within(16.0));
    pbs.asRoot("gpuacct import forget --cluster past").ok();
  }

  @Test
  void withoutAnAssignmentAJobThatStartsNothingIsIdleThoughOthersTakeItsCard() {
    String idle = submit("carol", "node2:2", "-N unassigned", "sleep 600");
    String minor =
        pbs.awaitJob("carol", idle, job -> job.at("/gpus/0/uuid").isString())
            .at("/gpus/0/uuid")
            .asString()
            .substring(39);
    JsonNode other =
        pbs.awaitFinal(
            "bob",
            submit("bob", "node2:1", "-N unassigned", "load node2 " + minor + " 50 100 100 1"));
    try (PolicyTrial trial = new PolicyTrial(pbs, 6, 2, "")) {
      trial.awaitWarnedAndHeld("carol", idle);
    } finally {
      pbs.asRoot("qdel " + idle);
    }

    JsonNode job = pbs.awaitFinal("carol", idle + " --attempt 1");
    assertThat(other.path("busy_gpu_seconds").asDouble()).as("%s", other).isCloseTo(5, within(0.2));
    assertThat(job.path("busy_gpu_seconds").doubleValue()).isZero();
    assertThat(job.path("measured_pct").asDouble()).isGreaterThan(99);
    assertThat(Shell.figures(awaitRecord("R", idle))).containsEntry("gpu_pct", 0.0);
  }

  @Test
  void aWarningReachesTheJobsErrorFile() {
    String id = submit("carol", "node1:1", "", "sleep 601");
    try {
      PolicyTrial.assertAWarningReachesTheErrorFileOf(pbs, "sleep 601");
    } finally {
      pbs.asRoot("qdel " + id);
    }
    pbs.awaitFinal("carol", id);
  }

  @Test
  void aJobWhoseStartWasNeverToldGetsItsFigures() {
    withHook(
        "s/grant(event.job, time.time())/pass/",
        () ->
            Shell.eventually(
                () -> {
                  String id =
                      submit("bob", "node2:1", "-N numbered", "sleep 1; burn 2000 node2:100");
                  assertThat(pbs.awaitFinal("bob", id).path("busy_gpu_seconds").asDouble(0))
                      .isCloseTo(2, within(0.2));
                }));
  }

  @Test
  void thePolicyHoldsAnIdleJobAndOnlyNotifiesOneThatCannotBeRerun() {
    String idle = submit("alice", "node1:1+node2:1", "", "sleep 600");
    String fixed = submit("bob", "node1:1", "-r n", "sleep 600");
    String busy = submit("bob", "node2:1", "", "burn 600000 node2:50");

    try (PolicyTrial trial = new PolicyTrial(pbs, 8, 2, "")) {
      trial.awaitWarnedAndHeld("alice", idle);
      JsonNode held = pbs.as("alice", "qstat -f -F json " + idle).json().path("Jobs").path(idle);
      assertThat(held.path("job_state").asString() + held.path("Hold_Types").asString())
          .isEqualTo("Hs");
      assertThat(held.path("comment").asString()).startsWith("gpuacct: held by rule idle");
      trial.awaitMail("job " + fixed + " is not using its GPUs");
      assertThat(pbs.as("bob", "qstat -f -F json " + fixed).json().findValuesAsString("job_state"))
          .containsExactly("R");
      trial.areLeftAlone(busy);
    } finally {
      Stream.of(idle, fixed, busy).forEach(job -> pbs.asRoot("qdel " + job));
      awaitRecord("E", busy);
      awaitRecord("E", fixed);
    }
  }

  @Test
  void doctorsJobPassesAndTheNodeIsListed() {
    // A real pbsnodes does not find a MoM that has a port of its own.
    pbs.assertDoctorsJobPassesAndTheNodeIsListed(
        pbsExec().isEmpty() ? "pbsnodes -o node1" : "qmgr -c 'set node node1 state=offline'",
        pbsExec().isEmpty() ? "pbsnodes -r node1" : "qmgr -c 'set node node1 state=free'");
  }
}
