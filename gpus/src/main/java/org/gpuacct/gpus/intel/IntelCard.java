package org.gpuacct.gpus.intel;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuProcess;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.LibraryCalls;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.jspecify.annotations.Nullable;

/** Reads one card, whole or in tiles. */
final class IntelCard implements GpuReader {
  private static final int PROCESS_BYTES = 48;
  private static final int PROCESS_STATE = 22;
  private static final int INTEGRATED = 1;
  private static final int MOST_TILES = 8;

  private final Sysman sysman;
  private final LibraryCalls calls;
  private final long device;
  private final int index;
  private final Clocks clocks;
  private @Nullable Known known;

  /** With no tiles, the card is its only part. */
  private record Known(Tile card, Map<GpuIdentity, Tile> parts) {}

  IntelCard(Sysman sysman, long device, int index, Clocks clocks) {
    this.sysman = sysman;
    this.calls = sysman.calls;
    this.device = device;
    this.index = index;
    this.clocks = clocks;
  }

  /** The alias of the card that xpu-smi shows under a number. */
  static String toolsName(String number) {
    return "xpu-smi " + number;
  }

  @Override
  public List<Reading> read(ReadDepth depth) {
    if (known == null) {
      known = identify();
    }
    Reading card = new Reading(known.parts().keySet().iterator().next(), clocks.monotonicMs());
    known.card().readEnergy(card);
    known.card().readHeat(card, depth);
    List<GpuProcess> processes = depth.isFull() ? processes(card) : null;
    List<Reading> readings = new ArrayList<>();
    known
        .parts()
        .forEach((identity, tile) -> readings.add(read(identity, tile, card, processes, depth)));
    if (readings.stream().allMatch(Reading::isBlank)) {
      throw new Failure(card.gap(Feature.ENERGY_MILLIJOULES).orElse("it gives no figure"));
    }
    return readings;
  }

  private static Reading read(
      GpuIdentity identity,
      Tile tile,
      Reading card,
      @Nullable List<GpuProcess> processes,
      ReadDepth depth) {
    Gpu gpu = identity.gpu();
    Reading reading = gpu.slice() == null ? card : new Reading(identity, card.atMs());
    if (gpu.slice() != null) {
      tile.readHeat(reading, depth);
      // The card's counter takes in its tiles' and more.
      if (card.has(Feature.ENERGY_MILLIJOULES)) {
        reading.inherit(card, gpu.share());
      } else {
        tile.readEnergy(reading);
      }
    }
    tile.readActivity(reading);
    tile.readMemory(reading);
    if (processes != null) {
      // The driver does not say which tile a process or its memory is on.
      reading.setProcesses(
          gpu.slice() == null
              ? processes
              : processes.stream().map(process -> new GpuProcess(process.id(), null, 0)).toList());
    }
    card.gap(Feature.PROCESSES).ifPresent(why -> reading.miss(Feature.PROCESSES, why));
    return reading;
  }

  /** Whoever has the card open is listed, this probe too, so only memory shows use. */
  private @Nullable List<GpuProcess> processes(Reading card) {
    int capacity = Sysman.LIST_BYTES / PROCESS_BYTES;
    if (!calls.ask(
        card, Feature.PROCESSES, "zesDeviceProcessesGetState", device, calls.struct(0, 4, 0), 0)) {
      return null;
    }
    // More may start between the two calls.
    int room = (int) Math.min(capacity, calls.u32(0) + 16);
    for (long i = 0; i < room; i++) {
      calls.struct(Sysman.LIST_OFFSET + i * PROCESS_BYTES, PROCESS_BYTES, PROCESS_STATE);
    }
    if (!calls.ask(
        card,
        Feature.PROCESSES,
        "zesDeviceProcessesGetState",
        device,
        calls.struct(0, 4, room),
        calls.out + Sysman.LIST_OFFSET)) {
      return null;
    }
    List<GpuProcess> processes = new ArrayList<>();
    for (long i = 0, n = Math.min(room, calls.u32(0)); i < n; i++) {
      long at = Sysman.LIST_OFFSET + i * PROCESS_BYTES;
      if (calls.u64(at + 24) > 0 && calls.u32(at + 16) != ProcessHandle.current().pid()) {
        processes.add(new GpuProcess(calls.u32(at + 16), calls.u64(at + 24), 0));
      }
    }
    return processes;
  }

  private Known identify() {
    String address = address();
    List<String> files =
        address.isEmpty() ? List.of() : Sysfs.drmFiles(Sysfs.at("/sys/bus/pci/devices/" + address));
    String file = files.isEmpty() ? null : files.getFirst();
    if (!GpuUnavailable.canOpen(file)) {
      throw new GpuUnavailable("no permission");
    }
    List<Sysman.Component> components = sysman.components(device);
    calls.struct(0, 776, 1);
    calls.setU32(16, 3);
    if (!calls.ask("zesDeviceGetProperties", device, calls.out)) {
      throw new Failure(calls.fault());
    }
    String uuid = uuid(address);
    String model = calls.text(128).isEmpty() ? calls.text(580) : calls.text(128);
    boolean isIntegrated = (calls.u32(44) & INTEGRATED) != 0;
    int tiles = Math.clamp(calls.u32(384), 1, MOST_TILES);
    Map<GpuIdentity, Tile> parts = new LinkedHashMap<>();
    for (int number = 0; number < tiles; number++) {
      Tile tile = new Tile(calls, tiles == 1 ? components : on(number, components));
      Gpu gpu =
          new Gpu(
              tiles == 1 ? uuid : uuid + "-t" + number,
              tiles == 1 ? model : model + " tile",
              index,
              file,
              Intel.NAME,
              tiles == 1 ? null : new Gpu.Slice(number, 1.0 / tiles),
              tile.hasEngines() ? null : "Level Zero shows its engines only to root");
      List<String> aliases = new ArrayList<>(files);
      aliases.addAll(List.of(address, toolsName(String.valueOf(index))));
      aliases.addAll(LevelZeroVisibility.aliases(index, number, tiles));
      parts.put(new GpuIdentity(gpu, aliases, uuid, isIntegrated), tile);
    }
    return new Known(new Tile(calls, tiles == 1 ? components : on(Sysman.CARD, components)), parts);
  }

  /** Empty if the driver does not tell. */
  private String address() {
    HexFormat hex = HexFormat.of();
    return calls.ask("zesDevicePciGetProperties", device, calls.struct(0, 56, 2))
        ? hex.toHexDigits(calls.u32(16), 4)
            + ":"
            + hex.toHexDigits(calls.u32(20), 2)
            + ":"
            + hex.toHexDigits(calls.u32(24), 2)
            + "."
            + calls.u32(28)
        : "";
  }

  /**
   * As xpu-smi prints it, last byte first. Some drivers give all cards of a model the same, so the
   * bus follows.
   */
  private String uuid(String address) {
    return "INTEL-"
        + new UUID(calls.u64(120), calls.u64(112))
        + "-"
        + (address.isEmpty() ? String.valueOf(index) : address.replaceAll("[:.]", ""));
  }

  private static List<Sysman.Component> on(int tile, List<Sysman.Component> components) {
    return components.stream().filter(component -> component.tile() == tile).toList();
  }
}
