package org.gpuacct.schedulers.kubernetes;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Attempt;

/** A pod records no user, so one is named only where the admin has annotated its namespace. */
final class NamespaceUsers {
  private static final long KEEP_MS = 60_000;

  private record Answer(String user, long atMs) {}

  private final ApiServer api;
  private final Map<String, Answer> answers = new ConcurrentHashMap<>();

  NamespaceUsers(ApiServer api) {
    this.api = api;
  }

  String of(String namespace) {
    long nowMs = Clocks.SYSTEM.monotonicMs();
    answers.values().removeIf(old -> nowMs - old.atMs() > KEEP_MS);
    return answers.computeIfAbsent(namespace, _ -> new Answer(ask(namespace), nowMs)).user();
  }

  private String ask(String name) {
    return api.ask(client -> Optional.ofNullable(client.namespaces().withName(name).get()))
        .map(namespace -> namespace.getMetadata().getAnnotations().get("gpuacct/user"))
        .map(String::strip)
        .filter(user -> user.matches("\\p{Graph}{1,256}"))
        .orElse(Attempt.unnamedUser(name));
  }
}
