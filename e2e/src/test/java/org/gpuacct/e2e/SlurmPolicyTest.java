package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The policy and the advice on a real Slurm, whose node has 8 GPUs. */
@Tag("scheduler")
class SlurmPolicyTest {
  private static final String SMALL = "--mem=1G --gres=gpu:1 ";

  @TempDir static Path folder;
  @AutoClose private static SlurmCluster slurm;

  @BeforeEach
  void startOnce() throws IOException {
    if (slurm == null) {
      slurm = new SlurmCluster(folder, 1, "1s", "", "");
      slurm.start("node1", "up");
    }
    slurm.asRoot("scancel --partition gpu").ok();
    Shell.eventually(() -> assertThat(slurm.asRoot("squeue -h").ok()).isEmpty());
    slurm.driver("node1").plugIn(2, 3, 4, 5, 6, 7, 0, 1);
  }

  @Test
  void anIdleJobIsWarnedAndHeldAndItsGpuGoesToTheNextWhileTheOthersRunOn() {
    String busy = slurm.hold("bob", "--mem=1G --gres=gpu:3");
    String bursty = slurm.submit("bob", SMALL, "srun burn 200 4000 200 100");
    String unread = slurm.hold("bob", SMALL);
    slurm
        .driver("node1")
        .quirks(
            Integer.parseInt(slurm.uuidsUsed("bob", unread, "node1").getFirst().substring(35)),
            "lost");
    String fixed = slurm.submit("carol", SMALL + "--no-requeue", "sleep 900");
    // The last task has the array's own id, which must not take the busy task along.
    String array =
        slurm.submit(
            "alice",
            SMALL + "--array=1-2",
            "[ $SLURM_ARRAY_TASK_ID = 2 ] || burn 1 900000 900000 100; sleep 900");
    String idle = array + "_2";
    String next = slurm.submit("bob", SMALL, "srun burn 1 900000 900000 100");
    String uuid =
        slurm
            .awaitJob("alice", idle, job -> job.at("/gpus/0/uuid").isString())
            .at("/gpus/0/uuid")
            .asString();

    try (PolicyTrial trial = new PolicyTrial(slurm, 10, 4, "")) {
      trial.awaitWarnedAndHeld("alice", idle);
      slurm.awaitJob("bob", next, job -> job.at("/gpus/0/uuid").asString("").equals(uuid));
      trial.awaitMail("job " + fixed + " is not using its GPUs");
      assertThat(trial.events(fixed)).containsExactly("acted notify");
      trial.areLeftAlone(busy, bursty, unread, array + "_1");
      assertThat(slurm.asRoot("squeue -h -t R -o %i").ok().lines()).contains(fixed, array + "_1");

      assertThat(slurm.as("alice", "scontrol show job " + idle).ok())
          .contains("JobState=PENDING", "Priority=0", "Comment=gpuacct: held by rule idle");
      assertThat(slurm.as("alice", "cat slurm-" + idle + ".out").ok())
          .contains("gpuacct: warning for job " + idle, "because its GPU stayed below 1%");
      assertThat(slurm.as("alice", "scontrol release " + idle).status()).isNotZero();
      assertThat(slurm.as("alice", "gpuacct job " + idle).ok())
          .contains("held (rule idle)", "Never used its GPU", "If it needs none");
      assertThat(slurm.as("bob", "gpuacct policy").ok()).contains("hold jobs").doesNotContain(idle);

      String mails = trial.mails();
      slurm.kill("node1", "up");
      slurm.start("node1", "up");
      slurm.configure("[[policy]]\nname = 'idle'\nwindow = 10\naction = 'kill'\n");
      Shell.eventually(
          () ->
              assertThat(slurm.logs()).contains("the old configuration stays in force", "line 9"));
      assertThat(slurm.asRoot("gpuacct policy").out())
          .contains("hold jobs", "from before the last change");
      trial.awaitMail("The changed configuration was refused");
      // A slow restart leaves a gap, after which the job that still runs is idle anew.
      assertThat(trial.mails().substring(mails.length()).replace("job " + fixed + " ", ""))
          .doesNotContain("Subject: gpuacct: job");

      // The brakes work while the file cannot even be parsed.
      slurm.configure("enforce = False");
      assertThat(slurm.as("carol", "gpuacct policy snooze " + fixed + " 1h --reason x").err())
          .contains("warning: ", "no rule warns or stops");
    }
  }

