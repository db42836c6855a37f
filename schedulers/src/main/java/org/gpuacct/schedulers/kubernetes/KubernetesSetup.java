package org.gpuacct.schedulers.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.host.Build;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.schedulers.Hooks;
import org.gpuacct.schedulers.NodeScheduler.Device;
import org.gpuacct.schedulers.Platform;
import org.gpuacct.schedulers.PresentGpu;
import org.gpuacct.schedulers.SetupInstructions;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/** Prints the manifests, and checks a node from within its agent's pod. */
final class KubernetesSetup implements Hooks {
  private static final String PORT = "9480";
  private static final String OWN_URL = "https://gpuacct.gpuacct.svc:" + PORT;

  static SetupInstructions manifests(Platform.Choices choices) {
    String url = choices.url();
    if (url != null && !choices.withServer()) {
      throw new Failure("--url goes with --server; a server elsewhere has server.url");
    }
    if (url != null
        && !(url.startsWith("https:") && url.endsWith(":" + PORT) && ServerAddress.isUrl(url))) {
      throw new Failure(
          "--url must have a host and the port 9480, such as https://gpuacct.example.org:9480");
    }
    String image =
        checked(
            choices.image(),
            "localhost/gpuacct:" + Build.version().replaceFirst(" .*", ""),
            "\\w[\\w.:/@-]*",
            "--image must be an image's name, such as localhost/gpuacct:0.1.0");
    String runtimeClass =
        checked(
            choices.runtimeClass(),
            "",
            "[a-z0-9][a-z0-9.-]*",
            "--runtime-class must be one of those that `kubectl get runtimeclass` lists");
    String text =
        (template("base.yaml") + template(choices.withServer() ? "server.yaml" : "outside.yaml"))
            .replace(
                "@CLUSTER@",
                checked(
                    choices.cluster(),
                    Kubernetes.NAME,
                    "[\\w.-]{1,100}",
                    "--cluster has 1 to 100 letters, digits, dots, dashes and underscores"))
            .replace(
                "@RUNTIME_CLASS@", runtimeClass.isEmpty() ? "null" : "\"" + runtimeClass + "\"")
            .replace("@URL@", url == null ? OWN_URL : OWN_URL + "," + url)
            .replace("@SERVICE_TYPE@", url == null ? "ClusterIP" : "LoadBalancer")
            .replace("@IMAGE@", image);
    return new SetupInstructions(
        text,
        List.of(
            "the nodes must be able to pull " + image + "; --image names another",
            !choices.withServer()
                ? "no server is included; give yours this cluster's kubeconfig in access.kubeconfigs, or add --server"
                : url == null
                    ? "only the cluster's own network reaches the server; --url opens it to laptops"
                    : "point the name in "
                        + url
                        + " at the address of the Service gpuacct/gpuacct"));
  }

  @Override
  public SetupInstructions install(Site site) {
    return manifests(Platform.Choices.NONE);
  }

  @Override
  public SetupInstructions undo(Site site) {
    return new SetupInstructions(
"""
kubectl delete --all-namespaces --selector app.kubernetes.io/part-of=gpuacct daemonsets,deployments,statefulsets,services,secrets,configmaps,serviceaccounts,rolebindings,roles
kubectl delete --selector app.kubernetes.io/part-of=gpuacct clusterrolebindings,clusterroles,priorityclasses,validatingadmissionpolicybindings,validatingadmissionpolicies
""",
        List.of(
            "the namespace gpuacct stays, with the server's volume and your gpuacct.toml; deleting it deletes the data"));
  }

  /** There is no hook, so it checks what stands in for one: the list of this node's pods. */
  @Override
  public List<String> faults(Site site) {
    try (KubernetesNode node = new KubernetesNode(site)) {
      node.runningOn(Kubernetes.ownNode(), List.of());
      return List.of();
    }
  }

  @Override
  public Optional<String> checkMapping(@Nullable String node, List<PresentGpu> gpus) {
    List<Device> offered = DevicePlugins.SYSTEM.offered();
    for (Device device : offered) {
      if (gpus.stream()
          .noneMatch(
              gpu ->
                  Stream.of(device.names().getFirst().split(",", -1))
                      .allMatch(name -> gpu.hasFile(name) || gpu.gpu().uuid().equals(name)))) {
        throw new Failure(
            "a device plugin offers "
                + device.slot()
                + ", which no driver shows the agent; give its pod the driver's library, as with `gpuacct setup kubernetes --runtime-class`");
      }
    }
    return Optional.of(
        "the drivers show the "
            + Units.count(offered.size(), "GPU")
            + " that device plugins offer");
  }

  private static String checked(
      @Nullable String given, String usual, String pattern, String fault) {
    if (given != null && !given.matches(pattern)) {
      throw new Failure(fault);
    }
    return requireNonNullElse(given, usual);
  }

  private static String template(String name) {
    try (InputStream in = requireNonNull(KubernetesSetup.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
