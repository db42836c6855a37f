package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Disk;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Log;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.AttemptKey;
import org.gpuacct.model.Failure;
import org.gpuacct.model.JobFacts;
import org.gpuacct.schedulers.HookEvent;
import org.gpuacct.schedulers.KeyValues;
import org.gpuacct.schedulers.NodeScheduler;
import org.gpuacct.schedulers.NodeScheduler.Device;
import org.gpuacct.schedulers.Site;
import org.jspecify.annotations.Nullable;

/**
 * One node's pods. A pod holds its GPUs from its admission until its kubelet says that it is over.
 */
final class KubernetesNode implements NodeScheduler, PodWatch.Listener {
  private static final Pattern POD_CGROUP =
      Pattern.compile(
          "(?!.*/user\\.slice/).*?[/-]pod(\\p{XDigit}{8}(?:[-_]\\p{XDigit}{4}){3}[-_]\\p{XDigit}{12})(?:\\.slice)?");

  /** A kubelet tells of a pod's end once it has cleaned up, and its GPUs stay taken until then. */
  private static final long CLEAN_UP_MS = 5_000;

  private static final long LAST_OF_A_SECOND_MS = 999;

  private final Site site;
  private final String node = Kubernetes.ownNode();
  private final ApiServer api = new ApiServer(null);
  private final NamespaceUsers users = new NamespaceUsers(api);
  private final PodWatch watch = new PodWatch(api, node, this);
  private final long startedMs = Clocks.SYSTEM.wallMs();

  /** By pod. The kubelet and the claims forget them as soon as it is over. */
  private final Map<String, List<Device>> granted = new ConcurrentHashMap<>();

  /** Of the latest release. Only the watch's thread uses it. */
  private long releasedMs;

  KubernetesNode(Site site) {
    this.site = site;
  }

  @Override
  public List<String> nodeNames() {
    return List.of(node);
  }

  @Override
  public Optional<String> knownCluster() {
    return api.knownCluster();
  }

  @Override
  public void watch() {
    watch.start();
  }

  /** What happened before this agent's start is found by {@link #runningOn}. */
  @Override
  public void changed(@Nullable PodFacts before, PodFacts pod, long firstSeenMs) {
    if (!pod.mayHoldGpus()) {
      return;
    }
    long nowMs = Clocks.SYSTEM.wallMs();
    long startMs = requireNonNull(pod.startMs());
    Long endMs = pod.endMs();
    try {
      if ((before == null || !before.mayHoldGpus())
          && startMs + LAST_OF_A_SECOND_MS >= startedMs
          && !devicesOf(pod).isEmpty()) {
        // Its start is told to the second, in which the pod before it may still have had the GPU.
        long freeMs = Math.min(releasedMs, firstSeenMs);
        leave(
            HookEvent.Kind.GRANT, pod, Math.clamp(freeMs, startMs, startMs + LAST_OF_A_SECOND_MS));
      }
      if (endMs != null
          && endMs + LAST_OF_A_SECOND_MS >= startedMs
          && (pod.gpus() > 0 || granted.containsKey(pod.uid()))) {
        releasedMs = nowMs - endMs <= CLEAN_UP_MS ? nowMs : endMs + LAST_OF_A_SECOND_MS;
        leave(HookEvent.Kind.RELEASE, pod, releasedMs);
      }
    } catch (Failure | IOException e) {
      Log.warn(
          "the start or end of the pod "
              + pod.label()
              + " will be found later: "
              + Failure.reason(e));
    }
  }

  @Override
  public void forgotten(String uid) {
    granted.remove(uid);
  }

  @Override
  public HookEvent readEvent(Map<String, String> fields) {
    Function<String, String> field =
        name ->
            Optional.ofNullable(fields.get(name))
                .orElseThrow(() -> new Failure("it has no " + name));
    return new HookEvent(
            field.apply("kind").equals(HookEvent.Kind.GRANT.name())
                ? HookEvent.Kind.GRANT
                : HookEvent.Kind.RELEASE,
            node,
            new Attempt(
                new AttemptKey(
                    field.apply("cluster"),
                    field.apply("uid"),
                    0,
                    KeyValues.number(fields.get("created_ms"))),
                field.apply("label"),
                null,
                field.apply("user"),
                field.apply("namespace"),
                null,
                KeyValues.count(fields.get("gpus")),
                1),
            List.of())
        .startedAt(KeyValues.number(fields.get("start_ms")));
  }

