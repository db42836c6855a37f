package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/**
 * A rule that warns and then holds, on a cluster whose server runs on node1, for as long as this is
 * open. Its mail goes through a sendmail that keeps it in a file.
 */
record PolicyTrial(Cluster cluster) implements AutoCloseable {

  PolicyTrial(Cluster cluster, int windowSeconds, int warnSeconds, String more) {
    this(cluster);
    Shell.write(
        cluster.root().resolve("bin/sendmail"),
        "#!/bin/sh\n{ echo \"sendmail $*\"; cat; } >>/run/cluster/mail.log\n");
    cluster.configure(
        """
        [mail]
        sendmail = "/run/cluster/bin/sendmail"
        domain = "example.org"
        [[policy]]
        name = "idle"
        window = %d
        warn = %d
        action = "hold"
        enforce = true
        %s
        """
            .formatted(windowSeconds, warnSeconds, more));
  }

  String mails() {
    return Shell.read(cluster.root().resolve("mail.log"));
  }

  /** Reads the mails, which costs less than asking. */
  void awaitMail(String subject) {
    Shell.eventually(
        () ->
            assertThat(mails()).as(() -> cluster.logs()).contains("Subject: gpuacct: " + subject));
  }

  /** What the policy has done to a job, in order. */
  List<String> events(String job) {
    return cluster
        .asRoot("gpuacct policy --limit 100 --format json")
        .json()
        .path("log")
        .valueStream()
        .filter(event -> event.path("job").asString("").equals(job))
        .map(event -> event.path("event").asString() + " " + event.path("action").asString(""))
        .toList();
  }

  void awaitWarnedAndHeld(String user, String job) {
    awaitMail("job " + job + " was held");
    assertThat(mails())
        .containsSubsequence(
            "-- " + user + "@example.org",
            "job " + job + " will be held",
            "gpuacct policy snooze " + job,
            "job " + job + " was held");
    assertThat(events(job)).containsExactly("warned hold", "acted hold");
    cluster.awaitJob(
        user, job + " --attempt 1", attempt -> attempt.path("state").asString().equals("held"));
  }

  /** Takes the start of the command line of a job's process, whose errors go where the job's do. */
  static void assertAWarningReachesTheErrorFileOf(Cluster cluster, String process) {
    try (PolicyTrial _ = new PolicyTrial(cluster, 600, 595, "")) {
      Shell.eventually(
          () ->
              assertThat(cluster.asRoot("cat /proc/$(pgrep -nf '^" + process + "')/fd/2").out())
                  .containsOnlyOnce("gpuacct: warning for job")
                  .contains("to be held in", "gpuacct policy snooze"));
    }
  }

  void areLeftAlone(String... jobs) {
    assertThat(
            cluster
                .asRoot("gpuacct policy --limit 100 --format json")
                .json()
                .path("log")
                .findValuesAsString("job"))
        .doesNotContain(jobs);
    assertThat(cluster.asRoot("gpuacct top --format json").json().findValuesAsString("job"))
        .contains(jobs);
  }

  @Override
  public void close() {
    cluster.configure("");
    Shell.eventually(
        () ->
            assertThat(cluster.asRoot("gpuacct policy --format json").json().path("rules"))
                .isEmpty());
  }
}
