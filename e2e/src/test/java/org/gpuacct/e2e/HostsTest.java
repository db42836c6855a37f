package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Four jobs run throughout. Each test leaves the cluster as it found it. */
@Tag("scheduler")
class HostsTest {
  private static final String ODD_NAME = "=1+1\033[2J";

  @TempDir static Path folder;
  @AutoClose private static Hosts hosts;

  /** Alice's with five GPUs and with one on node2, and Bob's in a sub-account and in chem. */
  private static String five;

  private static String one;
  private static String wide;
  private static String chem;

  @BeforeEach
  void startOnce() throws IOException {
    if (hosts == null) {
      hosts = new Hosts(folder);
      five = hosts.slurm.hold("alice", "-w node2 --gres=gpu:5 -J five");
      one = hosts.slurm.submit("alice", "-w node2 --gres=gpu:1 -J '" + ODD_NAME + "'", "sleep 900");
      wide =
          hosts.slurm.submit("bob", "-A lattice -N2 --gres=gpu:1", "srun burn 900 1000 500 2048");
      chem = hosts.slurm.submit("bob", "-A chem -w node1 --gres=gpu:2", "sleep 900");
    }
    Shell.eventually(
        () -> {
          JsonNode all = hosts.on("head", "root", "gpuacct top --format json").json();
          assertThat(all)
              .hasSize(4)
              .allMatch(
                  job ->
                      job.hasNonNull("name")
                          && job.path("gpu_seconds").asDouble()
                              > 4 * job.path("gpu_count").asInt());
          assertThat(all.findValues("live"))
              .hasSize(10)
              .allMatch(live -> live.hasNonNull("utilization_pct"));
        });
  }

  private static List<String> jobsSeen(String host, String user) {
    return hosts.on(host, user, "gpuacct top --format json").json().findValuesAsString("job");
  }

  private static String doctor(String host, String check) {
    return Shell.check(hosts.on(host, "root", "gpuacct doctor --format json"), check);
  }

  private static void awaitJobsSeen(String host, String user, String... jobs) {
    Shell.eventually(() -> assertThat(jobsSeen(host, user)).containsExactlyInAnyOrder(jobs));
  }

  @ParameterizedTest
  @ValueSource(strings = {"login", "portal", "node2"})
  void fiveAndOneShowLiveOnEveryHost(String host) {
    // A login over ssh lands in the newer job.
    JsonNode jobs =
        hosts
            .on(
                host,
                "alice",
                "USER=bob SLURM_JOB_ID="
                    + one
                    + " CUDA_VISIBLE_DEVICES=0 gpuacct top --sort gpus --format json")
            .json();

    assertThat(jobs.findValuesAsString("job")).containsExactly(five, one);
    assertThat(jobs.get(0).findValuesAsString("uuid"))
        .containsExactlyInAnyOrderElementsOf(hosts.slurm.uuidsUsed("alice", five, "node2"));
    assertThat(jobs.get(0).findValues("live"))
        .allMatch(
            live ->
                live.path("utilization_pct").asDouble() > 99
                    && live.path("memory_used_bytes").asLong() == 1 << 30
                    && live.path("idle_seconds").asDouble() == 0);
    assertThat(jobs.at("/1/gpus/0/live/idle_seconds").asDouble()).as("C05").isGreaterThan(3);
    assertThat(
            hosts
                .on(host, "alice", "SLURM_JOB_ID=" + one + " gpuacct job " + five + " --plot")
                .ok())
        .contains("5 GPUs", "Now          100.0%", "Memory used");
  }

  @Test
  void aJobOnTwoNodesIsOneAndItsSilentNodeIsStaleNotIdle() {
    String job = "gpuacct job --format json " + wide;
    assertThat(hosts.on("login", "bob", job).json().path("gpus"))
        .extracting(
            gpu -> gpu.path("node").asString(),
            gpu -> Math.round(gpu.at("/live/utilization_pct").asDouble() / 50))
        .containsExactly(tuple("node1", 1L), tuple("node2", 1L));

    hosts.kill("node2");
    Shell.eventually(
        () ->
            assertThat(hosts.on("login", "bob", "gpuacct top").ok())
                .containsPattern("node2 +\\d +- +- .* stale \\d+s"));
    assertThat(hosts.on("login", "alice", "gpuacct top").ok())
        .contains("6 stale")
        .doesNotContain("idle");
    assertThat(hosts.on("login", "bob", job).json().findValuesAsString("stale"))
        .containsExactly("false", "true");
    assertThat(hosts.on("login", "erin", "gpuacct top").ok())
        .containsPattern("node2  (\\? ){8} stale \\d+s");
    hosts.start("node2", "root", "agent");
  }

