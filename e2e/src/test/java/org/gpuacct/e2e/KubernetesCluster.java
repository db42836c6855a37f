package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.ThrowingRunnable;
import tools.jackson.databind.JsonNode;

/**
 * A real control plane beside a real Slurm, with gpuacct installed by its own manifests. The node
 * node2 has a stand-in kubelet. Alice may edit the namespace physics, and Bob may view chemistry.
 */
final class KubernetesCluster implements AutoCloseable {
  private static final String SITE =
      """
    export KUBECONFIG=/run/cluster/kube/admin
    kubectl label node node2 nvidia.com/gpu.replicas=1 gpuacct/gpus=8
    kubectl create namespace physics
    kubectl create namespace chemistry
    kubectl -n physics create rolebinding alice --clusterrole edit --user alice
    kubectl -n chemistry create rolebinding bob --clusterrole view --user bob
    kubectl apply -f - <<END
    {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk},
     spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /disk}}}
    END
    gpuacct setup kubernetes --server --cluster north | kubectl apply --warnings-as-errors --dry-run=client -f -
    kubectl create namespace gpuacct --save-config
    kubectl -n gpuacct create configmap gpuacct --from-file /run/cluster/gpuacct.toml
    gpuacct setup kubernetes --server --cluster north | kubectl apply -f -
    """;

  final SlurmCluster slurm;
  final FakeNvml driver;

  KubernetesCluster(Path folder, String settings) throws IOException {
    Needs.that(
        Files.exists(Needs.CHECKOUT.resolve(".build/kubernetes/bin/kube-apiserver")),
        "Kubernetes, which ./check installs with micromamba");
    Needs.programs("openssl");
    slurm = new SlurmCluster(folder, 1, "2s", "", "");
    try {
      driver = slurm.driver("node2").plugIn(0, 1, 2, 3, 4, 5, 6, 7);
      Shell.write(
          slurm.root().resolve("gpuacct.toml"),
          "agent.interval = '2s'\nserver.final_after = '10s'\n" + settings);
      slurm.asRoot("bash $CLUSTERS/kubernetes").ok();
      slurm.asRoot("set -eo pipefail\n" + SITE).ok();
      eventually(
          () -> assertThat(ask("node-status").findValuesAsString("gpus_seen")).contains("8"));
    } catch (RuntimeException | AssertionError e) {
      slurm.close();
      throw e;
    }
  }

  Shell.Result as(String user, String script) {
    return slurm.asRoot("export KUBECONFIG=/run/cluster/kube/" + user + "\n" + script);
  }

  String kubectl(String arguments) {
    return as("admin", "kubectl " + arguments).ok();
  }

  void apply(String... objects) {
    kubectl("apply -f - <<'END'\n---\n" + String.join("\n---\n", objects) + "\nEND");
  }

  /** As the admin does in the server's pod. */
  Shell.Result onServer(String script) {
    return slurm.asRoot("export GPUACCT_HOME=/run/cluster/pods/gpuacct-server-0/socket\n" + script);
  }

  /** Asks the API there, which costs no JVM. */
  JsonNode ask(String route) {
    return onServer(
            "curl -s --fail-with-body --unix-socket $GPUACCT_HOME/server.sock 'http://localhost/api/v1/"
                + route
                + "'")
        .json();
  }

  /** Waits until a job has so many pods, and all meet a condition. */
  List<JsonNode> awaitPods(String job, int count, Predicate<JsonNode> condition) {
    AtomicReference<List<JsonNode>> pods = new AtomicReference<>();
    eventually(
        () -> {
          pods.set(ask("job?id=" + job).valueStream().toList());
          assertThat(pods.get()).hasSize(count).allMatch(condition);
        });
    return pods.get();
  }

  JsonNode awaitPod(String job, String state) {
    return awaitPods(
            job,
            1,
            pod ->
                pod.path("state").asString().equals(state)
                    && pod.hasNonNull("name")
                    && (state.equals("running") || pod.hasNonNull("end")))
        .getFirst();
  }

  /** A failure shows what gpuacct's pods have logged. */
  void eventually(ThrowingRunnable assertion) {
    try {
      Shell.eventually(assertion);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(
          e.getMessage()
              + as(
                      "admin",
                      "kubectl get pods -A; tail -n 8 /run/cluster/kube/{kubelet,pod-gpuacct*}.log")
                  .out(),
          e);
    }
  }

  /** A pod's spec in one line, with more of it before the containers. */
  static String spec(String more, String limits, String script) {
    return "{%s, containers: [{name: main, image: 'busybox:own', command: [sh, -c, '%s'], resources: {%s}}]}"
        .formatted(more, script, limits);
  }

  static String job(String namespace, String name, String more, String limit, String script) {
    return "{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: %s}, spec: {backoffLimit: 0, %s template: {spec: %s}}}"
        .formatted(
            name, namespace, more, spec("restartPolicy: Never", "limits: {" + limit + "}", script));
  }

  @Override
  public void close() {
    slurm.close();
  }
}