  @Test
  void aJobCanSnoozeItselfAndOneThatCannotBeRerunIsCancelledIfTheRuleSaysSo() {
    try (PolicyTrial trial =
        new PolicyTrial(
            slurm,
            6,
            2,
            "if_not_rerunnable = 'cancel'\nowner_may_release = true\n[advice]\nmin_duration = 5")) {
      String snoozed =
          slurm.submit("alice", SMALL, "gpuacct policy snooze 1h --reason '=loading'; sleep 900");
      String starved =
          slurm.submit(
              "bob",
              SMALL + "-c 1",
              "burn 9000 100 20 100 & exec taskset -c 0 sh -c 'while :; do :; done'");
      slurm.awaitJob(
          "bob",
          starved,
          job ->
              job.at("/hosts/0/measured_seconds").asDouble(0) > 5
                  && !job.path("findings").isEmpty());
      assertThat(
              slurm
                  .as("bob", "gpuacct job " + starved + " --format json")
                  .json()
                  .at("/hosts/0/cpu_mean_cores")
                  .asDouble())
          .isBetween(0.1, 1.1);
      slurm.as("bob", "scancel " + starved).ok();
      slurm.awaitGone(starved);
      slurm.driver("node1").plugIn(2, 3, 4, 5, 6, 7, 0, 1);

      String shell =
          slurm
              .as("carol", "salloc --no-shell " + SMALL)
              .err()
              .replaceAll("(?s).*allocation (\\d+).*", "$1");
      Shell.Running terminal = slurm.startAs("alice", "srun " + SMALL + "sleep 900");
      String array =
          slurm.submit(
              "bob",
              SMALL + "--array=1-2",
              "[ $SLURM_ARRAY_TASK_ID = 1 ] || burn 1 900000 900000 100; sleep 900");
      String held = slurm.submit("carol", SMALL + "--comment=mine", "sleep 900");
      trial.awaitMail("job " + shell + " was cancelled");
      slurm.awaitGone(shell);
      Shell.eventually(
          () ->
              assertThat(slurm.asRoot("sacct -nXP -o Comment,AdminComment -j " + shell).ok())
                  .contains("gpuacct: cancelled by rule idle", "gpu_pct="));
      assertThat(slurm.as("carol", "gpuacct job " + shell).ok())
          .contains("left open")
          .doesNotContain("built for GPUs");
      assertThat(terminal.finish().err()).contains("gpuacct: warning for job");
      trial.awaitMail("job " + array + "_1 was held");
      assertThat(slurm.as("bob", "cat slurm-" + array + "_1.out").ok())
          .contains("warning for job", "about to be held");
      assertThat(slurm.as("bob", "cat slurm-" + array + "_2.out").ok()).doesNotContain("gpuacct");
      trial.awaitWarnedAndHeld("carol", held);
      assertThat(slurm.as("carol", "scontrol show job " + held).ok())
          .contains("Comment=mine", "AdminComment=gpuacct: held");
      slurm.as("carol", "scontrol release " + held).ok();

      assertThat(trial.events(snoozed)).contains("snoozed ").doesNotContain("acted hold");
      slurm
          .as("bob", "gpuacct policy snooze " + snoozed + " 1h --reason x")
          .isRefusal(1, "no running GPU job");
      slurm
          .as("alice", "gpuacct policy snooze " + snoozed + " 2d --reason x")
          .isRefusal(1, "8h in all");
      slurm
          .as("alice", "gpuacct policy exempt --user alice --reason x")
          .isRefusal(1, "only an admin");
      assertThat(
              slurm
                  .asRoot(
                      "gpuacct policy exempt --job "
                          + snoozed
                          + " --until 'friday noon' --reason demo")
                  .err())
          .contains("1 running job");
      assertThat(slurm.as("alice", "gpuacct policy").ok())
          .contains("spared: demo", "by root: demo", "by alice: =loading");
      assertThat(
              slurm
                  .asRoot("gpuacct policy simulate --user carol --since 1h --format json")
                  .json()
                  .path("hits")
                  .findValuesAsString("job"))
          .contains(shell, held);
    }
  }

  @Test
  void aJobWhoseCardReadsIdleAndDrawsPowerIsLeftAloneAndTheAdminHearsOfIt() {
    String working = slurm.hold("bob", SMALL);
    int minor = Integer.parseInt(slurm.uuidsUsed("bob", working, "node1").getFirst().substring(35));
    slurm.driver("node1").quirks(minor, "blind");
    String idle = slurm.submit("alice", SMALL, "sleep 900");
    try (PolicyTrial trial = new PolicyTrial(slurm, 10, 4, "")) {
      trial.awaitWarnedAndHeld("alice", idle);
      trial.awaitMail("A reading on node1 is in doubt");
      trial.areLeftAlone(working);
      // It draws 360 W, and one short sample of its energy gives that only roughly.
      assertThat(slurm.asRoot("gpuacct faults").ok())
          .containsPattern("utilization is in doubt.* draws [34]\\d\\d W");
    } finally {
      slurm.driver("node1").quirks(minor, "");
    }
  }

  @Test
  void aJobWhoseGpusCameWithItsNodeIsStoppedOnlyByARuleThatSaysSo() {
    String id = slurm.submit("alice", "--exclusive", "sleep 900");
    try (PolicyTrial trial = new PolicyTrial(slurm, 6, 2, "")) {
      trial.awaitMail("job " + id + " is not using its GPUs");
      assertThat(trial.events(id)).containsExactly("acted notify");
    }
    try (PolicyTrial trial = new PolicyTrial(slurm, 6, 2, "stop_unrequested = true")) {
      trial.awaitMail("job " + id + " was held");
    }

    assertThat(slurm.awaitFinal("alice", id).path("findings").findValuesAsString("kind"))
        .containsExactly("unrequested_gpus");
  }

  @Test
  void aJobThatAsksForGpusByItsTasksIsStoppedAsAnyOther() {
    String id = slurm.submit("alice", "--ntasks=2 --ntasks-per-gpu=2", "sleep 900");
    try (PolicyTrial trial = new PolicyTrial(slurm, 6, 2, "")) {
      trial.awaitMail("job " + id + " was held");
    }
  }
}
