package org.gpuacct.gpus.nvidia;

import java.util.ArrayList;
import java.util.List;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Usage;

/** A whole card's shares of time: the driver's rings, and their latest values. */
final class ActivityRings {
  private static final int UTILIZATION_RING = 1;
  private static final int BANDWIDTH_RING = 2;
  private static final int ENTRY_BYTES = 16;
  private static final int CAPACITY = NvidiaCard.LIST_BYTES / ENTRY_BYTES;

  private static final int NOT_SUPPORTED = 3;
  private static final int NO_SUCH_FUNCTION = 13;

  /** An engine for pictures, whose work the utilization leaves out. */
  private record Engine(String function, int ringType, SampleRing ring) {}

  private final List<Engine> engines =
      new ArrayList<>(
          List.of(
              new Engine("nvmlDeviceGetEncoderUtilization", 3, new SampleRing()),
              new Engine("nvmlDeviceGetDecoderUtilization", 4, new SampleRing()),
              new Engine("nvmlDeviceGetJpgUtilization", 8, new SampleRing()),
              new Engine("nvmlDeviceGetOfaUtilization", 9, new SampleRing())));

  private final LibraryCalls nvml;
  private final Clocks clocks;
  private final SampleRing utilization = new SampleRing();
  private final SampleRing bandwidth = new SampleRing();

  ActivityRings(LibraryCalls nvml, Clocks clocks) {
    this.nvml = nvml;
    this.clocks = clocks;
  }

  /** On the driver's clock. */
  long lastSeenUs() {
    return utilization.lastSeenUs();
  }

  /** Returns whether the card gave any utilization. */
  boolean read(Reading card, long device) {
    boolean hasRates =
        nvml.ask(card, Feature.UTILIZATION, "nvmlDeviceGetUtilizationRates", device, nvml.out);
    if (hasRates) {
      card.set(Feature.UTILIZATION, 10 * nvml.u32(0))
          .set(Feature.MEMORY_BANDWIDTH, 10 * nvml.u32(4));
    } else {
      card.miss(Feature.MEMORY_BANDWIDTH, nvml.fault());
    }
    card.addWindows(Feature.UTILIZATION, drain(device, UTILIZATION_RING, utilization));
    card.addWindows(Feature.MEMORY_BANDWIDTH, drain(device, BANDWIDTH_RING, bandwidth));
    boolean hasUtilization = hasRates || !card.windows(Feature.UTILIZATION).isEmpty();
    if (hasUtilization) {
      readVideo(card, device);
    }
    return hasUtilization;
  }

  private void readVideo(Reading card, long device) {
    Long highestPct = null;
    for (Engine engine : List.copyOf(engines)) {
      if (nvml.ask(engine.function(), device, nvml.out, nvml.out + 4)) {
        highestPct = Usage.highest(highestPct, nvml.u32(0));
        card.addWindowsIfBusier(
            Feature.VIDEO_ACTIVITY, drain(device, engine.ringType(), engine.ring()));
      } else if (nvml.status() == NOT_SUPPORTED || nvml.status() == NO_SUCH_FUNCTION) {
        engines.remove(engine);
      }
    }
    card.set(Feature.VIDEO_ACTIVITY, highestPct == null ? null : 10 * highestPct);
  }

  private List<Window> drain(long device, int type, SampleRing ring) {
    long valueType = nvml.out;
    long count = nvml.out + 4;
    ring.forgetIfAhead(clocks);
    nvml.setU32(4, CAPACITY);
    if (!nvml.ask(
        "nvmlDeviceGetSamples",
        device,
        type,
        ring.lastSeenUs(),
        valueType,
        count,
        nvml.out + NvidiaCard.LIST_OFFSET)) {
      return List.of();
    }
    List<SampleRing.Entry> entries = new ArrayList<>();
    for (long i = 0, n = Math.min(nvml.u32(4), CAPACITY); i < n; i++) {
      long at = NvidiaCard.LIST_OFFSET + i * ENTRY_BYTES;
      // The value is a union of eight bytes, of which the driver sets only four.
      long percent = nvml.u32(at + 8);
      entries.add(
          new SampleRing.Entry(nvml.u64(at), percent <= 100 ? percent * 10 : Window.IMPOSSIBLE));
    }
    return ring.windows(entries, clocks);
  }
}
