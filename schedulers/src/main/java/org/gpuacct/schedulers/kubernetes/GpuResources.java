package org.gpuacct.schedulers.kubernetes;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/** Counts the GPUs in pods' requests and in nodes' capacities. */
final class GpuResources {
  private static final Pattern GPU =
      Pattern.compile(
          "nvidia\\.com/(gpu|mig-).*|amd\\.com/(gpu|[sdtqc]px_.*)|gpu\\.intel\\.com/(i915|xe)");

  private GpuResources() {}

  static boolean isGpu(String resource) {
    return GPU.matcher(resource).matches();
  }

  /** Those of device plugins, which a limit must name. */
  static int gpus(PodSpec pod) {
    return (int)
        held(
            pod,
            container ->
                container.getResources().getLimits().entrySet().stream()
                    .filter(limit -> isGpu(limit.getKey()))
                    .mapToDouble(limit -> number(limit.getValue()))
                    .sum());
  }

  /** A site can rename a resource, and KAI's pods ask by an annotation. */
  static boolean mayUseGpus(Pod pod) {
    return !pod.getSpec().getResourceClaims().isEmpty()
        || pod.getMetadata().getAnnotations().keySet().stream()
            .anyMatch(key -> key.startsWith("gpu-"))
        || held(
                pod.getSpec(),
                container ->
                    container.getResources().getLimits().keySet().stream()
                        .filter(name -> name.matches(".*(gpu|nvidia|amd\\.com).*"))
                        .count())
            > 0;
  }

  static int cores(PodSpec pod) {
    return (int)
        Math.ceil(
            held(pod, container -> number(container.getResources().getRequests().get("cpu"))));
  }

  /** A plugin that shares a GPU offers it several times, and only labels tell how often. */
  static int gpus(Node node) {
    Map<String, String> labels = node.getMetadata().getLabels();
    if (labels.containsKey("gpuacct/gpus")) {
      return KeyValues.count(labels.get("gpuacct/gpus"));
    }
    int count = 0;
    for (Map.Entry<String, Quantity> offered : node.getStatus().getCapacity().entrySet()) {
      String resource = offered.getKey();
      int units = isGpu(resource) ? (int) number(offered.getValue()) : 0;
      String intelsCards =
          resource.startsWith("gpu.intel.com/") ? labels.get("gpu.intel.com/cards") : null;
      String replicas =
          labels.getOrDefault(
              resource.replace(".shared", "") + ".replicas",
              labels.get("cloud.google.com/gke-max-shared-clients-per-gpu"));
      count +=
          intelsCards != null
              ? Math.min(units, intelsCards.split("\\.", -1).length)
              : units / Math.max(1, KeyValues.count(replicas));
    }
    return count;
  }

  /** An init container's share passes on to the next, and a sidecar keeps its own. */
  private static double held(PodSpec pod, ToDoubleFunction<Container> share) {
    ToDoubleFunction<Container> own =
        container -> container.getResources() == null ? 0 : share.applyAsDouble(container);
    double sidecars = 0;
    double most = 0;
    for (Container init : pod.getInitContainers()) {
      most = Math.max(most, sidecars + own.applyAsDouble(init));
      sidecars += "Always".equals(init.getRestartPolicy()) ? own.applyAsDouble(init) : 0;
    }
    return Math.max(most, sidecars + pod.getContainers().stream().mapToDouble(own).sum());
  }

  private static double number(@Nullable Quantity quantity) {
    return quantity == null ? 0 : quantity.getNumericalAmount().doubleValue();
  }
}
