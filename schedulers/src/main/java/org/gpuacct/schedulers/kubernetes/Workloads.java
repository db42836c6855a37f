package org.gpuacct.schedulers.kubernetes;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobTraits;
import org.jspecify.annotations.Nullable;

/** Pods with their owners and disruption budgets, as the API server has them at one moment. */
final class Workloads {
  /** Their pods hold GPUs for the cluster itself, or for other pods. */
  private static final Set<String> NEVER_STOPPED =
      Set.of("kube-system", "kai-resource-reservation", "runai-reservation");

  private final ApiServer api;
  private final NamespaceUsers users;
  private final Map<String, List<Owner>> chains = new HashMap<>();
  private final Map<String, List<PodDisruptionBudget>> budgets = new HashMap<>();
  private final Map<String, List<PodFacts>> liveByTarget = new HashMap<>();

  Workloads(ApiServer api, NamespaceUsers users) {
    this.api = api;
    this.users = users;
  }

  /** Takes a pod that is not over. */
  void add(PodFacts pod) {
    liveByTarget.computeIfAbsent(target(pod), _ -> new ArrayList<>()).add(pod);
  }

  /** With all of a namespace's pods, also those that hold no GPU. */
  static Workloads in(ApiServer api, NamespaceUsers users, String namespace) {
    Workloads all = new Workloads(api, users);
    api.<Pod>forEach(
        client -> client.pods().inNamespace(namespace),
        listed -> {
          PodFacts pod = PodFacts.of(listed);
          if (pod.endMs() == null && !pod.isBeingDeleted()) {
            all.add(pod);
          }
        });
    return all;
  }

  Optional<PodFacts> live(String uid) {
    return liveByTarget.values().stream()
        .flatMap(List::stream)
        .filter(pod -> pod.uid().equals(uid))
        .findFirst();
  }

  List<Owner> owners(PodFacts pod) {
    OwnerReference controller = pod.controller();
    return controller == null
        ? List.of()
        : chains.computeIfAbsent(
            pod.namespace()
                + " "
                + controller.getKind()
                + " "
                + controller.getName()
                + " "
                + controller.getUid(),
            _ -> Owner.chain(api, pod.namespace(), controller));
  }

  /** Those that would stop with a pod, and that one. */
  List<PodFacts> stoppedWith(PodFacts pod) {
    return liveByTarget.getOrDefault(target(pod), List.of());
  }

  JobFacts toJob(PodFacts pod, int gpuCount) {
    JobFacts own = pod.toJob(api.cluster(), users.of(pod.namespace()), gpuCount);
    List<Owner> owners = owners(pod);
    Optional<Owner> target = Owner.toStop(owners);
    Attempt attempt = own.attempt();
    JobTraits known = pod.traits();
    boolean mayStop =
        pod.endMs() == null
            && !NEVER_STOPPED.contains(pod.namespace())
            && areWithinBudgets(pod.namespace(), stoppedWith(pod));
    return new JobFacts(
        new Attempt(
            attempt.key(),
            attempt.label(),
            owners.isEmpty() ? null : owners.getLast().uniqueName(),
            attempt.user(),
            attempt.account(),
            null,
            gpuCount,
            1),
        target.map(Owner::name).orElse(own.name()),
        own.state(),
        own.startMs(),
        own.endMs(),
        true,
        new JobTraits(
            known.qos(),
            known.isInteractive(),
            known.cores(),
            mayStop
                && target.filter(owner -> owner.hold() != Owner.Hold.NONE).isPresent()
                && !owners.getLast().waitsForItsJobs(),
            false,
            mayStop && target.map(Owner::isPlainJob).orElse(true),
            true,
            known.stopsWithSiblings(),
            target
                .filter(owner -> owner.object() != null)
                .map(Owner::isService)
                .orElse(known.isService())),
        own.nodes(),
        0,
        null,
        own.exitCode(),
        own.queued());
  }

  private String target(PodFacts pod) {
    return pod.namespace() + " " + Owner.toStop(owners(pod)).map(Owner::uid).orElse(pod.uid());
  }

  /** Suspending and scaling go past the budgets, so they are held against all the pods at once. */
  private boolean areWithinBudgets(String namespace, List<PodFacts> pods) {
    return budgets
        .computeIfAbsent(
            namespace,
            _ ->
                api.ask(
                    client ->
                        client
                            .policy()
                            .v1()
                            .podDisruptionBudget()
                            .inNamespace(namespace)
                            .list()
                            .getItems()))
        .stream()
        .allMatch(
            budget ->
                pods.stream()
                        .filter(pod -> matches(budget.getSpec().getSelector(), pod.labels()))
                        .count()
                    <= allowed(budget));
  }

  /** A budget whose controller has not caught up allows nothing. */
  private static int allowed(PodDisruptionBudget budget) {
    return budget.getStatus() != null
            && budget
                .getMetadata()
                .getGeneration()
                .equals(budget.getStatus().getObservedGeneration())
        ? budget.getStatus().getDisruptionsAllowed()
        : 0;
  }

  private static boolean matches(@Nullable LabelSelector selector, Map<String, String> labels) {
    return selector != null
        && labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
        && selector.getMatchExpressions().stream()
            .allMatch(
                term ->
                    switch (term.getOperator()) {
                      case "In" -> term.getValues().contains(labels.get(term.getKey()));
                      case "NotIn" -> !term.getValues().contains(labels.get(term.getKey()));
                      case "DoesNotExist" -> !labels.containsKey(term.getKey());
                      default -> labels.containsKey(term.getKey());
                    });
  }
}