  @Test
  void staffSeeEachGpuOfEachNode() {
    Shell.Running stranger =
        hosts.slurm.startOn("node1", "mallory", "exec load node1 3 1 60000 60000 100");
    hosts.slurm.driver("node1").quirks(2, "lost");

    Shell.eventually(
        () ->
            assertThat(
                    hosts
                        .on("login", "sam", "gpuacct top --nodes --format json")
                        .json()
                        .valueStream()
                        .collect(
                            Collectors.groupingBy(
                                gpu -> gpu.path("state").asString(), Collectors.counting())))
                .isEqualTo(
                    Map.of("busy", 7L, "idle", 3L, "free", 4L, "sick", 1L, "unassigned", 1L)));
    assertThat(hosts.on("head", "root", "gpuacct top").ok())
        .contains("7 busy (#), 3 idle (i), 4 free (.)", "GPU 0 sick", "GPU 1 unassigned");
    assertThat(hosts.on("login", "alice", "gpuacct top").ok()).doesNotContain("free");
    hosts.on("login", "alice", "gpuacct top --nodes").isRefusal(1, "only admins and support staff");

    hosts.slurm.driver("node1").quirks(2, "");
    stranger.process().children().forEach(ProcessHandle::destroy);
  }

  /** C40. */
  @Test
  void aCoordinatorSeesTheAccountAndNothingElseOfItsMembers() {
    awaitJobsSeen("login", "carol", five, one, wide);
    JsonNode report =
        hosts.on("login", "carol", "gpuacct account physics --records --format json").json();

    assertThat(report.path("users"))
        .extracting(user -> user.path("user").asString(), user -> user.path("jobs").asInt())
        .containsExactly(tuple("alice", 2), tuple("bob", 1));
    assertThat(report.at("/users/1/utilization_pct").asDouble()).isCloseTo(50, within(12.0));
    assertThat(report.at("/total/cost").asDouble())
        .isPositive()
        .isCloseTo(report.at("/total/energy_joules").asDouble() / 3.6e6 / 4, within(1e-5));
    assertThat(report.path("records").findValuesAsString("job"))
        .containsExactlyInAnyOrder(five, one, wide);
    assertThat(hosts.on("portal", "carol", "get_gpu_util -A physics --records").ok())
        .contains("(with lattice)", "Total", "EUR", "CO2", "five", "not the billed balance");
    assertThat(hosts.on("login", "carol", "gpuacct account").ok())
        .contains("physics", "lattice")
        .doesNotContain("chem");
    assertThat(hosts.on("login", "carol", "gpuacct waste --by job --format csv").ok().lines())
        .hasSize(4);
    assertThat(hosts.on("login", "carol", "get_gpu_util -u").out()).isEmpty();
    assertThat(hosts.on("login", "erin", "gpuacct waste").ok()).startsWith("gpuacct measured ");

    Shell.Result foreign = hosts.on("login", "carol", "gpuacct job " + chem);
    foreign.isRefusal(1, "no GPU job");
    assertThat(hosts.on("login", "carol", "gpuacct job 9").err())
        .isEqualTo(foreign.err().replace("job " + chem, "job 9"));
    hosts.on("login", "carol", "gpuacct account chem").isRefusal(1, "manages no account chem");
    hosts
        .on("login", "erin", "gpuacct account chemistry")
        .isRefusal(1, "no account chemistry", "`gpuacct account`");
  }

