package org.gpuacct.gpus.nvidia;

import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.VendorLibrary;
import org.gpuacct.gpus.Window;
import org.gpuacct.model.Metric;
import org.jspecify.annotations.Nullable;

/**
 * The performance counters of a card or a slice, from Hopper on. Two samples give the means between
 * them.
 */
final class Gpm {
  /** The driver's array of metrics grows from release to release, under the same version. */
  private static final int BUFFER_BYTES = 32 << 10;

  private static final int METRICS_OFFSET = 24;
  private static final int METRIC_BYTES = 40;

  /** The driver wants its samples more than 100 ms apart. */
  private static final long SHORTEST_MS = 110;

  private record Counter(int id, Feature feature) {
    Counter(int id, Metric metric) {
      this(id, Feature.reading(metric));
    }
  }

  private static final List<Counter> OF_BOTH =
      List.of(
          new Counter(2, Feature.SM_ACTIVITY),
          new Counter(3, Metric.OCCUPANCY_PERMILLE),
          new Counter(5, Feature.TENSOR_ACTIVITY),
          new Counter(10, Metric.DRAM_PERMILLE),
          new Counter(11, Metric.FP64_PERMILLE),
          new Counter(12, Metric.FP32_PERMILLE),
          new Counter(13, Metric.FP16_PERMILLE));

  /** A slice has no links of its own. */
  private static final List<Counter> OF_CARD =
      Stream.concat(
              OF_BOTH.stream(),
              Stream.of(
                  new Counter(20, Metric.PCIE_OUT_MIBPS),
                  new Counter(21, Metric.PCIE_IN_MIBPS),
                  new Counter(60, Metric.LINK_IN_MIBPS),
                  new Counter(61, Metric.LINK_OUT_MIBPS)))
          .toList();

  /** The last are the decoders for video and for JPEG, and the engine for optical flow. */
  private static final List<Counter> OF_SLICE =
      Stream.of(
              OF_BOTH.stream(),
              Stream.of(
                  new Counter(1, Feature.UTILIZATION), new Counter(10, Feature.MEMORY_BANDWIDTH)),
              Stream.of(30, 31, 32, 33, 34, 35, 36, 37, 40, 41, 42, 43, 44, 45, 46, 47, 50)
                  .map(id -> new Counter(id, Feature.VIDEO_ACTIVITY)))
          .flatMap(counters -> counters)
          .toList();

  private final LibraryCalls nvml;
  private long earlier;
  private long later;
  private @Nullable Long earlierAtMs;

  Gpm(LibraryCalls nvml) {
    this.nvml = nvml;
  }

  /** Null for a card that has no such counters. */
  static @Nullable LibraryCalls buffer(VendorLibrary library, LibraryCalls nvml, long device) {
    return nvml.ask("nvmlGpmQueryDeviceSupport", device, nvml.struct(0, 8, 1)) && nvml.u32(4) != 0
        ? new LibraryCalls(library, BUFFER_BYTES)
        : null;
  }

  static void missOn(Reading reading) {
    for (Counter counter : OF_CARD) {
      reading.miss(counter.feature(), "it needs GPM, which comes with Hopper and driver 520");
    }
  }

  void read(Reading card, long device) {
    if (isDue(card)) {
      report(card, OF_CARD, nvml.ask("nvmlGpmSampleGet", device, later));
    }
  }

  void readSlice(Reading slice, long card, long instanceId) {
    if (isDue(slice)) {
      report(slice, OF_SLICE, nvml.ask("nvmlGpmMigSampleGet", card, instanceId, later));
    }
  }

  void free() {
    for (long sample : new long[] {earlier, later}) {
      if (sample != 0) {
        nvml.ask("nvmlGpmSampleFree", sample);
      }
    }
  }

  private boolean isDue(Reading reading) {
    if (later == 0 && nvml.ask("nvmlGpmSampleAlloc", nvml.out)) {
      later = nvml.u64(0);
    }
    return later != 0 && (earlierAtMs == null || reading.atMs() - earlierAtMs >= SHORTEST_MS);
  }

  private void report(Reading reading, List<Counter> counters, boolean isSampled) {
    Long fromMs = earlierAtMs;
    if (!isSampled || (fromMs != null && !askMeans(counters))) {
      counters.forEach(counter -> reading.miss(counter.feature(), nvml.fault()));
    } else if (fromMs != null) {
      for (int i = 0; i < counters.size(); i++) {
        long at = METRICS_OFFSET + (long) i * METRIC_BYTES;
        if (nvml.u32(at + 4) == VendorLibrary.SUCCESS) {
          Feature feature = counters.get(i).feature();
          double mean = nvml.real(at + 8);
          reading.addWindowsIfBusier(
              feature,
              feature.isShareOfTime()
                  ? Window.between(fromMs, reading.atMs(), mean)
                  : Window.ofRate(fromMs, reading.atMs(), mean));
        }
      }
    }
    earlierAtMs = isSampled ? Long.valueOf(reading.atMs()) : null;
    long spare = earlier;
    earlier = later;
    later = spare;
  }

  private boolean askMeans(List<Counter> counters) {
    nvml.struct(0, METRICS_OFFSET + counters.size() * METRIC_BYTES, 1);
    nvml.setU32(4, counters.size());
    nvml.setU64(8, earlier);
    nvml.setU64(16, later);
    for (int i = 0; i < counters.size(); i++) {
      nvml.setU32(METRICS_OFFSET + (long) i * METRIC_BYTES, counters.get(i).id());
    }
    return nvml.ask("nvmlGpmMetricsGet", nvml.out);
  }
}
