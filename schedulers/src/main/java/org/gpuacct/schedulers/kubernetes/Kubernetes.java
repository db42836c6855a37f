package org.gpuacct.schedulers.kubernetes;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpuacct.host.HostName;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.schedulers.Platform;
import org.gpuacct.schedulers.SchedulerKind;
import org.gpuacct.schedulers.SetupInstructions;

/** Kubernetes' entry points. */
public final class Kubernetes implements Platform {
  public static final String NAME = "kubernetes";
  public static final Platform PLATFORM = new Kubernetes();

  @SuppressWarnings(
      "UnnecessaryLambda") // A reference to a constructor would load the client library.
  public static final SchedulerKind KIND =
      new SchedulerKind(
          NAME,
          () -> false,
          site -> new KubernetesNode(site),
          _ -> new KubernetesController(),
          new KubernetesSetup(),
          new KubernetesTrial(),
          _ -> Optional.empty(),
          /* history= */ null,
          /* choosesGpus= */ true,
          new SchedulerSyntax(
              "nvidia.com/gpu: {n}",
              "cpu: {n}",
              "",
              "kubectl -n {account} describe {name}  # see its annotation gpuacct/release",
              "kubectl -n {account} delete {name}",
              List.of(),
              "nvidia.com/gpu: {n}[, cpu: {cores}][, memory: {gib}Gi]"));

  /** The audience of the tokens that only gpuacct accepts. */
  static final String AUDIENCE = "gpuacct";

  static final String STEWARDS_NODE = "gpuacct-steward";
  private static final Path OWN_TOKEN = Path.of("/var/run/secrets/gpuacct/token");

  private Kubernetes() {}

  @Override
  public SetupInstructions install(Choices choices) {
    return KubernetesSetup.manifests(choices);
  }

  @Override
  public List<String> libraries() {
    return List.of(
        "kubernetes-", "zjsonpatch-", "slf4j-", "snakeyaml-", "jackson-dataformat-yaml-");
  }

  @Override
  public Optional<Endpoint> hostsServer() {
    return Files.exists(OWN_TOKEN)
        ? Optional.of(AnnouncedServer.withTokenIn(OWN_TOKEN))
        : Optional.empty();
  }

  @Override
  public boolean hasUsersFiles() {
    return System.getenv("KUBECONFIG") != null
        || Files.exists(Path.of(System.getenv().getOrDefault("HOME", "/"), ".kube/config"));
  }

  @Override
  public Endpoint server() {
    return hostsServer().orElseGet(() -> AnnouncedServer.withUsersToken());
  }

  @Override
  public List<IdentityProvider> providers(List<Path> files) {
    List<IdentityProvider> all = new ArrayList<>();
    if (ownCluster().isPresent()) {
      all.add(new Reviews(null));
    }
    for (Path file : files) {
      all.add(new Reviews(file));
    }
    return all;
  }

  /** Its name, in gpuacct's own pods. */
  static Optional<String> ownCluster() {
    return Optional.ofNullable(System.getenv("GPUACCT_CLUSTER"));
  }

  static String ownNode() {
    return System.getenv().getOrDefault("GPUACCT_NODE", HostName.get());
  }
}
