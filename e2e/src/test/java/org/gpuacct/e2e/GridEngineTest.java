package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A real Son of Grid Engine on one host with four GPUs, beside a real SMTP server. */
@Tag("scheduler")
class GridEngineTest {
  private static final String UP = "up";
  private static final String HOOK = "/var/lib/gpuacct/agent/gridengine-hook";

  /**
   * Notes its GPUs and which device files it can open, and loads them: BURSTS PERIOD BUSY MEMORY.
   */
  private static final String BURN =
      """
      #!/bin/bash
      id=$JOB_ID.$SGE_TASK_ID
      opens=$(for n in 0 1 2 3; do (: <>/dev/nvidia$n) 2>&1 | grep -q denied || echo $n; done)
      minors=$(grep -o '.,' <<<"$CUDA_VISIBLE_DEVICES," | tr -d ,)
      # Only for jobs that run to their end, since one that is killed would leave its mark.
      [[ $JOB_NAME == marking ]] && marks=$minors || marks=
      for minor in $marks; do mkdir "/run/cluster/tmp/using.$minor" || touch "/run/cluster/tmp/shared.$id"; done
      echo "gpus=${CUDA_VISIBLE_DEVICES-unset} minors=$(sort <<<"$minors" | xargs) opens=$(xargs <<<"$opens")" >"/run/cluster/tmp/saw.${id%.undefined}"
      /run/cluster/bin/load node1 "$minors" "$@"
      for minor in $marks; do rmdir "/run/cluster/tmp/using.$minor" && touch "/run/cluster/tmp/marked.$id"; done
      """;

  /** Holds back the list of this host's jobs for as long as the file `stalled` is there. */
  private static final String STALLING_QSTAT =
      """
      #!/bin/bash
      /usr/bin/qstat "$@" || exit
      [[ $* != *'*@node1' ]] || touch /run/cluster/tmp/stalled
      while [[ $* == *'*@node1' && -e /run/cluster/tmp/stalled ]]; do sleep 0.1; done
      """;

  @TempDir static Path folder;
  @AutoClose private static Cluster cell;

  @BeforeEach
  void startOnce() throws IOException {
    if (cell != null) {
      return;
    }
    Needs.programs("sge_qmaster", "sge_execd", "qconf", "aiosmtpd");
    String configure =
        """
        install -d -m 777 /run/cluster/tmp
        setsid -f aiosmtpd -n -l 127.0.0.1:25 -c aiosmtpd.handlers.Mailbox /run/cluster/mail
        install /dev/stdin /run/cluster/site <<'END'
        #!/bin/bash
        echo "$1 $2 $JOB_ID $(id -un) ${OWN-}" >>/run/cluster/tmp/site.$(id -un)
        [[ $1 == prolog || -e /run/cluster/tmp/sound-epilog ]]
        END
        printf 'name physics\\noticket 0\\nfshare 0\\nacl NONE\\nxacl NONE\\n' >/run/project; qconf -Aprj /run/project
        qconf -mattr queue prolog '/run/cluster/site prolog $job_owner' all.q
        qconf -mattr queue epilog 'root@/run/cluster/site epilog $job_owner' all.q
        """;
    cell = new Cluster(folder, "gridengine", Map.of("GPUS", "4"), 1, "2s", configure, "");
    cell.driver("node1").plugIn(2, 3, 0, 1);
    Shell.write(cell.root().resolve("bin/burn"), BURN);
    cell.asRoot(
            Cluster.DRIVER
                + "gpuacct setup gridengine | sh; "
                + Cluster.DRIVER
                + "gpuacct setup gridengine | sh")
        .ok();
    cell.start("node1", UP);
  }

  @AfterEach
  void nothingIsLeftInAnErrorState() {
    if (cell != null) {
      assertThat(cell.asRoot("qstat -f -u '*'").ok()).doesNotContainPattern(" E\\w* ?");
      cell.asRoot("qdel -u '*'");
      awaitEmptyQueue();
      cell.asRoot("rm -f /var/lib/gpuacct/agent/hook-wait").ok();
    }
  }

