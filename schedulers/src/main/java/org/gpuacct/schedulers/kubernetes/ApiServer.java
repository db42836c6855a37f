package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Listable;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** The cluster's API server. Its faults come as a {@link Failure}. */
final class ApiServer implements AutoCloseable {
  /** Only admins can write there, while on some clusters anyone could make a namespace gpuacct. */
  private static final String PUBLIC = "kube-public";

  private static final String NOTICE = "gpuacct";
  static final long PAGE = 500;
  private static final int FORBIDDEN = 403;
  private static final int NOT_FOUND = 404;

  private final @Nullable Path kubeconfig;
  private @Nullable KubernetesClient client;
  private volatile @Nullable String cluster;

  /** With no file, it goes by the user's kubeconfig, or else by the pod's service account. */
  ApiServer(@Nullable Path kubeconfig) {
    this.kubeconfig = kubeconfig;
    cluster = kubeconfig == null ? Kubernetes.ownCluster().orElse(null) : null;
  }

  <T> T ask(Function<KubernetesClient, T> question) {
    try {
      return question.apply(client());
    } catch (KubernetesClientException e) {
      throw new Failure(explain(e), e);
    }
  }

  void tell(Consumer<KubernetesClient> order) {
    boolean _ =
        ask(
            client -> {
              order.accept(client);
              return true;
            });
  }

  /** Reads a list a page at a time. That of a kind which the cluster lacks is empty. */
  <T extends HasMetadata> void forEach(
      Function<KubernetesClient, Listable<? extends KubernetesResourceList<T>>> list,
      Consumer<T> reader) {
    tell(
        client -> {
          String next = null;
          try {
            do {
              KubernetesResourceList<T> page =
                  list.apply(client)
                      .list(new ListOptionsBuilder().withLimit(PAGE).withContinue(next).build());
              page.getItems().forEach(reader);
              next = page.getMetadata().getContinue();
            } while (next != null && !next.isEmpty());
          } catch (KubernetesClientException e) {
            if (e.getCode() != NOT_FOUND) {
              throw e;
            }
          }
        });
  }

  /** Changes the object with this UID, and no later one of its name. False if it is gone. */
  boolean merge(
      Function<KubernetesClient, Resource<? extends HasMetadata>> object,
      String uid,
      Map<String, String> annotations,
      Map<String, Object> spec) {
    return ask(
        client -> {
          HasMetadata present = object.apply(client).get();
          if (present == null || !present.getMetadata().getUid().equals(uid)) {
            return false;
          }
          patch(
              object.apply(client),
              Map.of("metadata", Map.of("uid", uid, "annotations", annotations), "spec", spec));
          return true;
        });
  }

  /** What `setup` and the server have left for everyone in the cluster to read. */
  Map<String, String> notice() {
    return ask(
        client -> {
          ConfigMap notice = null;
          try {
            notice = client.configMaps().inNamespace(PUBLIC).withName(NOTICE).get();
          } catch (KubernetesClientException e) {
            // The right to read it comes with it.
            if (e.getCode() != FORBIDDEN) {
              throw e;
            }
          }
          if (notice == null || !notice.getData().containsKey("cluster")) {
            throw new Failure(
                "the Kubernetes cluster at "
                    + client.getMasterUrl()
                    + " has no gpuacct; choose another context, or ask its admin to run `gpuacct setup kubernetes`");
          }
          return notice.getData();
        });
  }

  void addToNotice(Map<String, String> data) {
    tell(
        client ->
            patch(client.configMaps().inNamespace(PUBLIC).withName(NOTICE), Map.of("data", data)));
  }

  Optional<String> knownCluster() {
    return Optional.ofNullable(cluster);
  }

  String cluster() {
    String known = cluster;
    if (known == null) {
      known = requireNonNull(notice().get("cluster"));
      cluster = known;
    }
    return known;
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      client.close();
    }
  }

  static String explain(Throwable fault) {
    if (fault instanceof KubernetesClientException refusal
        && refusal.getStatus() != null
        && refusal.getStatus().getMessage() != null) {
      return "Kubernetes' API server refuses: " + refusal.getStatus().getMessage();
    }
    Throwable first = fault;
    while (first.getCause() != null
        && (first.getCause().getMessage() != null || first instanceof KubernetesClientException)) {
      first = first.getCause();
    }
    return "Kubernetes' API server cannot be asked ("
        + Failure.reason(first)
        + "); see whether `kubectl version` reaches it";
  }

  private static void patch(Resource<? extends HasMetadata> object, Map<String, Object> change) {
    object.patch(
        PatchContext.of(PatchType.JSON_MERGE), JsonMapper.shared().writeValueAsString(change));
  }

  private synchronized KubernetesClient client() {
    if (client == null) {
      System.setProperty("org.slf4j.simpleLogger.log.io.fabric8", "off");
      Config config;
      try {
        config =
            kubeconfig == null
                ? Config.autoConfigure(null)
                : Config.fromKubeconfig(kubeconfig.toFile());
      } catch (RuntimeException e) {
        throw new Failure(
            "the kubeconfig "
                + (kubeconfig == null ? "" : kubeconfig + " ")
                + "cannot be read; see what `kubectl config view` says of it",
            e);
      }
      // Every caller tries again by itself, and an order to stop a job must not wait.
      config.setRequestRetryBackoffLimit(1);
      client = new KubernetesClientBuilder().withConfig(config).build();
    }
    return client;
  }
}
