package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.model.JobState;
import org.gpuacct.model.SchedulerNode;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.model.Summary;
import org.gpuacct.protocol.format.JobWarning;
import org.gpuacct.schedulers.Controller;
import org.gpuacct.schedulers.JobControl;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/** The whole cluster's GPU pods and nodes, for the steward. */
final class KubernetesController implements Controller, PodWatch.Listener {
  static final String SUMMARY = "gpuacct/summary";

  private final ApiServer api = new ApiServer(null);
  private final NamespaceUsers users = new NamespaceUsers(api);
  private final PodWatch watch = new PodWatch(api, null, this);
  private final KubernetesControl control = new KubernetesControl(api, users, watch);

  /** What was last said of each pod. */
  private final Map<String, JobFacts> told = new ConcurrentHashMap<>();

  KubernetesController() {
    watch.start();
  }

  @Override
  public String cluster() {
    return api.cluster();
  }

  @Override
  public SchedulerSyntax phrases() {
    return Kubernetes.KIND.phrases();
  }

  @Override
  public void changed(@Nullable PodFacts before, PodFacts now, long firstSeenMs) {}

  @Override
  public void forgotten(String uid) {

    told.remove(uid);
    control.forget(uid);
  }

  @Override
  public List<SchedulerNode> gpuNodes() {
    Map<String, Integer> claimable = new Claims(api).byNode();
    List<SchedulerNode> nodes = new ArrayList<>();
    api.<Node>forEach(
        KubernetesClient::nodes,
        node -> {
          String name = node.getMetadata().getName();
          int count =
              node.getMetadata().getLabels().containsKey("gpuacct/gpus")
                  ? GpuResources.gpus(node)
                  : Math.max(GpuResources.gpus(node), claimable.getOrDefault(name, 0));
          boolean isReady =
              node.getStatus().getConditions().stream()
                  .anyMatch(
                      condition ->
                          condition.getType().equals("Ready")
                              && condition.getStatus().equals("True"));
          boolean isCordoned = Boolean.TRUE.equals(node.getSpec().getUnschedulable());
          if (count > 0) {
            nodes.add(
                new SchedulerNode(
                    name,
                    (isReady ? "Ready" : "NotReady") + (isCordoned ? ",SchedulingDisabled" : ""),
                    isReady && !isCordoned,
                    count));
          }
        });
    return nodes;
  }

  /** A pod whose owner cannot be read holds up no other, and is asked about again. */
  @Override
  public Findings survey(long sinceMs, List<AttemptKey> wanted) {
    Set<String> wantedUids = wanted.stream().map(AttemptKey::rawId).collect(Collectors.toSet());
    List<PodFacts> pods =
        watch.all().stream()
            .filter(
                pod ->
                    requireNonNullElse(pod.endMs(), sinceMs) >= sinceMs
                        || wantedUids.contains(pod.uid()))
            .toList();
    Workloads workloads = new Workloads(api, users);
    List<JobFacts> facts = new ArrayList<>();
    List<String> faults = new ArrayList<>();
    pods.stream()
        .filter(pod -> pod.endMs() == null)
        .forEach(pod -> attempt(pod, () -> workloads.add(pod), faults));
    pods.forEach(pod -> attempt(pod, () -> facts.add(toJob(pod, workloads)), faults));
    return new Findings(facts, faults.isEmpty() ? null : faults.getFirst());
  }

  private static void attempt(PodFacts pod, Runnable step, List<String> faults) {
    try {
      step.run();
    } catch (Failure e) {
      faults.add("for the pod " + pod.label() + ", " + e.getMessage());
    }
  }

  @Override
  public boolean writeSummary(AttemptKey key, Summary summary) {
    watch.requireCurrent();
    watch
        .get(key.rawId())
        .ifPresent(
            pod ->
                api.merge(
                    client -> client.pods().inNamespace(pod.namespace()).withName(pod.name()),
                    pod.uid(),
                    annotation(summary),
                    Map.of()));
    return true;
  }

  @Override
  public void writeParentsSummary(AttemptKey key, Summary summary) {
    watch.requireCurrent();
    watch
        .get(key.rawId())
        .map(pod -> Owner.chain(api, pod.namespace(), pod.controller()))
        .filter(owners -> !owners.isEmpty())
        .ifPresent(owners -> owners.getLast().change(api, annotation(summary), Map.of()));
  }

  @Override
  public Optional<Consumer<JobWarning>> warner() {
    return Optional.of(
        warning ->
            control.warn(
                warning.key(),
                "IdleGPUs",
                warning.line().replace(": gpuacct policy ", ": kubectl gpuacct policy ")));
  }

  @Override
  public Optional<JobControl> control() {
    return Optional.of(control);
  }

  /**
   * A pod may outlast its owners and its claims, so its names and its count are settled at once.
   */
  private JobFacts toJob(PodFacts pod, Workloads workloads) {
    JobFacts before = told.get(pod.uid());
    if (before != null && before.state().isOver()) {
      return before;
    }
    JobFacts now =
        workloads.toJob(
            pod,
            before != null
                ? before.attempt().gpuCount()
                : pod.gpus() + new Claims(api).of(pod).size());
    JobFacts first = requireNonNullElse(before, now);
    // To Kubernetes, a pod that was held has only been deleted.
    JobState state =
        now.state() == JobState.CANCELLED && control.hasHeld(pod.uid())
            ? JobState.HELD
            : now.state();
    JobFacts job =
        new JobFacts(first.attempt(), first.name(), state, now.startMs(), now.endMs())
            .with(now.traits())
            .on(now.nodes())
            .exited(now.exitCode())
            .submitted(pod.waitedFromMs());
    told.put(pod.uid(), job);
    return job;
  }

  private static Map<String, String> annotation(Summary summary) {
    return Map.of(SUMMARY, KeyValues.ofSummary(summary));
  }
}