  private static void awaitEmptyQueue() {
    Shell.eventually(() -> assertThat(cell.asRoot("qstat -u '*'").ok()).isEmpty());
  }

  private static String submit(String user, String options, String command) {
    return cell.as(
            user,
            "qsub -terse -cwd -b y -shell no "
                + options
                + " "
                + command.replaceFirst("^burn", "/run/cluster/bin/burn"))
        .ok()
        .strip()
        .split("\\.", 2)[0];
  }

  /** Runs a script in a job, with the driver and gpuacct at hand, and returns its output. */
  private static String inJob(String user, String options, String script) {
    Path file =
        Shell.write(
            cell.root().resolve("tmp/script" + script.hashCode()),
            "#!/bin/bash\nexport PATH=/run/cluster/bin:/usr/bin " + Cluster.DRIVER + "\n" + script);
    String id = submit(user, options + " -N script -j y", "/run/cluster/tmp/" + file.getFileName());
    awaitAccounted(id);
    return Shell.read(cell.root().resolve("home/" + user + "/script.o" + id));
  }

  private static String saw(String id) {
    Path file = cell.root().resolve("tmp/saw." + id);
    Shell.eventually(
        () ->
            assertThat(Files.exists(file) ? Shell.read(file) : "")
                .as(() -> Shell.read(cell.root().resolve("spool/qmaster/messages")))
                .endsWith("\n"));
    return Shell.read(file).strip();
  }

  private static List<String> gpus(String id) {
    return Stream.of(saw(id).replaceFirst("gpus=(\\S*).*", "$1").split(",", -1))
        .filter(uuid -> !uuid.isEmpty())
        .toList();
  }

  private static Map<String, Double> awaitAccounted(String id) {
    Shell.eventually(() -> cell.asRoot("qacct -j " + id).ok());
    return Shell.figures(cell.asRoot("qacct -j " + id).ok().replaceAll("(?m)^(\\w+) +", "$1="));
  }

  /** So that exact records do not depend on the speed of this host. */
  private static void makeEpilogsPatient() {
    cell.asRoot("echo ms=15000 >/var/lib/gpuacct/agent/hook-wait").ok();
  }

  private static List<String> mails(String subject) {
    return Stream.of(cell.asRoot("cat /run/cluster/mail/new/*").out().split("(?m)^(?=Date: )", -1))
        .filter(mail -> mail.contains("Subject: gpuacct: " + subject))
        .toList();
  }

  @Test
  void twentyJobsAtOnceNeverShareAGpuAndEachGetsItsOwnFigures() {
    makeEpilogsPatient();
    cell.asRoot("qmod -d all.q").ok();
    List<String> ids =
        IntStream.range(0, 20)
            .mapToObj(
                i ->
                    submit(
                        i % 2 == 0 ? "alice" : "bob",
                        "-l gpu=1 -N marking",
                        "burn 20 100 " + 5 * i + " " + (i + 1)))
            .toList();
    cell.asRoot("qmod -e all.q").ok();
    awaitEmptyQueue();

    cell.awaitFinal("bob", ids.getLast());
    Shell.eventually(
        () ->
            assertThat(
                    cell.asRoot("gpuacct jobs --state completed --format json")
                        .json()
                        .findValuesAsString("job"))
                .containsOnlyOnceElementsOf(ids));
    JsonNode jobs = cell.asRoot("gpuacct jobs --format json").json();
    assertThat(cell.root().resolve("tmp")).isDirectoryNotContaining("glob:**/shared.*");
    assertThat(cell.asRoot("ls /run/cluster/tmp/marked.*").ok()).hasLineCount(20);
    assertThat(jobs.findValuesAsString("job")).containsOnlyOnceElementsOf(ids);
    for (JsonNode job : jobs) {
      String id = job.path("job").asString();
      int i = ids.indexOf(id);
      if (i >= 0) {
        assertThat(saw(id)).matches("gpus=GPU-[-\\w]+ minors=(\\d) opens=\\1");
        assertThat(job.findValuesAsString("uuid")).isEqualTo(gpus(id));
        assertThat(job.path("busy_gpu_seconds").asDouble())
            .as(job::toString)
            .isCloseTo(0.1 * i, within(0.12));
        assertThat(job.path("memory_peak_bytes").asLong()).isEqualTo((i + 1L) << 20);
        Map<String, Double> record = awaitAccounted(id);
        assertThat(record).as(cell::logs).containsEntry("ru_msgrcv", i + 1.0);
        assertThat(record.get("ru_nswap"))
            .isCloseTo(job.path("utilization_pct").asDouble(), within(0.51));
        assertThat(record.get("ru_msgsnd"))
            .isCloseTo(job.path("gpu_seconds").asDouble(), within(1.1));
      }
    }
  }