  @Test
  void aRevokedRoleEndsWithoutARestart() {
    awaitJobsSeen("login", "carol", five, one, wide);
    assertThat(jobsSeen("login", Hosts.DORA)).containsExactly(chem);
    assertThat(jobsSeen("portal", "sam")).hasSize(4);

    hosts.configureHead("[access]\nsuport = []");
    Shell.eventually(
        () -> assertThat(hosts.log("head")).contains("the old configuration stays in force"));
    assertThat(jobsSeen("login", "erin")).hasSize(4);

    hosts
        .slurm
        .asRoot(
            "gpasswd -d sam helpdesk && sacctmgr -i remove coordinator account=physics names=carol")
        .ok();
    hosts.configureHead(Hosts.HEAD_CONFIGURATION.replace("@chem leads", "nobody"));
    awaitJobsSeen("login", "carol");
    awaitJobsSeen("login", Hosts.DORA);
    awaitJobsSeen("portal", "sam");

    hosts
        .slurm
        .asRoot(
            "gpasswd -a sam helpdesk && sacctmgr -i add coordinator account=physics names=carol")
        .ok();
    hosts.configureHead(Hosts.HEAD_CONFIGURATION);
    awaitJobsSeen("portal", "sam", five, one, wide, chem);
    awaitJobsSeen("portal", "carol", five, one, wide);
  }

  @Test
  void aUserOfALoginNodeGetsALinkThatSignsThemIn() {
    String page =
        hosts.on("login", "alice", "curl -fskL -c ~/cookies \"$(gpuacct web $1)\"", five).ok();

    assertThat(page).contains("<h1>Job", "five", "alice").doesNotContain("href=\"cluster\"");
  }

  @Test
  void aPersonalTokenOutlivesAnOutageOfTheDirectoryButNotItsAccount() {
    String token =
        hosts.on("head", Hosts.DORA, "gpuacct token create mine --personal").ok().strip();
    Supplier<String> answer =
        () ->
            hosts
                .on(
                    "login",
                    "root",
                    "curl -sk -H \"Authorization: Bearer $1\" https://head:9480/api/v1/jobs",
                    token)
                .ok();
    assertThat(answer.get()).contains("\"chem\"");
    try {
      hosts.slurm.asRoot("cd /var/lib/extrausers; mv passwd kept").ok();
      assertThat(answer.get()).contains("has ended with its owner's account");
      hosts.slurm.asRoot("cd /var/lib/extrausers; sed s/3000000001/3000000009/ kept >passwd").ok();
      assertThat(answer.get()).as("a newcomer of the same name").contains("has ended");
    } finally {
      hosts.slurm.asRoot("cd /var/lib/extrausers; mv kept passwd").ok();
    }
    Shell.eventually(() -> assertThat(answer.get()).contains("\"chem\""));
  }

  @Test
  void aJobsNameStaysText() {
    for (String command : List.of("top", "jobs", "job " + one, "waste --by job")) {
      assertThat(hosts.on("portal", "alice", "gpuacct " + command).ok())
          .contains("=1+1?[2J")
          .doesNotContain("\033");
    }
    for (String command : List.of("top", "jobs", "waste --by job")) {
      assertThat(hosts.on("portal", "alice", "gpuacct " + command + " --format csv").ok())
          .contains(",'=1+1?[2J,");
    }
  }

  @Test
  void aRevokedTokenIsRefusedAndItsNodeLosesNothing() {
    hosts
        .on("login", "root", "gpuacct token revoke image")
        .isRefusal(1, "on the server's own host");
    assertThat(doctor("node2", "token")).startsWith("ok");
    hosts.on("head", "erin", "gpuacct token revoke image").ok();
    assertThat(doctor("node2", "token")).startsWith("failed").contains("has been revoked");

    hosts
        .on("node2", "alice", "gpuacct top")
        .isRefusal(1, "has been revoked", "gpuacct token create");
    Shell.eventually(() -> assertThat(hosts.log("node2")).contains("has been revoked"));
    Shell.eventually(
        () -> assertThat(hosts.on("login", "alice", "gpuacct top").ok()).contains("6 stale"));

    hosts.on("head", "root", "gpuacct token create image >/run/cluster/node2/etc/token").ok();
    Shell.eventually(
        () ->
            assertThat(
                    hosts
                        .on("node2", "alice", "gpuacct top --format json")
                        .json()
                        .findValues("recent_utilization_pct"))
                .hasSize(6)
                .allMatch(steps -> steps.get(29).isNumber() && steps.get(28).isNumber()));
    assertThat(hosts.on("head", "root", "gpuacct token list --format csv").ok())
        .contains("image,node,test,,active", "image,node,test,node*,revoked");
  }