  /** It asks anew, since a watch can stall unnoticed. */
  @Override
  public List<JobFacts> runningOn(String name, List<AttemptKey> held) {
    List<JobFacts> running = new ArrayList<>();
    api.<Pod>forEach(
        client -> client.pods().inAnyNamespace().withField("spec.nodeName", name),
        listed -> {
          PodFacts pod = PodFacts.of(listed);
          if (pod.mayHoldGpus() && pod.endMs() == null && !devicesOf(pod).isEmpty()) {
            running.add(toJob(pod));
          }
        });
    return running;
  }

  @Override
  public List<JobFacts> lookUp(AttemptKey key) {
    watch.requireCurrent();
    return watch.get(key.rawId()).filter(PodFacts::mayHoldGpus).map(this::toJob).stream().toList();
  }

  @Override
  public List<Device> devices(String name, Attempt attempt, Clues clues) {
    String uid = attempt.key().rawId();
    return watch
        .get(uid)
        .map(this::devicesOf)
        .or(() -> Optional.ofNullable(granted.get(uid)))
        .orElseGet(
            () ->
                IntStream.range(0, attempt.gpuCount())
                    .mapToObj(
                        i ->
                            Device.unknown(
                                uid + "/" + i, "the pod was gone before the agent could look"))
                    .toList());
  }

  @Override
  public Map<Long, String> jobsOf(List<HostProcess> processes) {
    Map<Long, String> jobs = new HashMap<>();
    for (HostProcess process : processes) {
      podOf(process.cgroups())
          .ifPresent(
              uid -> jobs.put(process.id(), watch.get(uid).map(PodFacts::label).orElse(uid)));
    }
    return jobs;
  }

  /** A pod can make cgroups of any name below its own, so the outermost counts. */
  static Optional<String> podOf(String cgroups) {
    return cgroups
        .lines()
        .map(POD_CGROUP::matcher)
        .filter(Matcher::lookingAt)
        .findFirst()
        .map(path -> path.group(1).replace('_', '-'));
  }

  @Override
  public Optional<Pattern> jobCgroup() {
    return Optional.of(POD_CGROUP);
  }

  @Override
  public boolean runsJobsAsRoot() {
    return true;
  }

  @Override
  public boolean isWarnedByController() {
    return true;
  }

  @Override
  public void close() {
    watch.close();
    api.close();
  }

  private List<Device> devicesOf(PodFacts pod) {
    List<Device> known = granted.get(pod.uid());
    if (known != null
        && (pod.endMs() != null
            || known.stream()
                .noneMatch(device -> device.names().isEmpty() && !device.portion().isShared()))) {
      return known;
    }
    List<Device> devices =
        Stream.concat(DevicePlugins.SYSTEM.of(pod).stream(), new Claims(api).of(pod).stream())
            .toList();
    if (!devices.isEmpty()) {
      granted.put(pod.uid(), devices);
    }
    return devices;
  }

  private JobFacts toJob(PodFacts pod) {
    return pod.toJob(
        api.cluster(),
        users.of(pod.namespace()),
        devicesOf(pod).stream().mapToInt(device -> device.portion().counted()).sum());
  }

  private void leave(HookEvent.Kind kind, PodFacts pod, long atMs) throws IOException {
    Attempt attempt = toJob(pod).attempt();
    Files.writeString(
        Disk.privateFolder(site.events()).resolve(pod.uid() + "." + kind),
        "version=1\nkind=%s\nat_ms=%s\nstart_ms=%s\ncreated_ms=%s\ncluster=%s\nuid=%s\nlabel=%s\nnamespace=%s\nuser=%s\ngpus=%s\nend\n"
            .formatted(
                kind,
                atMs,
                pod.startMs(),
                pod.createdMs(),
                attempt.key().cluster(),
                pod.uid(),
                pod.label(),
                pod.namespace(),
                attempt.user(),
                attempt.gpuCount()));
  }
}