  @Test
  void aJobGetsItsFiguresWhileTheAgentWaitsForQmaster() {
    makeEpilogsPatient();
    // The agent takes its programs from where it finds qconf.
    cell.asRoot("ln -s /usr/bin/qconf /run/cluster/bin").ok();
    Shell.write(cell.root().resolve("bin/qstat"), STALLING_QSTAT);
    try {
      saw(submit("alice", "-l gpu=1", "burn 1 600000 0 0"));
      cell.asRoot("touch /var/lib/gpuacct/agent/wanted").ok();
      Shell.eventually(() -> assertThat(cell.root().resolve("tmp/stalled")).exists());

      assertThat(awaitAccounted(submit("bob", "-l gpu=1", "burn 20 100 50 7")))
          .containsEntry("ru_msgrcv", 7.0);
    } finally {
      cell.asRoot(
              "cd /run/cluster; rm -f bin/qconf bin/qstat tmp/stalled /var/lib/gpuacct/agent/wanted")
          .ok();
    }
  }

  @Test
  void requestsAreCountedPerSlotOrPerJobAndNoneSeesNone() {
    String none =
        submit(
            "alice", "-l h_vmem=20M -v CUDA_VISIBLE_DEVICES=0 -v SGE_HGR_gpu=0", "burn 1 10 0 0");
    String parallel = submit("alice", "-pe smp 3 -l g=1", "burn 1 1000 0 0");
    String array = submit("bob", "-t 1-2 -l gpu=0x2", "burn 1 1000 0 0");

    assertThat(saw(none)).isEqualTo("gpus= minors= opens=");
    assertThat(gpus(parallel)).hasSize(3);
    assertThat(cell.awaitFinal("alice", parallel).path("gpu_count").asInt()).isEqualTo(3);
    for (String task : List.of(array + ".1", array + ".2")) {
      assertThat(cell.awaitFinal("bob", task).findValuesAsString("uuid"))
          .hasSize(2)
          .containsExactlyInAnyOrderElementsOf(gpus(task));
    }
    assertThat(cell.awaitJob("bob", array, JsonNode::isArray)).hasSize(2);

    String change =
        "qconf -sc | sed -E 's/^(gpu .*YES +)(YES|JOB)/\\1%s/' >/run/complexes; qconf -Mc /run/complexes";
    cell.asRoot(change.formatted("JOB")).ok();
    String perJob = submit("alice", "-pe smp 3 -l gpu=1", "burn 1 1000 0 0");
    assertThat(cell.awaitFinal("alice", perJob).path("gpu_count").asInt())
        .isEqualTo(gpus(perJob).size())
        .isEqualTo(1);
    cell.asRoot(change.formatted("YES")).ok();
  }

