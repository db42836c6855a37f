package org.gpuacct.gpus.intel;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import org.gpuacct.gpus.BusyCounter;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.model.Metric;

/** The components of one tile, or of a card that has none, and how they are read. */
final class Tile {
  private static final int ALL_ENGINES = 0;

  /** All that compute, one that does, and one that renders, which computes too. */
  private static final Set<Long> WORKING_ENGINES = Set.of(1L, 4L, 5L);

  /** All for media, one that decodes, encodes or enhances, and one that does the first two. */
  private static final Set<Long> VIDEO_ENGINES = Set.of(2L, 6L, 7L, 9L, 14L);

  private static final int GPU_SENSOR = 1;
  private static final int MEMORY_STATE = 30;
  private static final int FREQUENCY_STATE = 27;

  /** Heat, and the power supply's alert. */
  private static final long SLOWDOWNS = 8 | 16;

  private final LibraryCalls calls;
  private final List<Sysman.Component> components;
  private final Map<Long, BusyCounter> engines = new LinkedHashMap<>();
  private final Map<Long, BusyCounter> videoEngines = new LinkedHashMap<>();

  Tile(LibraryCalls calls, List<Sysman.Component> components) {
    this.calls = calls;
    this.components = components;
    List<Long> working = handles(Sysman.Kind.ENGINE, WORKING_ENGINES::contains);
    for (long engine :
        working.isEmpty() ? handles(Sysman.Kind.ENGINE, type -> type == ALL_ENGINES) : working) {
      engines.put(engine, new BusyCounter(100));
    }
    handles(Sysman.Kind.ENGINE, VIDEO_ENGINES::contains)
        .forEach(engine -> videoEngines.put(engine, new BusyCounter(100)));
  }

  boolean hasEngines() {
    return !engines.isEmpty();
  }

  /** Of several domains, the first is the whole and takes in the others. */
  void readEnergy(Reading reading) {
    List<Long> domains = handles(Sysman.Kind.POWER, _ -> true);
    if (!domains.isEmpty()
        && calls.ask(
            reading,
            Feature.ENERGY_MILLIJOULES,
            "zesPowerGetEnergyCounter",
            domains.getFirst(),
            calls.out)) {
      reading.set(Feature.ENERGY_MILLIJOULES, Math.floorDiv(calls.u64(0), 1000));
    }
  }

  /**
   * A group's figure is the mean of its engines, so the busiest of all comes nearest to "any kernel
   * ran".
   */
  void readActivity(Reading reading) {
    List<Window> windows = new ArrayList<>();
    engines.forEach(
        (engine, counter) -> {
          if (calls.ask(reading, Feature.UTILIZATION, "zesEngineGetActivity", engine, calls.out)) {
            windows.addAll(counter.advance(reading.atMs(), calls.u64(0), calls.u64(8)));
          }
        });
    // The engine that gave nothing may be the one at work.
    if (!windows.isEmpty() && windows.size() == engines.size()) {
      windows.sort(Comparator.comparingLong(Window::value));
      Window telling =
          windows.getFirst().value() == Window.IMPOSSIBLE ? windows.getFirst() : windows.getLast();
      reading.addWindows(Feature.UTILIZATION, List.of(telling));
    }
    videoEngines.forEach(
        (engine, counter) -> {
          if (calls.ask("zesEngineGetActivity", engine, calls.out)) {
            reading.addWindowsIfBusier(
                Feature.VIDEO_ACTIVITY,
                counter.advance(reading.atMs(), calls.u64(0), calls.u64(8)));
          }
        });
  }

  void readMemory(Reading reading) {
    long freeBytes = 0;
    long totalBytes = 0;
    for (long module : handles(Sysman.Kind.MEMORY, _ -> true)) {
      if (!calls.ask(
          reading,
          Feature.MEMORY_USED_BYTES,
          "zesMemoryGetState",
          module,
          calls.struct(0, 40, MEMORY_STATE))) {
        return;
      }
      freeBytes += calls.u64(24);
      totalBytes += calls.u64(32);
    }
    if (totalBytes != 0) {
      reading.setMemory(totalBytes - freeBytes, totalBytes);
    }
  }

  void readHeat(Reading reading, ReadDepth depth) {
    for (long sensor : handles(Sysman.Kind.TEMPERATURE, type -> type == GPU_SENSOR)) {
      if (calls.ask(
              reading, Feature.TEMPERATURE_CELSIUS, "zesTemperatureGetState", sensor, calls.out)
          && calls.real(0) > 0) {
        reading.set(Metric.TEMPERATURE_CELSIUS, Math.round(calls.real(0)));
      }
    }
    for (long domain : handles(Sysman.Kind.FREQUENCY, type -> type == 0 && depth.isFull())) {
      if (calls.ask(
          reading,
          Feature.THROTTLING,
          "zesFrequencyGetState",
          domain,
          calls.struct(0, 64, FREQUENCY_STATE))) {
        reading.setFlag(Feature.THROTTLING, (calls.u32(56) & SLOWDOWNS) != 0);
      }
    }
  }

  private List<Long> handles(Sysman.Kind kind, LongPredicate type) {
    return components.stream()
        .filter(component -> component.kind() == kind && type.test(component.type()))
        .map(Sysman.Component::handle)
        .toList();
  }
}
