package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.authentication.TokenReviewBuilder;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewStatus;
import io.fabric8.kubernetes.api.model.authentication.UserInfo;
import io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReviewBuilder;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.Token;
import org.jspecify.annotations.Nullable;

/** Has the API server say whose a token is, and what its holder may do. */
final class Reviews implements IdentityProvider {
  private static final String NODE_NAME = "authentication.kubernetes.io/node-name";
  private static final int AT_ONCE = 8;

  /** A job's start is by its node's clock. */
  private static final long CLOCK_SLACK_MS = 2_000;

  private final ApiServer api;

  Reviews(@Nullable Path kubeconfig) {
    api = new ApiServer(kubeconfig);
  }

  @Override
  public String cluster() {
    return api.cluster();
  }

  /** An admin may do anything, so only a token that was made for gpuacct can be a host's. */
  @Override
  public Optional<Identity> review(String token, Supplier<List<String>> accounts) {
    Optional<UserInfo> forGpuacct = holder(token, List.of(Kubernetes.AUDIENCE));
    return forGpuacct
        .flatMap(this::asHost)
        .or(
            () ->
                forGpuacct
                    .or(() -> holder(token, List.of()))
                    .map(user -> asUser(user, accounts.get())));
  }

  @Override
  public void announce(ServerAddress server) {
    if (server.each().stream().anyMatch(one -> !one.url().startsWith("https:"))) {
      throw new Failure(
          "Kubernetes' hosts cannot reach "
              + server.url()
              + "; set server.listen to \"0.0.0.0:9480\", and restart the server");
    }
    api.addToNotice(Map.of("url", server.url(), "pin", requireNonNullElse(server.pin(), "")));
  }

  @Override
  public void close() {
    api.close();
  }

  private Optional<UserInfo> holder(String token, List<String> audiences) {
    TokenReviewStatus status =
        api.ask(
                client ->
                    client
                        .tokenReviews()
                        .create(
                            new TokenReviewBuilder()
                                .withNewSpec()
                                .withToken(token)
                                .withAudiences(audiences)
                                .endSpec()
                                .build()))
            .getStatus();
    return Boolean.TRUE.equals(status.getAuthenticated())
            && status.getAudiences().containsAll(audiences)
        ? Optional.of(status.getUser())
        : Optional.empty();
  }

  private Optional<Identity> asHost(UserInfo user) {
    if (may(user, "create", "gpuacct", "surveys", "")) {
      return Optional.of(new Host(Token.Role.STEWARD, Kubernetes.STEWARDS_NODE));
    }
    return user.getExtra().getOrDefault(NODE_NAME, List.of()).stream()
        .findFirst()
        .filter(_ -> may(user, "create", "gpuacct", "samples", ""))
        .map(node -> new Host(Token.Role.NODE, node));
  }

  private Identity asUser(UserInfo user, List<String> namespaces) {
    if (may(user, "list", "", "pods", "")) {
      return new User(
          user.getUsername(),
          true,
          Map.of(),
          may(user, "delete", "", "pods", "") ? namespaces : where(user, "delete", namespaces));
    }
    List<String> seen = where(user, "list", namespaces);
    return new User(
        user.getUsername(),
        false,
        seen.stream().collect(Collectors.toMap(name -> name, this::sinceMs)),
        where(user, "delete", seen));
  }

  private long sinceMs(String namespace) {
    return api.ask(client -> Optional.ofNullable(client.namespaces().withName(namespace).get()))
        .map(
            found ->
                Instant.parse(found.getMetadata().getCreationTimestamp()).toEpochMilli()
                    - CLOCK_SLACK_MS)
        .orElse(Long.MAX_VALUE);
  }

  private List<String> where(UserInfo user, String verb, List<String> namespaces) {
    return namespaces.stream()
        .gather(
            Gatherers.mapConcurrent(
                AT_ONCE,
                namespace ->
                    Optional.of(namespace).filter(_ -> may(user, verb, "", "pods", namespace))))
        .flatMap(Optional::stream)
        .toList();
  }

  /** The empty namespace stands for all. */
  private boolean may(UserInfo user, String verb, String group, String resource, String namespace) {
    return Boolean.TRUE.equals(
        api.ask(
                client ->
                    client
                        .authorization()
                        .v1()
                        .subjectAccessReview()
                        .create(
                            new SubjectAccessReviewBuilder()
                                .withNewSpec()
                                .withUser(user.getUsername())
                                .withUid(user.getUid())
                                .withGroups(user.getGroups())
                                .withExtra(user.getExtra())
                                .withNewResourceAttributes()
                                .withVerb(verb)
                                .withGroup(group)
                                .withResource(resource)
                                .withNamespace(namespace)
                                .endResourceAttributes()
                                .endSpec()
                                .build()))
            .getStatus()
            .getAllowed());
  }
}
