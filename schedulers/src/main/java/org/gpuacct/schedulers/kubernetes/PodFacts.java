package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.JobTraits;
import org.jspecify.annotations.Nullable;

/**
 * What gpuacct keeps of a pod.
 *
 * @param label its name and namespace, with a dot between them
 * @param gpus how many it has asked device plugins for
 * @param claims the names of its ResourceClaims
 * @param mayUseGpus whether it asks for GPUs in any way, also in one that gpuacct cannot follow
 * @param startMs when the kubelet admitted it, to the second; null until then, or if it did not
 * @param endMs null until it is over
 */
record PodFacts(
    String uid,
    String namespace,
    String name,
    String label,
    String node,
    @Nullable OwnerReference controller,
    Map<String, String> labels,
    int gpus,
    List<String> claims,
    boolean mayUseGpus,
    JobTraits traits,
    long createdMs,
    @Nullable Long startMs,
    @Nullable Long endMs,
    JobState state,
    @Nullable Integer exitCode,
    boolean isBeingDeleted) {

  private static final Pattern OWNER =
      Pattern.compile(
          "([a-z][a-z0-9.-]{0,252}/)?\\w{1,63} \\w{1,63} [a-z0-9][a-z0-9.-]{0,252} [\\w-]{1,64}");

  static PodFacts of(Pod pod) {
    ObjectMeta about = pod.getMetadata();
    PodSpec spec = pod.getSpec();
    PodStatus status = requireNonNullElse(pod.getStatus(), new PodStatus());
    OwnerReference controller = controllerOf(pod).orElse(null);
    List<ContainerStateTerminated> exits =
        Stream.concat(
                status.getContainerStatuses().stream(), status.getInitContainerStatuses().stream())
            .map(ContainerStatus::getState)
            .flatMap(state -> Stream.ofNullable(state == null ? null : state.getTerminated()))
            .toList();
    JobState state = state(pod, status, exits);
    Long startMs = wasRejected(status) ? null : ms(status.getStartTime());
    boolean reusesName = controller != null && controller.getKind().equals("StatefulSet");
    return new PodFacts(
        about.getUid(),
        about.getNamespace(),
        about.getName(),
        reusesName
            ? uniqueName(about.getName(), about.getNamespace(), about.getUid())
            : about.getName() + "." + about.getNamespace(),
        requireNonNullElse(spec.getNodeName(), ""),
        controller,
        about.getLabels(),
        GpuResources.gpus(spec),
        claims(spec, status),
        GpuResources.mayUseGpus(pod),
        new JobTraits(
            spec.getPriorityClassName(),
            spec.getContainers().stream()
                .anyMatch(container -> Boolean.TRUE.equals(container.getTty())),
            GpuResources.cores(spec),
            false,
            false,
            false,
            true,
            controller != null,
            "Always".equals(spec.getRestartPolicy())),
        requireNonNull(ms(about.getCreationTimestamp())),
        startMs,
        state.isOver()
            ? Stream.concat(
                    exits.stream().map(ContainerStateTerminated::getFinishedAt),
                    status.getConditions().stream().map(PodCondition::getLastTransitionTime))
                .flatMap(time -> Stream.ofNullable(ms(time)))
                .reduce(requireNonNullElse(startMs, 0L), Math::max)
            : null,
        state,
        exits.stream()
            .map(ContainerStateTerminated::getExitCode)
            .reduce((first, later) -> first != 0 ? first : later)
            .orElse(null),
        about.getDeletionTimestamp() != null);
  }

  /** A user may leave out all from any of its dots on. */
  static String uniqueName(String name, String namespace, String uid) {
    return name + "." + namespace + "." + uid.substring(0, Math.min(5, uid.length()));
  }

  /** A user can write anything there, and its parts go into a request's path. */
  static Optional<OwnerReference> controllerOf(HasMetadata object) {
    return object.getMetadata().getOwnerReferences().stream()
        .filter(
            owner ->
                Boolean.TRUE.equals(owner.getController())
                    && OWNER
                        .matcher(
                            String.join(
                                " ",
                                owner.getApiVersion(),
                                owner.getKind(),
                                owner.getName(),
                                owner.getUid()))
                        .matches())
        .findFirst();
  }

  /** Whether it has been admitted with a request that may be for GPUs. */
  boolean mayHoldGpus() {
    return startMs != null && (gpus > 0 || !claims.isEmpty());
  }

  /** For one that has left the API server before its kubelet said that it was over. */
  PodFacts removedAt(long nowMs) {
    return new PodFacts(
        uid,
        namespace,
        name,
        label,
        node,
        controller,
        labels,
        gpus,
        claims,
        mayUseGpus,
        traits,
        createdMs,
        startMs,
        nowMs,
        JobState.CANCELLED,
        null,
        true);
  }

  /** Without its parent, which only the steward looks up. */
  JobFacts toJob(String cluster, String user, int gpuCount) {
    return new JobFacts(
            new Attempt(
                new AttemptKey(cluster, uid, 0, createdMs),
                label,
                null,
                user,
                namespace,
                null,
                gpuCount,
                1),
            "pod/" + name,
            state,
            requireNonNull(startMs),
            endMs)
        .on(List.of(node))
        .exited(exitCode)
        .submitted(waitedFromMs());
  }

  private static JobState state(Pod pod, PodStatus status, List<ContainerStateTerminated> exits) {
    if (!"Succeeded".equals(status.getPhase()) && !"Failed".equals(status.getPhase())) {
      return JobState.RUNNING;
    }
    String reason =
        status.getConditions().stream()
            .filter(
                condition ->
                    condition.getType().equals("DisruptionTarget")
                        && "True".equals(condition.getStatus()))
            .map(PodCondition::getReason)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(requireNonNullElse(status.getReason(), ""));
    return switch (reason) {
      case "PreemptionByScheduler", "TerminationByKubelet", "Evicted" -> JobState.PREEMPTED;
      case "DeletionByTaintManager", "DeletionByPodGC" -> JobState.NODE_FAIL;
      case "DeadlineExceeded" -> JobState.TIMEOUT;
      default -> {
        if (pod.getMetadata().getDeletionTimestamp() != null) {
          yield JobState.CANCELLED;
        }
        if (status.getPhase().equals("Succeeded")) {
          yield JobState.COMPLETED;
        }
        yield exits.stream().anyMatch(exit -> "OOMKilled".equals(exit.getReason()))
            ? JobState.OUT_OF_MEMORY
            : JobState.FAILED;
      }
    };
  }

  /** A kubelet gives such a pod a start time too. */
  private static boolean wasRejected(PodStatus status) {
    return requireNonNullElse(status.getMessage(), "").startsWith("Pod was rejected")
        && status.getContainerStatuses().isEmpty();
  }

  private static List<String> claims(PodSpec spec, PodStatus status) {
    return Stream.concat(
            spec.getResourceClaims().stream().map(PodResourceClaim::getResourceClaimName),
            status.getResourceClaimStatuses().stream().map(made -> made.getResourceClaimName()))
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** A container that never ran may say that it finished in 1970, or in the year 1. */
  private static @Nullable Long ms(@Nullable String time) {
    return time == null ? null : Long.valueOf(Instant.parse(time).toEpochMilli());
  }

  /** Its start is by its node's clock, which may be behind the API server's. */
  long waitedFromMs() {
    return Math.min(createdMs, requireNonNull(startMs));
  }
}
