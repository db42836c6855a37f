package org.gpuacct.agent.sampler;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.model.Gpu;
import org.gpuacct.schedulers.PresentGpu;

/** The GPUs that the driver has told of, for the threads that do not look at them themselves. */
public final class KnownGpus {
  private final Map<String, List<GpuIdentity>> byCard = new LinkedHashMap<>();
  private final Map<Gpu, List<GpuProcess>> processesByGpu = new LinkedHashMap<>();
  private volatile ReadDepth depth = ReadDepth.QUICK;

  /**
   * Takes a look's readings. A card keeps its slices while it is silent, and has no others once it
   * speaks.
   */
  public synchronized void note(List<Reading> readings) {
    String card = "";
    List<GpuIdentity> slices = new ArrayList<>();
    for (Reading reading : readings) {
      String own = reading.gpu().card();
      if (!own.equals(card)) {
        card = own;
        slices = new ArrayList<>();
        byCard.put(card, slices);
      }
      if (!slices.contains(reading.identity())) {
        slices.add(reading.identity());
      }
      List<GpuProcess> processes = reading.processes();
      if (processes != null) {
        processesByGpu.put(reading.gpu(), processes);
      }
    }
  }

  public List<Gpu> all() {
    return identities().stream().map(GpuIdentity::gpu).toList();
  }

  public List<PresentGpu> present() {
    return identities().stream().map(one -> new PresentGpu(one.gpu(), one.aliases())).toList();
  }

  /** Those that a scheduler can hand out, one for each card or slice. */
  public List<Gpu> forJobs() {
    List<GpuIdentity> all = identities();
    Map<String, Gpu> byUnit = new LinkedHashMap<>();
    all.stream()
        .filter(one -> one.isForJobs(all))
        .forEach(one -> byUnit.putIfAbsent(one.unit(), one.gpu()));
    return List.copyOf(byUnit.values());
  }

  public synchronized int cardCount() {
    return byCard.size();
  }

  public boolean hasSlices() {
    return all().stream().anyMatch(gpu -> gpu.slice() != null);
  }

  /**
   * The GPU that answers to a name, or to each of several with commas between them. A card's name
   * gives all its slices, and one that fits several cards nothing.
   */
  public List<Gpu> named(String names) {
    List<Gpu> found =
        identities().stream()
            .filter(gpu -> Stream.of(names.split(",", -1)).allMatch(gpu::answersTo))
            .map(GpuIdentity::gpu)
            .toList();
    return found.stream().map(Gpu::card).distinct().count() == 1 ? found : List.of();
  }

  /** Listing processes costs the driver time, so it is done at every look only on request. */
  public void setDepth(ReadDepth wanted) {
    depth = wanted;
  }

  public ReadDepth depth() {
    return depth;
  }

  /** The lists that have come since the last call. */
  public synchronized Map<Gpu, List<Long>> takeProcesses() {
    Map<Gpu, List<Long>> taken = new LinkedHashMap<>();
    processesByGpu.forEach(
        (gpu, processes) -> {
          List<Long> ids = new ArrayList<>();
          processes.forEach(process -> ids.add(process.id()));
          taken.put(gpu, ids);
        });
    processesByGpu.clear();
    return taken;
  }

  private synchronized List<GpuIdentity> identities() {
    return byCard.values().stream().flatMap(List::stream).toList();
  }
}
