package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * gpuacct's image as a pod of a real kubelet, in an emulated machine. That takes ten minutes, so it
 * runs only where KUBERNETES_VM names the machine's image; e2e/clusters/real-kubelet tells how to
 * make one.
 */
@Tag("scheduler")
class RealKubeletTest {
  private static final String WITH_DRIVER =
      """
    {"spec": {"template": {"spec": {
      "nodeSelector": {"kubernetes.io/hostname": "node1"},
      "hostAliases": [{"ip": "10.96.0.1", "hostnames": ["gpuacct.gpuacct.svc"]}],
      "volumes": [{"name": "driver", "hostPath": {"path": "/driver"}}],
      "containers": [{"name": "agent", "volumeMounts": [{"name": "driver", "mountPath": "/driver"}],
        "env": [{"name": "LD_LIBRARY_PATH", "value": "/driver"}, {"name": "FAKE_NVML", "value": "/driver"}]}]}}}}
    """;

  @TempDir Path folder;

  /** Its process is known to the driver by its id on the host. */
  private static String pod(String name, String limit, String script) {
    return "{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: physics}, spec: {restartPolicy: Never, hostPID: true, nodeSelector: {kubernetes.io/hostname: node1}, volumes: [{name: driver, hostPath: {path: /driver}}], containers: [{name: main, image: 'localhost/gpuacct:0.1.0', command: [bash, -c, '%s'], resources: {limits: {%s}}, volumeMounts: [{name: driver, mountPath: /driver}]}]}}"
        .formatted(name, "now=$((${EPOCHREALTIME/./} / 1000)); " + script, limit);
  }

  @Test
  void podsGetTheirOwnFiguresAndOneThatAskedForNoGpuIsFound() throws IOException {
    String image = System.getenv("KUBERNETES_VM");
    Assumptions.assumeTrue(image != null, "it needs a machine's image in KUBERNETES_VM");
    try (KubernetesCluster cluster = new KubernetesCluster(folder, "")) {
      Shell.Running guest =
          cluster.slurm.startAs(
              "root",
              "mkdir /run/cluster/vm; $CLUSTERS/vm $1 /run/cluster/vm $CLUSTERS/real-kubelet",
              image);
      cluster.eventually(
          () -> assertThat(guest.out().contains("joined") || !guest.process().isAlive()).isTrue());
      assertThat(guest.out()).as(guest::err).contains("joined");
      cluster.eventually(
          () ->
              cluster.kubectl(
                  "label node node1 gpuacct/agent=true nvidia.com/gpu.replicas=1 gpuacct/gpus=2"));
      cluster.kubectl("-n gpuacct patch daemonset gpuacct-agent -p '" + WITH_DRIVER + "'");
      cluster.eventually(
          () ->
              assertThat(cluster.ask("node-status").findValuesAsString("gpus_seen")).contains("2"));

      cluster.apply(
          pod(
              "first",
              "nvidia.com/gpu: 1",
              "echo $now 1000 1000 1024 $((now + 3000)) 1 0 0 >>/driver/load.0; sleep 3"),
          pod(
              "second",
              "nvidia.com/gpu: 1",
              "echo $now 1000 500 1024 $((now + 10000)) 1 0 0 >>/driver/load.0; sleep 10; exit 3"));
      JsonNode first = cluster.awaitPod("first", "completed");
      JsonNode second = cluster.awaitPod("second", "failed");
      cluster.apply(
          pod(
              "more",
              "nvidia.com/gpu.shared: 1",
              "echo $BASHPID $((now + 10000)) $((now + 30000)) 40 100 >>/driver/work.1; exec sleep 36"),
          pod(
              "less",
              "nvidia.com/gpu.shared: 1",
              "echo $BASHPID $((now + 10000)) $((now + 30000)) 10 100 >>/driver/work.1; exec sleep 36"),
          pod("uninvited", "", "echo $BASHPID >>/driver/pids.0; exec sleep 40"));
      List<JsonNode> pods =
          List.of(
              first,
              second,
              cluster.awaitPod("more", "completed"),
              cluster.awaitPod("less", "completed"));

      assertThat(pods)
          .zipSatisfy(
              List.of(3.0, 5.0, 8.0, 2.0),
              (pod, seconds) ->
                  assertThat(pod.path("busy_gpu_seconds").asDouble())
                      .as("%s", pod)
                      .isCloseTo(seconds, within(pod.path("shared").asBoolean() ? 0.8 : 0.1)));
      assertThat(cluster.ask("unassigned").findValuesAsString("job"))
          .containsExactly("uninvited.physics");
    }
  }
}
