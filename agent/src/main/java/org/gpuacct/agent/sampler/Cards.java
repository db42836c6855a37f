package org.gpuacct.agent.sampler;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.core.Gpu;
import org.jspecify.annotations.Nullable;

/** The GPUs that the driver has told of, for the threads that do not look at them themselves. */
public final class Cards {
  private final Map<String, Gpu> byUuid = new LinkedHashMap<>();
  private final Map<Gpu, List<Long>> processIds = new LinkedHashMap<>();
  private volatile boolean wantsProcesses;

  /** Takes a look's word on one GPU. Its processes are null where they were not listed. */
  public synchronized void note(Gpu gpu, @Nullable List<Long> processes) {
    byUuid.put(gpu.uuid(), gpu);
    if (processes != null) {
      processIds.put(gpu, processes);
    }
  }

  public synchronized List<Gpu> all() {
    return List.copyOf(byUuid.values());
  }

  /** The one card that has this device file, or whose UUID starts so. */
  public @Nullable Gpu named(String name) {
    List<Gpu> found =
        all().stream()
            .filter(gpu -> name.equals(gpu.deviceFile()) || gpu.uuid().startsWith(name))
            .toList();
    return found.size() == 1 ? found.getFirst() : null;
  }

  /** Listing processes costs the driver time, so it is done at every look only on request. */
  public void setWantsProcesses(boolean wanted) {
    wantsProcesses = wanted;
  }

  public boolean wantsProcesses() {
    return wantsProcesses;
  }

  /** The lists that have come since the last call. */
  public synchronized Map<Gpu, List<Long>> takeProcesses() {
    Map<Gpu, List<Long>> taken = new LinkedHashMap<>(processIds);
    processIds.clear();
    return taken;
  }
}
