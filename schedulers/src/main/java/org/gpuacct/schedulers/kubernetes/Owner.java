package org.gpuacct.schedulers.kubernetes;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An object that controls a pod, or controls one that does.
 *
 * @param object null if it is gone, or of a kind that gpuacct does not know
 */
record Owner(
    OwnerReference reference, String namespace, @Nullable GenericKubernetesResource object) {
  private static final int MOST_ABOVE = 8;
  private static final String KUEUE_LABEL = "kueue.x-k8s.io/queue-name";

  /** How an owner is made to end its pods and start no more. */
  enum Hold {
    NONE,
    SUSPEND,
    RUN_POLICY,
    SCALE_TO_ZERO
  }

  /** The steward's role in kubernetes/base.yaml has the same list. */
  private static final Map<String, Hold> KINDS =
      Map.ofEntries(
          Map.entry("batch/Job", Hold.SUSPEND),
          Map.entry("batch/CronJob", Hold.NONE),
          Map.entry("apps/Deployment", Hold.SCALE_TO_ZERO),
          Map.entry("apps/ReplicaSet", Hold.SCALE_TO_ZERO),
          Map.entry("apps/StatefulSet", Hold.SCALE_TO_ZERO),
          Map.entry("jobset.x-k8s.io/JobSet", Hold.SUSPEND),
          Map.entry("trainer.kubeflow.org/TrainJob", Hold.SUSPEND),
          Map.entry("kubeflow.org/PyTorchJob", Hold.RUN_POLICY),
          Map.entry("kubeflow.org/TFJob", Hold.RUN_POLICY),
          Map.entry("kubeflow.org/MPIJob", Hold.RUN_POLICY),
          Map.entry("ray.io/RayJob", Hold.SUSPEND),
          Map.entry("ray.io/RayCluster", Hold.SUSPEND));

  /** From the pod's controller up to the top. */
  static List<Owner> chain(ApiServer api, String namespace, @Nullable OwnerReference controller) {
    List<Owner> chain = new ArrayList<>();
    for (OwnerReference next = controller; next != null && chain.size() < MOST_ABOVE; ) {
      Owner named = new Owner(next, namespace, null);
      GenericKubernetesResource object =
          !KINDS.containsKey(named.kind())
              ? null
              : api.ask(client -> Optional.ofNullable(named.resource(client).get()))
                  .filter(found -> found.getMetadata().getUid().equals(named.uid()))
                  .orElse(null);
      chain.add(new Owner(next, namespace, object));
      next = object == null ? null : PodFacts.controllerOf(object).orElse(null);
    }
    return chain;
  }

  /** The one that a chain's pods are stopped through. Suspending a CronJob would stop none. */
  static Optional<Owner> toStop(List<Owner> chain) {
    return chain.isEmpty()
        ? Optional.empty()
        : Optional.of(
            chain.get(
                chain.size()
                    - (chain.size() > 1 && chain.getLast().kind().equals("batch/CronJob")
                        ? 2
                        : 1)));
  }

  String uid() {
    return reference.getUid();
  }

  /** As kubectl takes it. */
  String name() {
    return reference.getKind().toLowerCase(Locale.ROOT) + "/" + reference.getName();
  }

  String uniqueName() {
    return PodFacts.uniqueName(reference.getName(), namespace, uid());
  }

  /** A StatefulSet can be set to delete its volumes when it is scaled down. */
  Hold hold() {
    return object == null
            || "Delete"
                .equals(object.get("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"))
        ? Hold.NONE
        : KINDS.getOrDefault(kind(), Hold.NONE);
  }

  /** Such a CronJob would start no more Jobs while one of them is held. */
  boolean waitsForItsJobs() {
    return object != null && "Forbid".equals(object.get("spec", "concurrencyPolicy"));
  }

  boolean isPlainJob() {
    return object != null && kind().equals("batch/Job");
  }

  boolean isService() {
    return KINDS.get(kind()) == Hold.SCALE_TO_ZERO || kind().equals("ray.io/RayCluster");
  }

  /** Kueue would undo a suspension. */
  boolean isQueuedByKueue() {
    return object != null
        && hold() != Hold.SCALE_TO_ZERO
        && object.getMetadata().getLabels().containsKey(KUEUE_LABEL);
  }

  /** False if it is gone. */
  boolean change(ApiServer api, Map<String, String> annotations, Map<String, Object> spec) {
    return object != null && api.merge(this::resource, uid(), annotations, spec);
  }

  private String kind() {
    return reference.getApiVersion().replaceFirst("/.*", "") + "/" + reference.getKind();
  }

  private Resource<GenericKubernetesResource> resource(KubernetesClient client) {
    return ofKind(client, reference.getApiVersion(), reference.getKind())
        .inNamespace(namespace)
        .withName(reference.getName());
  }

  static MixedOperation<
          GenericKubernetesResource,
          GenericKubernetesResourceList,
          Resource<GenericKubernetesResource>>
      ofKind(KubernetesClient client, String apiVersion, String kind) {
    return client.genericKubernetesResources(
        new ResourceDefinitionContext.Builder()
            .withGroup(apiVersion.replaceFirst("/.*", ""))
            .withVersion(apiVersion.replaceFirst(".*/", ""))
            .withKind(kind)
            .withPlural(kind.toLowerCase(Locale.ROOT) + "s")
            .withNamespaced(true)
            .build());
  }
}
