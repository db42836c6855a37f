package org.gpuacct.schedulers.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.gpuacct.model.JobState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodFactsTest {
  private static final String ONE_GPU =
      "{containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}";
  private static final KubernetesSerialization YAML = new KubernetesSerialization();

  static PodFacts read(String spec, String status, String metadata) {
    return PodFacts.of(
        YAML.unmarshal(
            "metadata: {uid: uid, name: p, namespace: ns, creationTimestamp: '2026-01-01T00:00:00Z', %s}\nspec: %s\nstatus: %s"
                .formatted(metadata, spec, status),
            Pod.class));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
    phase: Pending                                                                                   | false | RUNNING
    phase: Succeeded                                                                                 | false | COMPLETED
    phase: Succeeded                                                                                 | true  | CANCELLED
    phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 137, reason: OOMKilled}}}]    | false | OUT_OF_MEMORY
    phase: Failed, reason: DeadlineExceeded                                                          | false | TIMEOUT
    phase: Failed, conditions: [{type: DisruptionTarget, status: 'True', reason: DeletionByPodGC}]   | true  | NODE_FAIL
    phase: Failed, conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}] | true | PREEMPTED
    """)
  void aPodsEndIsToldInTheUsualWords(String status, boolean isDeleted, JobState state) {
    PodFacts pod =
        read(
            ONE_GPU,
            "{startTime: '2026-01-01T00:00:05Z', " + status + "}",
            isDeleted ? "deletionTimestamp: '2026-01-01T00:01:00Z'" : "");

    assertThat(pod.state()).isEqualTo(state);
    assertThat(pod.mayHoldGpus()).isTrue();
    assertThat(pod.endMs() != null).isEqualTo(state.isOver());
  }

  @Test
  void aPodThatTheKubeletRejectedHeldNothing() {
    assertThat(
            read(
                    ONE_GPU,
                    "{phase: Failed, startTime: '2026-01-01T00:00:05Z', message: 'Pod was rejected: Allocate failed'}",
                    "")
                .mayHoldGpus())
        .isFalse();
  }

  @Test
  void anInitContainersGpusPassOnAndASidecarsDoNot() {
    String limit = "resources: {limits: {nvidia.com/gpu: %d, gpu.intel.com/i915_monitoring: 1}}";
    String spec =
        "{initContainers: [{restartPolicy: Always, "
            + limit
            + "}, {"
            + limit
            + "}], containers: [{"
            + limit
            + "}, {}]}";

    assertThat(read(spec.formatted(1, 2, 3), "{}", "").gpus()).isEqualTo(4);
    assertThat(read(spec.formatted(1, 5, 3), "{}", "").gpus()).isEqualTo(6);
  }

  @Test
  void aPodMayUseGpusThatItDoesNotAskForInTheUsualWay() {
    assertThat(
            read("{containers: [{resources: {limits: {nvidia.com/a100: 1}}}]}", "{}", "")
                .mayUseGpus())
        .isTrue();
    assertThat(read("{containers: [{}]}", "{}", "annotations: {gpu-fraction: '0.5'}").mayUseGpus())
        .isTrue();
    assertThat(read("{containers: [{resources: {limits: {cpu: 1}}}]}", "{}", "").mayUseGpus())
        .isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    nvidia.com/gpu: 8, cpu: 64                          | a: b                             | 8
    nvidia.com/gpu.shared: 8                            | nvidia.com/gpu.replicas: "4"     | 2
    nvidia.com/gpu: 1, nvidia.com/mig-1g.10gb: 7        | nvidia.com/gpu.replicas: "1"     | 8
    gpu.intel.com/i915: 20                              | gpu.intel.com/cards: card0.card1 | 2
    nvidia.com/gpu: 8                                   | gpuacct/gpus: "2"                | 2
    """)
  void aNodesSharedGpusCountOnce(String capacity, String labels, int count) {
    assertThat(
            GpuResources.gpus(
                YAML.unmarshal(
                    "metadata: {labels: {%s}}\nstatus: {capacity: {%s}}"
                        .formatted(labels, capacity),
                    Node.class)))
        .isEqualTo(count);
  }

  @ParameterizedTest
  @CsvSource({
    "0::/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod%2$s.slice/cri-containerd-1.scope, true",
    "0::/../../kubepods-pod%2$s.slice/crio-1.scope, true",
    "4:memory:/kubepods/burstable/pod%1$s/1/pod00000000-0000-0000-0000-000000000000, true",
    "0::/user.slice/user-1000.slice/user@1000.service/pod%1$s.scope, false",
    "0::/system.slice/containerd.service, false"
  })
  void aProcessIsInTheOutermostPodOfItsCgroup(String path, boolean isIn) {
    String uid = "0f3a9c2e-51b7-4d08-9e66-7c1d2b3a4f50";

    assertThat(KubernetesNode.podOf(path.formatted(uid, uid.replace('-', '_'))).orElse(""))
        .isEqualTo(isIn ? uid : "");
  }
}
