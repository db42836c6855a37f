package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.schedulers.TrialJob;
import org.jspecify.annotations.Nullable;

/** The requests behind {@link KubernetesTrial}. */
final class TrialJobs {
  private static final ApiServer API = new ApiServer(null);
  private static final int KEEP_SECONDS = 600;
  private static final long NOBODY = 65_534;

  private TrialJobs() {}

  static String create(@Nullable String node, String resource) {
    Job job =
        new JobBuilder()
            .withNewMetadata()
            .withGenerateName(TrialJob.NAME + "-")
            .endMetadata()
            .withNewSpec()
            .withBackoffLimit(0)
            .withTtlSecondsAfterFinished(KEEP_SECONDS)
            .withNewTemplate()
            .withNewSpec()
            .withRestartPolicy("Never")
            .withNodeSelector(node == null ? Map.of() : Map.of("kubernetes.io/hostname", node))
            .addNewToleration()
            .withKey(resource)
            .withOperator("Exists")
            .endToleration()
            .withNewSecurityContext()
            .withRunAsUser(NOBODY)
            .withRunAsNonRoot(true)
            .withNewSeccompProfile()
            .withType("RuntimeDefault")
            .endSeccompProfile()
            .endSecurityContext()
            .addNewContainer()
            .withName("sleep")
            .withImage(API.notice().get("image"))
            .withCommand("sleep", TrialJob.SECONDS)
            .withNewSecurityContext()
            .withAllowPrivilegeEscalation(false)
            .withNewCapabilities()
            .withDrop("ALL")
            .endCapabilities()
            .endSecurityContext()
            .withNewResources()
            .addToLimits(resource, new Quantity("1"))
            .endResources()
            .endContainer()
            .endSpec()
            .endTemplate()
            .endSpec()
            .build();
    return API.ask(client -> client.resource(job).inNamespace(namespace(client)).create())
        .getMetadata()
        .getName();
  }

  static boolean isQueued(String name) {
    return get(name).filter(job -> job.getStatus().getConditions().isEmpty()).isPresent();
  }

  static void delete(String name) {
    API.tell(
        client ->
            client.batch().v1().jobs().inNamespace(namespace(client)).withName(name).delete());
  }

  static boolean hasSummary(String name) {
    return get(name)
        .filter(job -> job.getMetadata().getAnnotations().containsKey(KubernetesController.SUMMARY))
        .isPresent();
  }

  private static Optional<Job> get(String name) {
    return API.ask(
        client ->
            Optional.ofNullable(
                client.batch().v1().jobs().inNamespace(namespace(client)).withName(name).get()));
  }

  private static String namespace(KubernetesClient client) {
    return requireNonNullElse(client.getNamespace(), "default");
  }
}
