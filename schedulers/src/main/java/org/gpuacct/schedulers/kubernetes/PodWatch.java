package org.gpuacct.schedulers.kubernetes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ReducedStateItemStore;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.LastingFault;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** The pods of one node or of all, as they change. One that is deleted is kept for an hour. */
final class PodWatch implements AutoCloseable {
  private static final long KEEP_MS = 3_600_000;

  /** Hears of a pod's change, on the watch's one thread. */
  interface Listener {
    /** Takes when the pod was first heard of. */
    void changed(@Nullable PodFacts before, PodFacts now, long firstSeenMs);

    default void forgotten(String uid) {}
  }

  private record Seen(PodFacts pod, long firstMs) {}

  private record Deleted(String uid, long atMs) {}

  private final ApiServer api;
  private final @Nullable String node;
  private final Listener listener;
  private final Map<String, Seen> pods = new ConcurrentHashMap<>();
  private final Deque<Deleted> deleted = new ArrayDeque<>();
  private final LastingFault trouble = new LastingFault();
  private @Nullable SharedIndexInformer<Pod> informer;
  private volatile boolean hasListed;

  /** With no node, only the pods that may hold GPUs are kept. */
  PodWatch(ApiServer api, @Nullable String node, Listener listener) {
    this.api = api;
    this.node = node;
    this.listener = listener;
  }

  /** It keeps trying for as long as the API server is away. */
  synchronized void start() {
    if (informer == null) {
      informer =
          api.ask(
              client ->
                  (node == null
                          ? client.pods().inAnyNamespace()
                          : client.pods().inAnyNamespace().withField("spec.nodeName", node))
                      .withLimit(ApiServer.PAGE)
                      .runnableInformer(0)
                      .removeNamespaceIndex()
                      .itemStore(
                          new ReducedStateItemStore<>(
                              ReducedStateItemStore.UID_KEY_STATE,
                              Pod.class,
                              client.getKubernetesSerialization()))
                      .addEventHandler(new Handler())
                      .exceptionHandler(
                          (_, fault) -> {
                            trouble.report(
                                "pods cannot be watched, which is tried again: "
                                    + ApiServer.explain(fault));
                            return true;
                          }));
      informer.start();
    }
  }

  Optional<PodFacts> get(String uid) {
    return Optional.ofNullable(pods.get(uid)).map(Seen::pod);
  }

  /** Throws a {@link Failure} unless it is up to date. */
  synchronized List<PodFacts> all() {
    requireCurrent();
    return pods.values().stream().map(Seen::pod).toList();
  }

  synchronized void requireCurrent() {
    start();
    if (!hasListed || !requireNonNull(informer).isWatching()) {
      throw new Failure("Kubernetes' list of pods has not come yet");
    }
  }

  @Override
  public synchronized void close() {
    if (informer != null) {
      informer.close();
    }
  }

  /** How a pod ended is settled when that is first seen: deleting it later cancels nothing. */
  private void note(PodFacts pod, long nowMs) {
    Seen before = pods.get(pod.uid());
    if ((before == null || before.pod().endMs() == null) && (node != null || pod.mayHoldGpus())) {
      Seen now = new Seen(pod, before == null ? nowMs : before.firstMs());
      pods.put(pod.uid(), now);
      listener.changed(before == null ? null : before.pod(), pod, now.firstMs());
    }
  }

  private final class Handler implements ResourceEventHandler<Pod> {
    @Override
    public void onList(String resourceVersion, boolean remainedEmpty) {
      hasListed = true;
      trouble.clear("pods are watched again");
    }

    @Override
    public void onAdd(Pod pod) {
      note(PodFacts.of(pod), Clocks.SYSTEM.wallMs());
    }

    @Override
    public void onUpdate(Pod before, Pod pod) {
      onAdd(pod);
    }

    /** Of a pod that went while nobody watched, only the UID is told. */
    @Override
    public void onDelete(Pod pod, boolean wasMissed) {
      long nowMs = Clocks.SYSTEM.wallMs();
      if (!wasMissed) {
        onAdd(pod);
      }
      get(pod.getMetadata().getUid())
          .ifPresent(
              known -> {
                note(known.removedAt(nowMs), nowMs);
                deleted.add(new Deleted(known.uid(), nowMs));
              });
      while (!deleted.isEmpty() && nowMs - deleted.getFirst().atMs() > KEEP_MS) {
        String uid = deleted.removeFirst().uid();
        pods.remove(uid);
        listener.forgotten(uid);
      }
    }
  }
}
