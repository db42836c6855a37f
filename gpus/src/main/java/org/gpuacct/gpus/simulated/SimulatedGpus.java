package org.gpuacct.gpus.simulated;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuSource;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;

/** GPUs that follow a script, with a sample ring and an energy counter like a real driver's. */
public final class SimulatedGpus implements GpuSource {
  /** A load is stated for the largest. Another takes the same part of its own memory and power. */
  public enum Model {
    LARGE(80, 700),
    MEDIUM(40, 400),
    SMALL(24, 300);
    private final long memoryGib;
    private final long limitWatts;

    Model(long memoryGib, long limitWatts) {
      this.memoryGib = memoryGib;
      this.limitWatts = limitWatts;
    }

    public String label() {
      return "Simulated GPU " + memoryGib + "GB";
    }

    private static Model of(Gpu gpu) {
      return Stream.of(values())
          .filter(model -> model.label().equals(gpu.model()))
          .findFirst()
          .orElseThrow();
    }

    private long memoryBytes(Load load) {
      return load.memoryBytes() * memoryGib / LARGE.memoryGib;
    }

    private long watts(Load load) {
      return load.powerWatts() * limitWatts / LARGE.limitWatts;
    }
  }

  /**
   * What a GPU does at one moment.
   *
   * @param counters as they would be at full utilization
   */
  public record Load(
      long utilizationPermille, long memoryBytes, long powerWatts, Map<Metric, Long> counters) {
    public Load(long utilizationPermille, long memoryBytes, long powerWatts) {
      this(utilizationPermille, memoryBytes, powerWatts, Map.of());
    }

    public static final Load IDLE = new Load(0, 0, 70);

    /** A kernel that draws next to no power only waits, and moves no data. */
    long bandwidthPermille() {
      return powerWatts < 2 * IDLE.powerWatts ? 0 : utilizationPermille / 2;
    }
  }

  private final List<Gpu> gpus;
  private final List<Model> models;
  private final BiFunction<Gpu, Long, Load> loadAtWallMs;
  private final long windowMs;
  private final Clocks clocks;
  private final long[] energyMillijoules;
  private long readThroughMs;

  public SimulatedGpus(
      List<Gpu> gpus, BiFunction<Gpu, Long, Load> loadAtWallMs, long windowMs, Clocks clocks) {
    this.gpus = gpus;
    this.models = gpus.stream().map(Model::of).toList();
    this.loadAtWallMs = loadAtWallMs;
    this.windowMs = windowMs;
    this.clocks = clocks;
    this.energyMillijoules = new long[gpus.size()];
    this.readThroughMs = clocks.monotonicMs();
  }

  /** The same GPUs on another clock, whose rings and counters go on from the latest reading. */
  public SimulatedGpus continued(long newWindowMs, Clocks newClocks) {
    SimulatedGpus next = new SimulatedGpus(gpus, loadAtWallMs, newWindowMs, newClocks);
    long readWallMs = readThroughMs + clocks.wallMs() - clocks.monotonicMs();
    next.readThroughMs -= newClocks.wallMs() - readWallMs;
    System.arraycopy(energyMillijoules, 0, next.energyMillijoules, 0, gpus.size());
    return next;
  }

  public static Gpu gpu(String node, int index) {
    return gpu(node, index, Model.LARGE);
  }

  public static Gpu gpu(String node, int index, Model model) {
    return new Gpu(
        Gpu.SIMULATED_UUID_PREFIX + node + "-" + index, model.label(), index, "simulated" + index);
  }

  @Override
  public List<Reading> read(ReadDepth depth) {
    long nowMs = clocks.monotonicMs();
    long toWallMs = clocks.wallMs() - nowMs;
    List<Reading> readings = new ArrayList<>();
    for (int i = 0; i < gpus.size(); i++) {
      Model model = models.get(i);
      List<Window> utilization = new ArrayList<>();
      List<Window> bandwidth = new ArrayList<>();
      Map<Metric, List<Window>> counters = new EnumMap<>(Metric.class);
      for (long startMs = readThroughMs; startMs < nowMs; startMs += windowMs) {
        long endMs = Math.min(nowMs, startMs + windowMs);
        Load load = loadAtWallMs.apply(gpus.get(i), startMs + toWallMs);
        utilization.add(new Window(startMs, endMs, load.utilizationPermille()));
        bandwidth.add(new Window(startMs, endMs, load.bandwidthPermille()));
        for (Map.Entry<Metric, Long> counter : load.counters().entrySet()) {
          counters
              .computeIfAbsent(counter.getKey(), _ -> new ArrayList<>())
              .add(
                  new Window(
                      startMs,
                      endMs,
                      counter.getValue()
                          * (counter.getKey() == Metric.SM_CLOCK_MEGAHERTZ
                              ? 1000
                              : load.utilizationPermille())
                          / 1000));
        }
        energyMillijoules[i] += model.watts(load) * (endMs - startMs);
      }
      Load load = loadAtWallMs.apply(gpus.get(i), nowMs + toWallMs - 1);
      readings.add(
          new Reading(new GpuIdentity(gpus.get(i), List.of()), nowMs)
              .addWindows(Feature.UTILIZATION, utilization)
              .set(Feature.UTILIZATION, load.utilizationPermille())
              .addWindows(Feature.MEMORY_BANDWIDTH, bandwidth)
              .set(Feature.MEMORY_BANDWIDTH, load.bandwidthPermille())
              .set(Feature.ENERGY_MILLIJOULES, energyMillijoules[i])
              .set(Feature.POWER_MILLIWATTS, model.watts(load) * 1000)
              .set(Feature.POWER_LIMIT_MILLIWATTS, model.limitWatts * 1000)
              .set(Metric.TEMPERATURE_CELSIUS, 25 + load.powerWatts() / 14)
              .setMemory(model.memoryBytes(load), model.memoryGib << 30));
      counters.forEach(
          (metric, windows) -> readings.getLast().addWindows(Feature.reading(metric), windows));
    }
    readThroughMs = nowMs;
    return readings;
  }
}