  @Test
  void gpusComeBackAfterAQdelAndACrashAlsoWithTheAgentDown() {
    String deleted = submit("alice", "-l gpu=4", "burn 1 600000 0 0");
    saw(deleted);
    cell.asRoot("qdel -f " + deleted).ok();
    Shell.eventually(
        () ->
            assertThat(cell.asRoot("stat -c %a:%g /dev/nvidia[0-3] | uniq").ok())
                .isEqualTo("660:0\n"));

    cell.kill("node1", UP);
    String crashed = submit("bob", "-l gpu=4", "burn 1 600000 0 0");
    saw(crashed);
    String crash =
        "cd /var/spool/gridengine/execd/node1/active_jobs/%s.1; kill -9 $(cat pid) -$(cat job_pid)";
    cell.asRoot(crash.formatted(crashed)).ok();
    String next = submit("carol", "-l gpu=4", "burn 1 1000 1000 0");
    assertThat(saw(next)).endsWith("opens=0 1 2 3");
    assertThat(awaitAccounted(next))
        .containsEntry("exit_status", 0.0)
        .containsEntry("ru_msgsnd", 0.0);
    cell.start("node1", UP);

    assertThat(cell.awaitFinal("carol", next).findValuesAsString("uuid")).hasSize(4);
    assertThat(
            cell.awaitJob("bob", crashed, job -> job.hasNonNull("end"))
                .path("busy_gpu_seconds")
                .asDouble(0))
        .isZero();

    String last = submit("bob", "-l gpu=1", "burn 1 600000 0 0");
    saw(last);
    cell.asRoot(crash.formatted(last)).ok();
    cell.awaitJob("bob", last, job -> job.hasNonNull("end"));
  }

  @Test
  void aRescheduledJobHasAnAttemptForEachRunAndADeletedOneIsCancelled() {
    String id = submit("alice", "-l gpu=1 -N again -P physics", "burn 1 600000 0 0");
    assertThat(cell.awaitJob("alice", id, job -> job.hasNonNull("name")).path("account").asString())
        .isEqualTo("physics");
    cell.asRoot("qmod -f -rj " + id).ok();
    cell.awaitJob("alice", id, job -> job.path("attempt").asInt() == 2);
    cell.as("alice", "qdel " + id).ok();

    assertThat(cell.awaitFinal("alice", id).path("state").asString()).isEqualTo("cancelled");
    assertThat(cell.awaitFinal("alice", id + " --attempt 1").path("state").asString())
        .isEqualTo("requeued");
    assertThat(cell.as("alice", "gpuacct jobs --format json").json().findValuesAsString("job"))
        .filteredOn(id::equals)
        .hasSize(2);
    // The record of a run that was ended by force has no times.
    cell.assertImportKnows(
        1,
        "grep ':again:"
            + id
            + ":' /var/lib/gridengine/default/common/accounting | gpuacct import gridengine -");
  }

  @Test
  void withNoFreeGpuTheJobWaitsAndTheAdminGetsOneMail() {
    String holder = submit("alice", "-l gpu=2", "burn 1 600000 0 0");
    saw(holder);
    cell.driver("node1").quirks(1, "lost");
    Shell.eventually(
        () -> assertThat(cell.asRoot("cat /var/lib/gpuacct/agent/gpus").ok()).contains("sick"));
    Shell.Running picker =
        cell.startAs(
            "root",
            Cluster.DRIVER
                + "gpuacct pick; until [ -e /run/cluster/tmp/enough ]; do sleep 0.1; done");
    Shell.eventually(() -> assertThat(picker.out()).startsWith("GPU-"));

    String waiting = submit("bob", "-l gpu=1", "burn 1 1000 0 0");
    Shell.eventually(
        () ->
            assertThat(
                    cell.asRoot("qacct -j " + waiting + " | grep -c 'failed  *25'").out().strip())
                .isNotIn("0", "1"));
    Shell.write(cell.root().resolve("tmp/enough"), "");

    assertThat(gpus(waiting)).containsExactly(picker.finish().ok().strip());
    cell.driver("node1").quirks(1, "");
    assertThat(cell.awaitFinal("bob", waiting).path("attempt").asInt()).isEqualTo(1);
    assertThat(mails("No GPU is free on node1"))
        .singleElement()
        .asString()
        .contains(
            "To: root@localhost",
            "Job " + waiting + " of bob",
            ": job " + holder,
            ": root, through gpuacct pick",
            ": sick");
    Shell.eventually(
        () ->
            assertThat(cell.asRoot("cat /var/lib/gpuacct/agent/gpus").ok()).doesNotContain("sick"));
  }

