package org.gpuacct.gpus.nvidia;

import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.LibraryOutdated;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.model.Gpu;
import org.jspecify.annotations.Nullable;

/**
 * The MIG instances of one card. They are listed anew at each look, since an admin may change them.
 */
final class Slices {
  private static final int MOST = 64;

  private final LibraryCalls nvml;
  private final long card;
  private final @Nullable Long minor;
  private final MemoryAndProcesses contents;
  private final @Nullable LibraryCalls metrics;
  private final @Nullable DcgmExporter exporter;
  private Map<Place, Slice> known = Map.of();
  private final List<File> layout;

  /**
   * Where an instance lies on its card.
   *
   * @param size in the parts that the card can be cut into
   * @param isAlone whether it has its GPU instance, and so the counters and the memory, to itself
   */
  private record Place(
      String uuid, int number, long instanceId, long computeId, long size, boolean isAlone) {}

  private static final class Slice {
    final GpuIdentity identity;
    final @Nullable Gpm gpm;
    long lastAtMs;

    Slice(GpuIdentity identity, @Nullable Gpm gpm, long atMs) {
      this.identity = identity;
      this.gpm = gpm;
      this.lastAtMs = atMs;
    }
  }

  Slices(
      LibraryCalls nvml,
      long card,
      @Nullable Long minor,
      MemoryAndProcesses contents,
      @Nullable LibraryCalls metrics,
      @Nullable DcgmExporter exporter) {
    this.nvml = nvml;
    this.card = card;
    this.minor = minor;
    this.contents = contents;
    this.metrics = metrics;
    this.exporter = exporter;
    layout = layout();
  }

  /** The library may go on listing the slices that there were when it started. */
  void checkLayout() {
    if (!layout().equals(layout)) {
      throw new LibraryOutdated("its slices have changed");
    }
  }

  /** Takes what was read of the card itself. Empty for one that is not sliced. */
  List<Reading> read(Reading whole, List<XidEvents.Event> events, ReadDepth depth) {
    boolean isSliced =
        nvml.ask("nvmlDeviceGetMigMode", card, nvml.out, nvml.out + 4) && nvml.u32(0) == 1;
    long parts =
        isSliced && nvml.ask("nvmlDeviceGetMaxMigDeviceCount", card, nvml.out)
            ? Math.min(MOST, nvml.u32(0))
            : 0;
    Map<Place, Slice> present = new HashMap<>();
    List<Reading> readings = new ArrayList<>();
    for (int number = 0; number < parts; number++) {
      long device =
          nvml.ask("nvmlDeviceGetMigDeviceHandleByIndex", card, number, nvml.out) ? nvml.u64(0) : 0;
      Place place = device == 0 ? null : place(device, number, parts);
      if (place != null) {
        Slice slice =
            known.containsKey(place) ? known.get(place) : meet(place, device, parts, whole);
        present.put(place, slice);
        Reading reading =
            new Reading(slice.identity, whole.atMs()).inherit(whole, slice.identity.gpu().share());
        contents.read(reading, device, depth);
        readActivity(reading, slice, place, whole.gpu());
        readings.add(
            reading
                .miss(Feature.PROCESS_UTILIZATION, "the driver does not tell it for a slice")
                .setXids(
                    events.stream()
                        .filter(event -> event.hits(place.instanceId()))
                        .map(XidEvents.Event::xid)
                        .toList()));
      }
    }
    known.forEach(
        (place, slice) -> {
          if (slice.gpm != null && !present.containsKey(place)) {
            slice.gpm.free();
          }
        });
    known = present;
    return readings;
  }

  /** The kernel's folders for the card's compute instances. */
  private List<File> layout() {
    List<File> folders = new ArrayList<>();
    for (File instance :
        Sysfs.numbered(Sysfs.at("/proc/driver/nvidia/capabilities/gpu" + minor + "/mig"), "gi")) {
      folders.addAll(Sysfs.numbered(instance, "ci"));
    }
    return folders;
  }

  private void readActivity(Reading reading, Slice slice, Place place, Gpu whole) {
    String limitation = reading.gpu().limitation();
    if (limitation != null) {
      Feature.ALL.stream()
          .filter(Feature::isShareOfTime)
          .forEach(feature -> reading.miss(feature, limitation));
    } else if (slice.gpm != null) {
      slice.gpm.readSlice(reading, card, place.instanceId());
    } else if (exporter != null) {
      exporter.read(reading, slice.lastAtMs, whole.uuid(), place.instanceId());
    }
    slice.lastAtMs = reading.atMs();
  }

  /** Null for one that has just been destroyed. */
  private @Nullable Place place(long device, int number, long parts) {
    long out = nvml.out;
    return nvml.ask("nvmlDeviceGetAttributes_v2", device, out)
            && nvml.ask("nvmlDeviceGetGpuInstanceId", device, out + 40)
            && nvml.ask("nvmlDeviceGetComputeInstanceId", device, out + 44)
            && nvml.ask("nvmlDeviceGetUUID", device, out + 48, NvidiaCard.TEXT_BYTES)
        ? new Place(
            nvml.text(48),
            number,
            nvml.u32(40),
            nvml.u32(44),
            Math.clamp(nvml.u32(28), 1, parts),
            nvml.u32(28) == nvml.u32(24))
        : null;
  }

  private Slice meet(Place place, long device, long parts, Reading whole) {
    Gpu parent = whole.gpu();
    // A process needs the card's file and two of these, of which the last is the instance's own.
    Map<String, String> minors =
        Sysfs.pairs(Sysfs.at("/proc/driver/nvidia-caps"), "mig-minors", ' ');
    String instance = "gpu" + minor + "/gi" + place.instanceId();
    String ownFile = capability(minors.get(instance + "/ci" + place.computeId() + "/access"));
    String model =
        nvml.ask("nvmlDeviceGetName", device, nvml.out, NvidiaCard.TEXT_BYTES)
            ? nvml.text(0)
            : parent.model();
    Gpu gpu =
        new Gpu(
            place.uuid(),
            model.contains("MIG") ? model : model + " MIG " + place.size() + "g",
            parent.index(),
            ownFile,
            Nvidia.NAME,
            new Gpu.Slice(place.number(), (double) place.size() / parts),
            limitation(place));
    List<String> aliases =
        Stream.of(
                parent.uuid(),
                parent.deviceFile(),
                capability(minors.get(instance + "/access")),
                "gi" + place.instanceId())
            .flatMap(Stream::ofNullable)
            .toList();
    return new Slice(
        new GpuIdentity(gpu, aliases), metrics == null ? null : new Gpm(metrics), whole.atMs());
  }

  private @Nullable String limitation(Place place) {
    if (!place.isAlone()) {
      return "the driver measures only its whole GPU instance, which other slices share";
    }
    return metrics == null && exporter == null
        ? "this card does not measure its slices; the admin can name a dcgm-exporter in agent.dcgm_exporter"
        : null;
  }

  private static @Nullable String capability(@Nullable String number) {
    return number == null ? null : "/dev/nvidia-caps/nvidia-cap" + number;
  }
}
