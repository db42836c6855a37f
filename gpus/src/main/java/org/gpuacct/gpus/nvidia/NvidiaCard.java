package org.gpuacct.gpus.nvidia;

import java.util.List;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.VendorLibrary;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.jspecify.annotations.Nullable;

/** Reads one card, whole or in slices. */
final class NvidiaCard implements GpuReader {
  static final int TEXT_BYTES = 96;

  /** A list of records starts here in the buffer, behind its length. */
  static final int LIST_OFFSET = 16;

  static final int LIST_BYTES = 8 << 10;

  private static final int TEMPERATURE_V1 = 0x0100000C;
  private static final int UNCORRECTED = 1;
  private static final int VOLATILE = 0;

  /** The hardware's slowdown, the two for heat, and the power brake. */
  private static final long SLOWDOWNS = 0x8 | 0x20 | 0x40 | 0x80;

  private final VendorLibrary library;
  private final LibraryCalls nvml;
  private final int index;
  private final @Nullable DcgmExporter exporter;
  private final Clocks clocks;
  private final ActivityRings rings;

  private final XidEvents xids;
  private final NvLinks links;
  private @Nullable Known known;

  /** What is found out once. */
  private record Known(
      long device,
      GpuIdentity identity,
      MemoryAndProcesses contents,
      @Nullable Gpm gpm,
      SmClock clock,
      Slices slices) {}

  NvidiaCard(VendorLibrary library, int index, @Nullable DcgmExporter exporter, Clocks clocks) {
    this.library = library;
    this.nvml = new LibraryCalls(library, LIST_OFFSET + LIST_BYTES);
    this.index = index;
    this.exporter = exporter;
    this.clocks = clocks;
    rings = new ActivityRings(nvml, clocks);

    xids = new XidEvents(nvml);
    links = new NvLinks(nvml);
  }

  @Override
  public List<Reading> read(ReadDepth depth) {
    if (known == null) {
      known = identify();
    }
    long device = known.device();
    if (depth.isFull()) {
      known.slices().checkLayout();
    }
    // The counter comes first, since its value belongs to the moment.
    boolean hasEnergy = nvml.ask("nvmlDeviceGetTotalEnergyConsumption", device, nvml.out);
    Reading card = new Reading(known.identity(), clocks.monotonicMs());
    if (hasEnergy) {
      card.set(Feature.ENERGY_MILLIJOULES, nvml.u64(0));
    } else {
      card.miss(Feature.ENERGY_MILLIJOULES, nvml.fault());
    }
    readLevels(card, device, depth);
    known.clock().read(card);
    List<XidEvents.Event> events = xids.take(card);
    long seenUs = rings.lastSeenUs();
    // Slicing switches the card's own utilization off, so a card that gives one has no slices.
    if (!rings.read(card, device)) {
      List<Reading> slices = known.slices().read(card, events, depth);
      if (!slices.isEmpty()) {
        slices.forEach(known.clock()::estimatePeakFlops);
        return slices;
      }
    }
    known.contents().read(card, device, depth);
    if (depth == ReadDepth.PER_PROCESS) {
      known.contents().readWork(card, device, seenUs);
    }
    if (known.gpm() == null) {
      Gpm.missOn(card);
      if (depth.isFull()) {
        links.read(card, device);
      }
    } else if (depth.isFull()) {
      known.gpm().read(card, device);
      known.clock().estimatePeakFlops(card);
    }
    if (card.isBlank() && events.isEmpty()) {
      throw new Failure(card.gap(Feature.POWER_MILLIWATTS).orElse("it gives no figure"));
    }
    if (!events.isEmpty()) {
      card.setXids(events.stream().map(XidEvents.Event::xid).toList());
    }
    return List.of(card);
  }

  private Known identify() {
    if (!nvml.ask("nvmlDeviceGetHandleByIndex_v2", index, nvml.out)) {
      throw nvml.status() == Nvidia.NO_PERMISSION
          ? new GpuUnavailable(nvml.fault())
          : new Failure(nvml.fault());
    }
    long device = nvml.u64(0);
    if (!nvml.ask("nvmlDeviceGetUUID", device, nvml.out, TEXT_BYTES)) {
      throw new Failure(nvml.fault());
    }
    String uuid = nvml.text(0);
    String model =
        nvml.ask("nvmlDeviceGetName", device, nvml.out, TEXT_BYTES) ? nvml.text(0) : "NVIDIA GPU";
    Long minor = nvml.ask("nvmlDeviceGetMinorNumber", device, nvml.out) ? nvml.u32(0) : null;
    Gpu gpu =
        new Gpu(
            uuid,
            model,
            index,
            minor == null ? null : "/dev/nvidia" + minor,
            Nvidia.NAME,
            null,
            null);
    xids.register(device);
    LibraryCalls metrics = Gpm.buffer(library, nvml, device);
    MemoryAndProcesses contents =
        new MemoryAndProcesses(
            nvml, nvml.ask("nvmlDeviceGetNumaNodeId", device, nvml.out) ? nvml.u32(0) : null);
    return new Known(
        device,
        new GpuIdentity(gpu, List.of()),
        contents,
        metrics == null ? null : new Gpm(metrics),
        new SmClock(nvml, device),
        new Slices(nvml, device, minor, contents, metrics, exporter));
  }

  private void readLevels(Reading card, long device, ReadDepth depth) {
    long out = nvml.out;
    if (nvml.ask(card, Feature.POWER_MILLIWATTS, "nvmlDeviceGetPowerUsage", device, out)) {
      card.set(Feature.POWER_MILLIWATTS, nvml.u32(0));
    }
    if (nvml.ask("nvmlDeviceGetTemperatureV", device, nvml.struct(0, 12, TEMPERATURE_V1))
        || nvml.ask(
            card, Feature.TEMPERATURE_CELSIUS, "nvmlDeviceGetTemperature", device, 0, out + 8)) {
      card.set(Metric.TEMPERATURE_CELSIUS, nvml.u32(8));
    }
    if (!depth.isFull()) {
      return;
    }
    if (nvml.ask(
            card, Feature.POWER_LIMIT_MILLIWATTS, "nvmlDeviceGetEnforcedPowerLimit", device, out)
        && nvml.u32(0) > 0) {
      card.set(Feature.POWER_LIMIT_MILLIWATTS, nvml.u32(0));
    }
    if (nvml.ask("nvmlDeviceGetCurrentClocksEventReasons", device, out)
        || nvml.ask(
            card, Feature.THROTTLING, "nvmlDeviceGetCurrentClocksThrottleReasons", device, out)) {
      card.setFlag(Feature.THROTTLING, (nvml.u64(0) & SLOWDOWNS) != 0);
    }
    if (nvml.ask(
        card,
        Feature.ECC_ERRORS,
        "nvmlDeviceGetTotalEccErrors",
        device,
        UNCORRECTED,
        VOLATILE,
        out)) {
      card.set(Feature.ECC_ERRORS, nvml.u64(0));
    }
  }
}
