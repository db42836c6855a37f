package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.policy.v1.EvictionBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Action;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.format.StopOrder;
import org.gpuacct.schedulers.JobControl;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Stops a pod through its owner, so that nothing starts it again. */
final class KubernetesControl implements JobControl {
  private static final String KUEUE = "kueue.x-k8s.io";
  private static final int LONGEST_NOTE = 1_000;

  private final ApiServer api;
  private final NamespaceUsers users;
  private final PodWatch watch;
  private final Set<String> heldPods = ConcurrentHashMap.newKeySet();

  /** As {@link #current} last found them, so that nothing slow comes before a stop. */
  private @Nullable Workloads latest;

  KubernetesControl(ApiServer api, NamespaceUsers users, PodWatch watch) {
    this.api = api;
    this.users = users;
    this.watch = watch;
  }

  @Override
  public List<JobFacts> current(AttemptKey key) {
    PodFacts known = watch.get(key.rawId()).orElse(null);
    if (known == null) {
      return List.of();
    }
    Workloads now = Workloads.in(api, users, known.namespace());
    latest = now;
    return now.live(key.rawId()).map(pod -> now.toJob(pod, pod.gpus())).stream().toList();
  }

  @Override
  public void stop(JobFacts job, StopOrder order) {
    Workloads now = requireNonNull(latest);
    PodFacts pod = now.live(order.key().rawId()).orElseThrow();
    List<PodFacts> all = now.stoppedWith(pod);
    for (PodFacts other : all) {
      if (!other.equals(pod)
          && other.startMs() != null
          && other.mayUseGpus()
          && !order.siblings().contains(other.uid())) {
        throw new Failure(
            "the pod " + other.name() + " would stop with it, and is not known to be idle");
      }
    }
    Owner owner = Owner.toStop(now.owners(pod)).orElse(null);
    if (owner == null) {
      evict(pod);
    } else if (order.action() == Action.HOLD) {
      hold(owner, order);
      all.forEach(one -> heldPods.add(one.uid()));
    } else {
      // A deadline that has passed fails the Job, and keeps its record.
      change(owner, Map.of("gpuacct/stopped", order.reason()), Map.of("activeDeadlineSeconds", 1));
    }
    JobControl.afterwards(() -> warn(order.key(), "StoppedForIdleGPUs", order.comment()));
  }

  boolean hasHeld(String uid) {
    return heldPods.contains(uid);
  }

  void forget(String uid) {
    heldPods.remove(uid);
  }

  /** Leaves an event on the pod, and on the owner that its user looks at. */
  void warn(AttemptKey key, String reason, String line) {
    PodFacts pod = watch.get(key.rawId()).orElseThrow(() -> new Failure("the pod is not known"));
    OwnerReference own =
        new OwnerReferenceBuilder()
            .withApiVersion("v1")
            .withKind("Pod")
            .withName(pod.name())
            .withUid(pod.uid())
            .build();
    String now = Units.toSecond(Clocks.SYSTEM.wallMs()).toString();
    for (OwnerReference object :
        Stream.concat(
                Stream.of(own),
                Owner.toStop(Owner.chain(api, pod.namespace(), pod.controller()))
                    .map(Owner::reference)
                    .stream())
            .toList()) {
      api.tell(
          client ->
              client
                  .v1()
                  .events()
                  .inNamespace(pod.namespace())
                  .resource(
                      new EventBuilder()
                          .withNewMetadata()
                          .withGenerateName("gpuacct-")
                          .endMetadata()
                          .withNewInvolvedObject()
                          .withApiVersion(object.getApiVersion())
                          .withKind(object.getKind())
                          .withNamespace(pod.namespace())
                          .withName(object.getName())
                          .withUid(object.getUid())
                          .endInvolvedObject()
                          .withType("Warning")
                          .withReason(reason)
                          .withMessage(Units.shortened(line, LONGEST_NOTE))
                          .withNewSource("gpuacct", null)
                          .withFirstTimestamp(now)
                          .withLastTimestamp(now)
                          .withCount(1)
                          .build())
                  .create());
    }
  }

  private void hold(Owner owner, StopOrder order) {
    if (owner.isQueuedByKueue()) {
      deactivate(owner, order);
      return;
    }
    Function<Object, Map<String, Object>> spec =
        value ->
            switch (owner.hold()) {
              case SCALE_TO_ZERO -> Map.of("replicas", value);
              case RUN_POLICY -> Map.of("runPolicy", Map.of("suspend", value));
              case SUSPEND, NONE -> Map.of("suspend", value);
            };
    boolean isScaled = owner.hold() == Owner.Hold.SCALE_TO_ZERO;
    Object before = isScaled ? requireNonNull(owner.object()).get("spec", "replicas") : false;
    change(
        owner,
        notes(order, owner.namespace(), owner.name(), spec.apply(before)),
        spec.apply(isScaled ? 0 : true));
  }

  private void deactivate(Owner owner, StopOrder order) {
    String version =
        api.ask(client -> Optional.ofNullable(client.getApiGroup(KUEUE)))
            .orElseThrow(
                () ->
                    new Failure(owner.name() + " has Kueue's label, and the cluster has no Kueue"))
            .getPreferredVersion()
            .getGroupVersion();
    ObjectMeta workload =
        api
            .ask(
                client ->
                    Owner.ofKind(client, version, "Workload")
                        .inNamespace(owner.namespace())
                        .withLabel(KUEUE + "/job-uid", owner.uid())
                        .list()
                        .getItems())
            .stream()
            .findFirst()
            .orElseThrow(() -> new Failure("Kueue has no Workload for " + owner.name()))
            .getMetadata();
    if (!api.merge(
        client ->
            Owner.ofKind(client, version, "Workload")
                .inNamespace(owner.namespace())
                .withName(workload.getName()),
        workload.getUid(),
        Map.of(),
        Map.of("active", false))) {
      throw new Failure("the Workload of " + owner.name() + " is gone");
    }
    JobControl.afterwards(
        () ->
            change(
                owner,
                notes(
                    order,
                    owner.namespace(),
                    "workloads." + KUEUE + "/" + workload.getName(),
                    Map.of("active", true)),
                Map.of()));
  }

  private void change(Owner owner, Map<String, String> annotations, Map<String, Object> spec) {
    if (!owner.change(api, annotations, spec)) {
      throw new Failure(owner.name() + " is gone");
    }
  }

  private void evict(PodFacts pod) {
    if (!api.ask(
        client ->
            client
                .pods()
                .inNamespace(pod.namespace())
                .withName(pod.name())
                .evict(
                    new EvictionBuilder()
                        .withNewMetadata()
                        .withName(pod.name())
                        .withNamespace(pod.namespace())
                        .endMetadata()
                        .withDeleteOptions(
                            new DeleteOptionsBuilder()
                                .withNewPreconditions(null, pod.uid())
                                .build())
                        .build()))) {
      throw new Failure("a disruption budget forbids evicting it");
    }
  }

  private static Map<String, String> notes(
      StopOrder order, String namespace, String object, Map<String, Object> releasedSpec) {
    return Map.of(
        "gpuacct/stopped",
        order.reason(),
        "gpuacct/release",
        "kubectl -n %s patch %s --type merge -p '%s'"
            .formatted(
                namespace,
                object,
                JsonMapper.shared().writeValueAsString(Map.of("spec", releasedSpec))));
  }
}