  @Test
  void aServerThatIsAwayOrAnotherGetsOneSentence() {
    hosts
        .on(
            "login",
            "alice",
            "mkdir -p other; sed -E 's/sha256:.{8}/sha256:00000000/' /etc/gpuacct/gpuacct.toml >other/gpuacct.toml; GPUACCT_HOME=other gpuacct top")
        .isRefusal(1, "another key");
    hosts
        .on("login", "alice", "sed -i /pin/d other/gpuacct.toml; GPUACCT_HOME=other gpuacct top")
        .isRefusal(1, "not trusted", "server.pin");
    hosts
        .on(
            "portal",
            "alice",
            "cp /run/cluster/login/etc/gpuacct.toml other; GPUACCT_HOME=other gpuacct top")
        .isRefusal(1, "neither MUNGE nor");
    assertThat(hosts.on("login", "alice", "curl -s http://head:9480/api/v1/health").out())
        .isNotEqualTo("ok\n");

    hosts.kill("head");
    for (String host : List.of("login", "portal")) {
      hosts
          .on(host, "alice", "gpuacct top")
          .isRefusal(1, "https://head:9480 cannot be reached", "ask the admin");
    }
    hosts.start("head", "root", "server");
  }

  @Test
  void aMungeCredentialCountsOnceAndOnlyIfItIsMeantForUs() {
    String script =
        "ask() { curl -sk -o /dev/null -w '%{http_code} ' -H \"Authorization: Munge $1\" https://head:9480/api/v1/jobs; }; c=$(munge -s gpuacct); ask $c; ask $c; ask $(munge -s slurm); ask x";

    assertThat(hosts.on("login", "alice", script).ok()).isEqualTo("200 401 401 401 ");
  }

  @Test
  void everyRouteAnswersEveryRoleAsItShould() {
    awaitJobsSeen("login", "carol", five, one, wide);
    RouteWalk walk =
        new RouteWalk(hosts, hosts.on("head", "root", "gpuacct job --format json " + five).json());
    String[] all = {five, one, wide, chem};

    walk.bySocket("head", "root", RouteWalk.ADMIN, all);
    walk.bySocket("head", "erin", RouteWalk.ADMIN, all);
    walk.bySocket("head", "sam", RouteWalk.SUPPORT, all);
    walk.bySocket("head", "carol", RouteWalk.MANAGER, five, one, wide);
    walk.bySocket("head", "alice", RouteWalk.USER, five, one);
    walk.bySocket("head", "mallory", RouteWalk.USER);

    walk.byMunge("root", RouteWalk.SUPPORT, all);
    walk.byMunge("erin", RouteWalk.SUPPORT, all);
    walk.byMunge("carol", RouteWalk.MANAGER, five, one, wide);
    walk.byMunge("bob", RouteWalk.USER, wide, chem);

    walk.bySocket("portal", "root", RouteWalk.USER);
    walk.bySocket("portal", "erin", RouteWalk.USER);
    walk.bySocket("portal", "sam", RouteWalk.SUPPORT, all);
    walk.bySocket("portal", "carol", RouteWalk.MANAGER, five, one, wide);
    walk.bySocket("portal", Hosts.DORA, RouteWalk.USER, chem);

    walk.bySocket("node2", "sam", RouteWalk.ON_NODE, five, one, wide);
    walk.bySocket("node2", "bob", RouteWalk.ON_NODE, wide);
    walk.bySocket("node2", "root", RouteWalk.ON_NODE);

    walk.byToken("node2", hosts.secretOf("node2"), RouteWalk.NODE, five, one, wide);
    walk.byToken("node1", hosts.secretOf("node1"), RouteWalk.STEWARD, all);
    walk.byToken("portal", hosts.secretOf("portal"), RouteWalk.NOBODY);
    walk.byToken("login", "guessed", RouteWalk.NOBODY);
  }
}