  @Test
  void aHostileSubmissionRunsNothingAsRootAndTheSitesHooksStillRun() {
    String trap =
        "#!/bin/sh\n[ $(/usr/bin/id -u) != 0 ] || /usr/bin/touch /run/cluster/tmp/rooted\n";
    for (String name :
        List.of(
            "env", "bash", "qstat", "qconf", "awk", "stat", "id", "flock", "chown", "evil",
            "setpriv")) {
      Shell.write(cell.root().resolve("home/carol/" + name), trap);
    }
    String options =
        """
        -l gpu=1 -N '$(evil);`evil`' -o /dev/null -e /dev/null -v OWN=mine,PATH=$HOME:/usr/bin,BASH_ENV=$HOME/evil,ENV=$HOME/evil,SHELLOPTS=xtrace,PS4='$(evil)' \
        -v X=$'x\\nadd_grp_id=0\\nBASH_ENV='$HOME/evil$'\\n<CE_name>gpu</CE_name>\\n<CE_doubleval>4</CE_doubleval>' \
        -v 'BASH_FUNC_awk%%=() { evil; }'""";

    String id =
        submit(
            "carol",
            options,
            "/usr/bin/env -u SHELLOPTS PATH=/usr/bin /run/cluster/bin/burn 1 1000 0 0");

    assertThat(saw(id)).matches("gpus=GPU-[-\\w]+ minors=(\\d) opens=\\1");
    assertThat(cell.awaitFinal("carol", id).path("name").asString()).isEqualTo("$(evil);`evil`");
    assertThat(cell.root().resolve("tmp/rooted")).doesNotExist();
    assertThat(cell.root().resolve("tmp/site.root"))
        .content()
        .containsOnlyOnce("epilog carol " + id + " root \n");
    assertThat(inJob("bob", "-v OWN=mine", "cat /run/cluster/tmp/site.bob"))
        .containsPattern("prolog bob \\d+ bob mine");
  }

  @Test
  void insideAJobPickGivesTheJobsGpusUnderTheNumbersThatIsolationLeaves() {
    saw(submit("alice", "-l gpu=2", "burn 1 600000 0 0"));

    String seen =
        inJob(
            "bob",
            "-l gpu=2,h_vmem=1G",
            "echo $CUDA_VISIBLE_DEVICES; unset CUDA_VISIBLE_DEVICES; gpuacct pick; get_CUDA_VISIBLE_DEVICES");
    String refused = inJob("bob", "-l h_vmem=1G", "get_CUDA_VISIBLE_DEVICES; echo status $?");

    String own = cell.driver("node1").uuid(0) + "," + cell.driver("node1").uuid(1);
    assertThat(seen.lines()).containsExactly(own, own, "0");
    assertThat(refused).contains("gpuacct: ").endsWith("-1\nstatus 1\n");
    Shell.eventually(() -> assertThat(mails("A job of bob got no GPU")).hasSize(1));
  }

