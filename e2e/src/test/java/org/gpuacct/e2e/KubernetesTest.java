package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.gpuacct.e2e.KubernetesCluster.job;
import static org.gpuacct.e2e.KubernetesCluster.spec;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The tests share one cluster. */
@Tag("scheduler")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class KubernetesTest {
  private static final String ONE_GPU = "nvidia.com/gpu: 1";
  private static final String IDLE = "sleep 900";
  private static final String BUSY = load(900, 1000);

  private static final String RULES =
      """
    [[policy]]
    name = "idle"
    account = "watched"
    window = "12s"
    warn = "6s"
    action = "hold"
    if_not_rerunnable = "cancel"
    enforce = true
    [[policy]]
    name = "strict"
    account = "strict"
    window = "6s"
    action = "hold"
    stop_services = true
    enforce = true
    [[policy]]
    name = "final"
    account = "final"
    window = "6s"
    action = "cancel"
    enforce = true
    """;

  @TempDir static Path folder;
  private static KubernetesCluster cluster;

  @BeforeEach
  void startOnce() throws IOException {
    if (cluster == null) {
      cluster = new KubernetesCluster(folder, RULES);
    }
  }

  @AfterEach
  void freeTheGpus() {
    if (cluster != null) {
      cluster.as(
          "admin",
          "for name in physics watched strict; do kubectl -n $name delete deployments,jobs,pods --all --wait=false; done");
    }
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  private static String load(int seconds, int busyMs) {
    return "load node2 \"$MINORS\" %d 1000 %d 1024".formatted(seconds, busyMs);
  }

  private static String deployment(String namespace, String name, String script) {
    return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, spec: {selector: {matchLabels: {app: %1$s}}, template: {metadata: {labels: {app: %1$s}}, spec: %s}}}"
        .formatted(
            name, namespace, spec("restartPolicy: Always", "limits: {" + ONE_GPU + "}", script));
  }

  private static String pod(String namespace, String name, String about, String spec) {
    return "{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, %s}, spec: %s}"
        .formatted(name, namespace, about, spec);
  }

  private static double of(JsonNode pod, String field) {
    return pod.path(field).asDouble();
  }

  @Test
  void jobsAndADeploymentGetTheirOwnFiguresWhichOnlyTheirNamespaceSees() {
    cluster.kubectl("annotate namespace chemistry gpuacct/user=carol");
    cluster.apply(
        job("physics", "train", "", "nvidia.com/gpu: 2", load(12, 800)),
        job("chemistry", "fold", "", ONE_GPU, load(12, 300)),
        deployment("physics", "serve", load(12, 500) + "; " + IDLE),
        pod(
            "physics",
            "brief",
            "annotations: {pull-seconds: '4'}",
            spec("restartPolicy: Never", "limits: {" + ONE_GPU + "}", load(3, 1000) + "; exit 3")));
    JsonNode train = cluster.awaitPod("train", "completed");
    JsonNode fold = cluster.awaitPod("fold", "completed");
    JsonNode brief = cluster.awaitPod("brief", "failed");
    cluster.awaitPods("serve", 1, pod -> of(pod, "elapsed_seconds") > 18);
    cluster.kubectl("-n physics delete deployment serve");
    JsonNode serve = cluster.awaitPod("serve", "cancelled");

    List<JsonNode> pods = List.of(train, fold, serve, brief);
    assertThat(pods)
        .zipSatisfy(
            List.of(2 * 12 * 0.8, 12 * 0.3, 12 * 0.5, 3.0),
            (pod, busySeconds) ->
                assertThat(of(pod, "utilization_pct"))
                    .as("%s", pod)
                    .isCloseTo(100 * busySeconds / of(pod, "gpu_seconds"), within(0.5)));
    assertThat(pods)
        .extracting(
            pod -> pod.path("name").asString(),
            pod -> pod.path("account").asString(),
            pod -> pod.path("user").asString(),
            pod -> pod.path("gpu_count").asInt())
        .containsExactly(
            tuple("job/train", "physics", "account:physics", 2),
            tuple("job/fold", "chemistry", "carol", 1),
            tuple("deployment/serve", "physics", "account:physics", 1),
            tuple("pod/brief", "physics", "account:physics", 1));
    assertThat(pods.stream().flatMap(pod -> pod.findValuesAsString("uuid").stream()))
        .hasSize(5)
        .doesNotHaveDuplicates();
    assertThat(of(brief, "gpu_seconds")).as("with the pull").isGreaterThan(7);
    assertThat(brief.path("exit_code").asInt()).isEqualTo(3);
    cluster.eventually(
        () ->
            assertThat(
                    Shell.figures(
                        cluster.kubectl(
                            "-n physics get job train -o jsonpath='{.metadata.annotations.gpuacct/summary}'")))
                .hasEntrySatisfying(
                    "gpu_busy_seconds",
                    seconds -> assertThat(seconds).isCloseTo(19.2, within(0.2))));
    cluster.eventually(
        () ->
            assertThat(cluster.kubectl("-n physics get pod brief -o yaml"))
                .containsPattern("gpu_busy_seconds=3\\s"));

    assertThat(
            cluster
                .as("alice", "kubectl gpuacct jobs --format json")
                .json()
                .valueStream()
                .map(pod -> pod.path("account").asString()))
        .hasSizeGreaterThanOrEqualTo(3)
        .containsOnly("physics");
    // As on a laptop, which has no scheduler and no token.
    assertThat(
            cluster
                .as(
                    "bob",
                    "GPUACCT_HOME=/run/laptop SGE_ROOT=/run/laptop unshare --mount sh -c 'mount --bind /dev/null /usr/bin/squeue && gpuacct waste --by account --format json'")
                .ok())
        .contains("chemistry")
        .doesNotContain("physics");
    cluster.as("bob", "kubectl gpuacct job train").isRefusal(1, "no GPU job train");
    cluster.apply(job("chemistry", "going", "", ONE_GPU, "sleep 30"));
    cluster.awaitPod("going", "running");
    cluster
        .as("bob", "kubectl gpuacct policy snooze going 1h --reason viewer")
        .isRefusal(1, "owner");
    cluster.kubectl("-n chemistry delete job going");
    cluster.as("bob", "kubectl gpuacct nodes").isRefusal(1, "only admins");
    assertThat(cluster.as("admin", "kubectl gpuacct nodes --format json").json())
        .anyMatch(
            node ->
                node.path("node").asString().equals("node2")
                    && node.path("gpus_configured").asInt() == 8
                    && !node.hasNonNull("problem"));
    assertThat(
            cluster
                .ask(
                    "usage?by=account&since_ms="
                        + (System.currentTimeMillis() - 3_600_000)
                        + "&cluster=north")
                .toString())
        .contains("physics");
    assertThat(
            cluster
                .ask(
                    "waits?since_ms=" + (System.currentTimeMillis() - 3_600_000) + "&cluster=north")
                .at("/total/jobs")
                .asInt())
        .isGreaterThanOrEqualTo(4);
  }

  @Test
  void aCredentialGoesOnlyToAServerWhoseIdentityIsChecked() {
    cluster
        .as(
            "alice",
            "sed 's/certificate-authority: [^}]*/insecure-skip-tls-verify: true/' $KUBECONFIG >/run/trusting; KUBECONFIG=/run/trusting kubectl gpuacct jobs")
        .isRefusal(1, "could be forged");
    assertThat(
            cluster
                .as(
                    "alice",
                    "kubectl -n kube-public patch configmap gpuacct -p '{\"data\":{\"pin\":\"\"}}'")
                .err())
        .contains("Forbidden");
    String curl =
        "curl -sk https://gpuacct.gpuacct.svc:9480/api/v1/%s -H \"Authorization: Cluster %s\"";
    assertThat(cluster.as("admin", curl.formatted("jobs", "north wrong")).ok())
        .contains("does not accept this token");
    assertThat(cluster.as("admin", curl.formatted("jobs", "south wrong")).ok())
        .contains("access.kubeconfigs");
    // Any pod can get a token with gpuacct's audience.
    assertThat(
            cluster
                .as(
                    "admin",
                    curl.formatted(
                        "ingest/questions?cluster=north",
                        "north $(kubectl -n physics create token default --audience gpuacct)"))
                .ok())
        .contains("only a steward's token");
    assertThat(
            cluster
                .as(
                    "admin",
                    "cat /run/cluster/pods/gpuacct-agent-*/token/token >/run/token; "
                        + curl.formatted(
                            "ingest/node-warnings?cluster=north\\&node=node7",
                            "north $(</run/token)"))
                .ok())
        .contains("is not one that this host's token is for");

    cluster.apply(
        deployment("physics", "other", IDLE)
            .replace("spec: {selector", "spec: {replicas: 0, selector"));
    for (String change :
        List.of(
            "set image deployment/other main=mine",
            "annotate deployment/other a=b",
            "patch deployment/other -p '{\"spec\":{\"replicas\":50}}'")) {
      assertThat(
              cluster
                  .as(
                      "admin",
                      "kubectl --as system:serviceaccount:gpuacct:gpuacct-steward -n physics "
                          + change)
                  .err())
          .contains("may only annotate");
    }
  }

  @Test
  void sharedAndClaimedGpusGoToTheirPods() {
    String claim = "restartPolicy: Never, resourceClaims: [{name: gpu, resourceClaimName: one}]";
    String work =
        "echo $$$$ $(date +%s%3N) $(($(date +%s%3N) + 6000)) 20 100 >>/run/cluster/node2/driver/work.6; exec sleep 8";
    cluster.driver.write("work.6", "");
    cluster.apply(
        "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}",
        "{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: node2}, spec: {driver: gpu.nvidia.com, nodeName: node2, pool: {name: node2, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-7, attributes: {uuid: {string: "
            + cluster.driver.uuid(7)
            + "}}}]}}",
        "{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: one, namespace: physics}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}",
        pod(
            "physics",
            "claimer",
            "labels: {}",
            spec(
                claim,
                "claims: [{name: gpu}]",
                "load node2 7 10 1000 600 1024; until [ -e /run/cluster/joined ]; do sleep 0.2; done")),
        job(
            "physics",
            "halves",
            "parallelism: 2, completions: 2,",
            "nvidia.com/gpu.shared: 1",
            work));
    cluster.awaitPod("claimer", "running");
    cluster.apply(
        pod("physics", "joiner", "labels: {}", spec(claim, "claims: [{name: gpu}]", "sleep 3")));
    JsonNode joiner = cluster.awaitPod("joiner", "completed");
    Shell.write(cluster.slurm.root().resolve("joined"), "");

    JsonNode claimer = cluster.awaitPod("claimer", "completed");
    assertThat(claimer.findValuesAsString("uuid")).containsExactly(cluster.driver.uuid(7));
    assertThat(of(claimer, "busy_gpu_seconds")).isCloseTo(6, within(0.1));
    assertThat(of(joiner, "gpu_seconds")).isZero();
    assertThat(joiner.hasNonNull("utilization_pct")).isFalse();
    assertThat(cluster.ask("faults").toString()).contains("shares its claim");
    assertThat(
            cluster.awaitPods(
                "halves",
                2,
                pod -> pod.path("state").asString().equals("completed") && pod.hasNonNull("end")))
        .allSatisfy(
            pod -> {
              assertThat(pod.findValuesAsString("uuid")).containsExactly(cluster.driver.uuid(6));
              assertThat(of(pod, "gpu_seconds") / of(pod, "elapsed_seconds"))
                  .isCloseTo(0.5, within(0.01));
            });
  }

  @Test
  void anIdleJobIsWarnedAndSuspendedWhileWhatIsBusyOrProtectedRunsOn() {
    cluster.kubectl("create namespace watched");
    cluster.kubectl("-n watched create rolebinding bob --clusterrole edit --user bob");
    cluster.kubectl(
        "-n watched create poddisruptionbudget keep --selector job-name=kept --min-available 1");
    cluster.apply(
        job("watched", "busy", "", ONE_GPU, BUSY),
        job("watched", "kept", "", ONE_GPU, IDLE),
        deployment("watched", "waiting", IDLE),
        job(
            "watched",
            "mixed",
            "parallelism: 2,",
            ONE_GPU,
            "if mkdir /run/cluster/first; then " + BUSY + "; else " + IDLE + "; fi"));
    cluster.awaitPods("mixed", 2, pod -> pod.hasNonNull("utilization_pct"));
    cluster.apply(job("watched", "idle", "", ONE_GPU, IDLE));

    cluster.awaitPod("idle", "held");
    assertThat(cluster.kubectl("-n watched describe job idle"))
        .containsPattern("Suspend: +true")
        .contains(
            "IdleGPUs",
            "to be held in 6s",
            "held by rule idle",
            "kubectl -n watched patch job/idle");
    assertThat(
            cluster
                .kubectl("-n watched get pods --field-selector status.phase=Running -o name")
                .lines()
                .map(name -> name.replaceFirst("-.*", "")))
        .containsExactlyInAnyOrder("pod/busy", "pod/kept", "pod/waiting", "pod/mixed", "pod/mixed");
    assertThat(cluster.ask("policy").toString()).contains("if its job's other parts are idle too");
    assertThat(cluster.as("bob", "kubectl gpuacct policy snooze busy 1h --reason thinking").err())
        .contains("snoozed");

    cluster.kubectl("-n watched delete jobs,deployments --all");
    cluster.apply(
        job("watched", "pair", "parallelism: 2,", ONE_GPU, IDLE),
        pod(
            "watched",
            "alone",
            "labels: {}",
            spec("restartPolicy: Never", "limits: {" + ONE_GPU + "}", IDLE)));
    cluster.as("admin", "kubectl create namespace strict");
    cluster.kubectl("create namespace final");
    cluster.apply(deployment("strict", "named", IDLE), job("final", "ended", "", ONE_GPU, IDLE));
    cluster.awaitPods("pair", 2, pod -> pod.path("state").asString().equals("held"));
    cluster.awaitPod("alone", "cancelled");
    cluster.awaitPod("ended", "cancelled");
    cluster.awaitPod("named", "held");
    assertThat(cluster.kubectl("-n final describe job ended")).contains("DeadlineExceeded");
    cluster
        .as(
            "admin",
            "kubectl -n strict get deployment named -o jsonpath='{.metadata.annotations.gpuacct/release}' | sh")
        .ok();
    assertThat(cluster.kubectl("-n strict get deployment named -o jsonpath={.spec.replicas}"))
        .isEqualTo("1");
  }

  /** No controller runs for them, so the pods name their owners themselves. */
  @Test
  void otherProjectsOwnersAreHeldEachInItsOwnWay() {
    cluster.as("admin", "kubectl create namespace strict");
    String definition =
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %3$ss.%1$s}, spec: {group: %1$s, scope: Namespaced, names: {kind: %2$s, plural: %3$ss}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}";
    cluster.apply(
        definition.formatted("jobset.x-k8s.io", "JobSet", "jobset"),
        definition.formatted("kubeflow.org", "PyTorchJob", "pytorchjob"),
        definition.formatted("kueue.x-k8s.io", "Workload", "workload"));
    cluster.kubectl("wait --for condition=established crd --all");
    for (String owner :
        List.of(
            "jobset.x-k8s.io JobSet set other",
            "kubeflow.org PyTorchJob torch other",
            "jobset.x-k8s.io JobSet queued kueue.x-k8s.io/queue-name")) {
      Object[] words = owner.split(" ", -1);
      cluster.apply(
          "{apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: strict, labels: {%s: a}}, spec: {size: 1}}"
              .formatted(words));
      String uid =
          cluster.kubectl(
              "-n strict get %s %s -o jsonpath={.metadata.uid}".formatted(words[1], words[2]));
      cluster.apply(
          "{apiVersion: kueue.x-k8s.io/v1, kind: Workload, metadata: {name: %s, namespace: strict, labels: {kueue.x-k8s.io/job-uid: '%s'}}, spec: {active: true}}"
              .formatted(words[2], uid),
          pod(
              "strict",
              words[2] + "-0",
              "ownerReferences: [{apiVersion: %s/v1, kind: %s, name: %s, uid: '%s', controller: true}]"
                  .formatted(words[0], words[1], words[2], uid),
              spec("restartPolicy: Never", "limits: {" + ONE_GPU + "}", IDLE)));
    }

    cluster.eventually(
        () ->
            assertThat(
                    cluster
                        .kubectl(
                            "-n strict get jobsets,pytorchjobs,workloads -o jsonpath='{range .items[*]}{.kind} {.metadata.name} {.spec}{\"\\n\"}{end}'")
                        .replace("\"", "")
                        .lines())
                .containsExactlyInAnyOrder(
                    "JobSet set {size:1,suspend:true}",
                    "PyTorchJob torch {runPolicy:{suspend:true},size:1}",
                    "JobSet queued {size:1}",
                    "Workload set {active:true}",
                    "Workload torch {active:true}",
                    "Workload queued {active:false}"));
  }

  @Test
  void aServerOutsideTheClusterChecksTokensByItsKubeconfig() {
    cluster
        .as(
            "admin",
            """
    set -e
    gpuacct setup kubernetes --cluster north | kubectl apply --dry-run=server -f -
    mkdir /run/outside
    sed "s/token: [^}]*/token: $(kubectl -n gpuacct create token gpuacct-server)/" $KUBECONFIG >/run/outside/north.kubeconfig
    printf 'server.listen = "127.0.0.1:9481"\\naccess.kubeconfigs = ["north.kubeconfig"]' >/run/outside/gpuacct.toml
    """)
        .ok();
    Shell.Running server =
        cluster.slurm.startAs("root", "GPUACCT_HOME=/run/outside exec gpuacct server");

    cluster.eventually(
        () ->
            assertThat(server.err())
                .contains("Kubernetes' hosts cannot reach http://127.0.0.1:9481"));
    assertThat(
            cluster
                .as(
                    "alice",
                    "curl -s http://127.0.0.1:9481/api/v1/jobs -H \"Authorization: Cluster north $(kubectl config view --raw -o jsonpath={..token})\"")
                .json())
        .isEmpty();
    server.process().children().forEach(ProcessHandle::destroy);
  }

  @Test
  void aNamespaceThatIsMadeAgainShowsNoEarlierJobs() {
    cluster.kubectl("create namespace reused");
    cluster.apply(
        job("reused", "earlier", "", ONE_GPU, "sleep 4"),
        pod(
            "reused",
            "forged",
            "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job/secret, uid: a, controller: true}]",
            spec("restartPolicy: Never", "limits: {" + ONE_GPU + "}", "sleep 1")));
    cluster.awaitPod("earlier", "completed");
    cluster
        .as(
            "admin",
            "kubectl delete namespace reused && kubectl create namespace reused && kubectl -n reused create rolebinding bob --clusterrole view --user bob")
        .ok();
    cluster.apply(job("reused", "later", "", ONE_GPU, "sleep 1"));
    cluster.awaitPod("later", "completed");

    cluster.eventually(
        () ->
            assertThat(
                    cluster
                        .as("bob", "kubectl gpuacct jobs -n reused --format json")
                        .json()
                        .findValuesAsString("name"))
                .containsExactly("job/later"));
    assertThat(cluster.as("bob", "kubectl gpuacct sweep job/later").ok()).contains("later");
  }

  @Test
  void whatAHoldWouldHarmIsOnlyNotified() {
    cluster.as("admin", "kubectl create namespace strict");
    cluster.apply(
        deployment("strict", "notebook", IDLE)
            .replace("Deployment", "StatefulSet")
            .replace(
                "spec: {selector",
                "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, selector"),
        "{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: strict}, spec: {schedule: '0 0 29 2 *', concurrencyPolicy: Forbid, jobTemplate: {spec: {template: {spec: %s}}}}}"
            .formatted(spec("restartPolicy: Never", "limits: {" + ONE_GPU + "}", IDLE)));
    cluster.kubectl("-n strict create job tonight --from cronjob/nightly");

    cluster.eventually(
        () ->
            assertThat(
                    cluster
                        .ask("policy")
                        .path("log")
                        .valueStream()
                        .filter(
                            event ->
                                event.path("job").asString("").matches("(notebook|tonight).*")))
                .extracting(event -> event.path("action").asString())
                .containsExactly("notify", "notify"));
    cluster.kubectl("-n strict delete statefulset/notebook cronjob/nightly");
  }

  @Test
  void wasteRanksASlurmClusterAndThisOneTogether() {
    cluster
        .onServer(
            "umask 077; gpuacct token create slurm --role steward --cluster test >/etc/gpuacct/token")
        .ok();
    cluster.slurm.start("node1", "agent --steward");
    String id = cluster.slurm.submit("alice", "--gres=gpu:1", "sleep 3");
    cluster.apply(job("physics", "sleepy", "", "nvidia.com/gpu: 2", "sleep 6"));
    cluster.awaitPod("sleepy", "completed");
    cluster.awaitPod(id, "completed");

    assertThat(
            cluster
                .onServer("gpuacct waste --by job --limit 100 --since 1h --format json")
                .json()
                .findValuesAsString("name"))
        .containsSubsequence("job/sleepy", "wrap");
    assertThat(
            cluster
                .as("admin", "kubectl gpuacct jobs --format json")
                .json()
                .findValuesAsString("cluster"))
        .containsOnly("north");
  }

  @Test
  void doctorChecksANodeFromItsPodAndFollowsAJob() {
    assertThat(cluster.as("admin", "kubectl gpuacct doctor --job").ok())
        .containsPattern("ok +hook")
        .containsPattern("ok +write_back");
    String doctor =
        cluster
            .as(
                "admin",
                "agent=$(pgrep -f 'AgentMain kubernetes.* false$'); mapfile -d '' own </proc/$agent/environ; nsenter --target $agent --mount env -i \"${own[@]}\" gpuacct doctor")
            .out();
    assertThat(doctor)
        .containsPattern("ok +hooks")
        .containsPattern("ok +mapping")
        .containsPattern("ok +server");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void itCanBeAppliedAgainAndUndoneWithTheDataKept() {
    cluster
        .as("admin", "gpuacct setup kubernetes --server --cluster north | kubectl apply -f -")
        .ok();
    assertThat(cluster.kubectl("-n kube-public get configmap gpuacct -o yaml"))
        .contains("pin: sha256:");
    cluster.as("admin", "gpuacct setup kubernetes --undo | sh -e").ok();

    assertThat(
            cluster.kubectl(
                "get clusterroles,clusterrolebindings,validatingadmissionpolicies -o name"))
        .doesNotContain("gpuacct");
    assertThat(cluster.kubectl("-n gpuacct get persistentvolumeclaims,configmaps -o name"))
        .contains("data-gpuacct-server-0", "configmap/gpuacct");
    cluster.as("alice", "kubectl gpuacct jobs").isRefusal(1, "has no gpuacct");
  }
}
