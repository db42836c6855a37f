package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Connection;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.RemoteEndpoint;
import org.gpuacct.protocol.client.ServerAddress;
import org.jspecify.annotations.Nullable;

/** gpuacct's server, at the address and with the key that the cluster's API server vouches for. */
final class AnnouncedServer implements Endpoint {
  private final ApiServer api = new ApiServer(null);
  private final @Nullable Path tokenFile;
  private @Nullable Endpoint known;

  private AnnouncedServer(@Nullable Path tokenFile) {
    this.tokenFile = tokenFile;
  }

  static Endpoint withTokenIn(Path file) {
    return new AnnouncedServer(file);
  }

  static Endpoint withUsersToken() {
    return new AnnouncedServer(null);
  }

  /** A server that cannot be reached may have moved, or been set up anew. */
  @Override
  public Connection connect() {
    try {
      return current().connect();
    } catch (Failure e) {
      forget();
      throw e;
    }
  }

  @Override
  public Optional<String> authorization() {
    return current().authorization();
  }

  @Override
  public synchronized String toString() {
    return known == null ? "the address in the ConfigMap kube-public/gpuacct" : known.toString();
  }

  private synchronized void forget() {
    known = null;
  }

  private synchronized Endpoint current() {
    if (known == null) {
      Config config = api.ask(KubernetesClient::getConfiguration);
      if (config.isTrustCerts()
          || config.isDisableHostnameVerification()
          || !config.getMasterUrl().startsWith("https:")) {
        throw new Failure(
            "the kubeconfig does not check the API server's certificate, so the address of gpuacct's server could be forged; give it the cluster's certificate-authority");
      }
      Map<String, String> notice = api.notice();
      String url = notice.getOrDefault("url", "");
      if (!Stream.of(url.split(",", -1))
          .allMatch(one -> one.startsWith("https:") && ServerAddress.isUrl(one))) {
        throw new Failure(
            "no gpuacct server has told this cluster its address yet; the admin starts one, or sees its log");
      }
      known =
          RemoteEndpoint.withClustersToken(
              new ServerAddress(
                  url,
                  Optional.ofNullable(notice.get("pin"))
                      .filter(pin -> !pin.isEmpty())
                      .orElse(null)),
              requireNonNull(notice.get("cluster")),
              this::token);
    }
    return known;
  }

  private String token() {
    try {
      return tokenFile != null
          ? Files.readString(tokenFile).strip()
          : usersToken(api.ask(KubernetesClient::getConfiguration));
    } catch (IOException e) {
      throw new Failure("the pod's token cannot be read (" + Failure.reason(e) + ")", e);
    }
  }

  private static String usersToken(Config config) {
    return Stream.of(config.getOauthToken(), config.getAutoOAuthToken())
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow(
            () ->
                new Failure(
                    "your kubeconfig signs in with a certificate, which only the API server can check; use a context with a token, such as one from `kubectl create token`"));
  }
}