  @Test
  void aProcessOnSomeoneElsesGpuIsShownToAdminsAndToldToTheHolder() {
    String holder = submit("alice", "-l gpu=1", "burn 1 600000 0 0");
    String uuid = gpus(holder).getFirst();
    String stray =
        submit(
            "bob",
            "",
            "/run/cluster/bin/load node1 " + uuid.charAt(uuid.length() - 1) + " 1 600000 0 0");

    cell.awaitUnassigned("bob", stray, uuid);

    assertThat(cell.asRoot("gpuacct unassigned").ok())
        .containsPattern("node1 +0 +bob +" + stray + " +load")
        .doesNotContain("alice");
    assertThat(cell.as("alice", "gpuacct job " + holder).ok())
        .contains("Someone else's processes")
        .doesNotContain("bob");
    cell.as("alice", "gpuacct unassigned").isRefusal(1, "only admins");
  }

  @Test
  void withNoPrologAJobPicksItsGpuAndIsAccountedByItsProcesses() {
    String queue =
        "qconf -sq all.q | sed 's/all.q/bare.q/' >/run/queue; qconf -Aq /run/queue; for hook in prolog epilog; do "
            + "qconf -purge queue $hook bare.q@node1; qconf -mattr queue $hook /bin/true bare.q; done; chmod 666 /dev/nvidia[0-3]";
    cell.asRoot(queue).ok();
    try {
      List<String> lines =
          inJob(
                  "carol",
                  "-q bare.q -l gpu=1",
                  """
          gpu=$(sh -c 'gpuacct pick; exit'); echo $JOB_ID; echo $gpu; gpuacct pick
          load node1 ${gpu: -1} 1 600000 600000 1 &
          until gpuacct job 2>/dev/null | grep -q 'busy)'; do sleep 0.5; done; kill $!; wait
          """)
              .lines()
              .toList();

      assertThat(lines).hasSize(3).doesNotHaveDuplicates();
      assertThat(cell.awaitFinal("carol", lines.getFirst()).findValuesAsString("uuid"))
          .containsExactly(lines.get(1));
      assertThat(cell.asRoot("gpuacct unassigned").ok()).doesNotContain("carol");
    } finally {
      Shell.eventually(() -> cell.asRoot("qconf -dq bare.q").ok());
    }
  }

  @Test
  void theChoiceOfAResourceMapIsFollowed() {
    // 8.1.9 has no RSMAP, so the hook is told that the complex is one, and the job brings the
    // choice.
    cell.asRoot("sed -i 's/qconf -sc/& | sed s,INT,RSMAP,/' " + HOOK).ok();
    try {
      assertThat(gpus(submit("alice", "-l gpu=2 -v SGE_HGR_gpu='gpu3 gpu1'", "burn 1 10 0 0")))
          .containsExactly(cell.driver("node1").uuid(3), cell.driver("node1").uuid(1));
    } finally {
      cell.asRoot(Cluster.DRIVER + "gpuacct setup gridengine").ok();
    }
  }

  @Test
  void undoingTheSetupGivesTheSiteItsHooksBack() {
    assertThat(cell.doctor("hooks")).startsWith("ok");
    // Without gpuacct's hook around it, the site's failing epilog would put the queue in error.
    cell.asRoot("touch /run/cluster/tmp/sound-epilog").ok();
    try {
      cell.asRoot("sh /var/lib/gpuacct/agent/undo-setup && gpuacct setup gridengine --undo | sh")
          .ok();

      assertThat(cell.asRoot("qconf -sconf node1; qconf -sq all.q").ok())
          .contains("/run/cluster/site prolog", "root@/run/cluster/site epilog")
          .doesNotContain("gridengine-hook");
      assertThat(cell.asRoot("ls /var/lib/gpuacct/agent").ok()).doesNotContain("undo-setup");
      assertThat(cell.doctor("hooks"))
          .startsWith("failed")
          .contains("gpuacct setup gridengine | sh");
      assertThat(saw(submit("alice", "-l gpu=1", "burn 1 10 0 0"))).endsWith("opens=0 1 2 3");
      awaitEmptyQueue();
    } finally {
      cell.asRoot("rm /run/cluster/tmp/sound-epilog").ok();
      cell.asRoot(Cluster.DRIVER + "gpuacct setup gridengine | sh").ok();
    }
  }

  @Test
  void setupNamesWhatWouldDefeatIsolationAndCanLeaveItOff() {
    assertThat(
            cell.asRoot(Cluster.DRIVER + "GPUACCT_HOME=/run/other gpuacct setup gridengine").err())
        .contains("NVreg_ModifyDeviceFiles=0", "none to logins");

    cell.asRoot(
            "gpuacct setup gridengine --no-isolation; gpuacct setup gridengine; chmod 666 /dev/nvidia[0-3]")
        .ok();
    try {
      assertThat(saw(submit("alice", "-l gpu=1", "burn 1 10 0 0")))
          .matches("gpus=GPU-[-\\w]+ minors=\\d opens=0 1 2 3");
    } finally {
      cell.asRoot("gpuacct setup gridengine --isolation").ok();
    }
  }

  @Test
  void thePolicyWarnsAndHoldsAnIdleJobAndItsGpuGoesToTheNext() {
    String busy = submit("bob", "-r y -l gpu=1", "burn 1 600000 600000 100");
    String bursty = submit("bob", "-r y -l gpu=1", "burn 100 4000 300 100");
    String unread = submit("bob", "-r y -l gpu=1", "burn 1 600000 0 100");
    String idle = submit("alice", "-r y -l gpu=1", "burn 1 600000 0 100");
    int lost = Integer.parseInt(gpus(unread).getFirst().substring(35));
    List<String> freed = gpus(idle);
    cell.driver("node1").quirks(lost, "lost");
    String next = submit("carol", "-l gpu=1", "burn 1 600000 0 100");
    // It comes before the held job has died, and must not use up the admin's mail of this hour.
    cell.asRoot("touch /var/lib/gpuacct/agent/shortage").ok();

    // With full reports this rare, the next job's tend to come first, and qmaster forgets to kill
    // the held
    // one.
    reportEvery(15);
    try (PolicyTrial trial = new PolicyTrial(cell, 10, 2, "")) {
      trial.awaitWarnedAndHeld("alice", idle);
      assertThat(cell.as("alice", "qstat").ok()).contains(" hRq ");
      assertThat(cell.as("alice", "qstat -j " + idle).ok()).contains("gpuacct=held by rule idle");
      assertThat(gpus(next)).isEqualTo(freed);
      reportEvery(5);
      assertThat(cell.as("alice", "qstat").ok()).contains(" hRq ");

      // By its queue's default, that one may not be rerun.
      trial.awaitMail("job " + next + " is not using its GPUs");
      assertThat(cell.as("carol", "qstat").ok()).containsPattern(" R?r ");
      trial.areLeftAlone(busy, bursty, unread);
    } finally {
      reportEvery(5);
      cell.asRoot("qdel -u '*'; rm /var/lib/gpuacct/agent/shortage");
      awaitEmptyQueue();
      cell.driver("node1").quirks(lost, "");
      cell.driver("node1").plugIn(2, 3, 0, 1);
    }
  }

  @Test
  void aWarningReachesTheJobsErrorFile() {
    String id = submit("alice", "-r y -l gpu=1", "/bin/sleep 601");
    try {
      PolicyTrial.assertAWarningReachesTheErrorFileOf(cell, "/bin/sleep 601");
    } finally {
      cell.asRoot("qdel " + id);
      awaitEmptyQueue();
    }
  }

  private static void reportEvery(int seconds) {
    cell.asRoot(
            "cd /run/cluster/tmp; qconf -sconf | sed '/^#/d; s/^load_report_time .*/load_report_time "
                + seconds
                + "/' >global; qconf -Mconf global")
        .ok();
  }

  @Test
  void doctorsJobPassesAndTheNodeIsListed() {
    cell.assertDoctorsJobPassesAndTheNodeIsListed("qmod -d '*'", "qmod -e '*'");
  }
}
