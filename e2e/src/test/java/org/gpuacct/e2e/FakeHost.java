package org.gpuacct.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpuacct.host.Disk;

/**
 * A made-up /sys and /proc/driver with AMD's cards, and the files that steer the fake Level Zero.
 */
record FakeHost(Path root) {
  static final String MI210 = "740F";
  static final String MI250X = "7408";
  static final String MI300X = "74A1";

  private static final String NODES = "sys/class/kfd/kfd/topology/nodes";

  static Path levelZero() {
    Path library = Needs.CHECKOUT.resolve(".build/fake-level-zero/libze_loader.so.1");
    Needs.that(
        Files.exists(library), "the fake Level Zero, which ./check builds with gcc and zes_api.h");
    return library;
  }

  /** Without any library. */
  Map<String, String> environment() {
    return Map.of(
        "GPUACCT_HOST_ROOT",
        root.toString(),
        "FAKE_LEVEL_ZERO",
        root.resolve("level-zero").toString());
  }

  void write(String file, Object text) {
    Shell.write(root.resolve(file), text + "\n");
  }

  Path device(int card) {
    return root.resolve("sys/class/drm/card" + card + "/device");
  }

  /** An idle card at 50 degrees, with 64 GiB. */
  FakeHost amdCard(int card, String id, int bus, int watts) {
    String device = root.relativize(device(card)) + "/";
    write(
        device + "uevent",
        "DRIVER=amdgpu\nPCI_ID=1002:%s\nPCI_SLOT_NAME=0000:%02x:00.0".formatted(id, bus));
    write(device + "product_name", "Simulated Instinct");
    write(device + "mem_info_vram_total", 64L << 30);
    write(device + "hwmon/hwmon3/power1_average", watts * 1_000_000L);
    write(device + "hwmon/hwmon3/temp1_input", 50_000);
    return amdLoad(card, 0, 0);
  }

  FakeHost amdLoad(int card, int percent, long memoryMib) {
    Shell.write(device(card).resolve("gpu_busy_percent"), percent + "\n");
    Shell.write(device(card).resolve("mem_info_vram_used"), (memoryMib << 20) + "\n");
    return this;
  }

  /** Its serial number is its bus, and its key for processes is 1000 more than its number. */
  FakeHost kfdNode(int node, int bus, int partition, int renderMinor) {
    write(NODES + "/0/properties", "simd_count 0");
    write(
        NODES + "/" + node + "/properties",
        "simd_count 416\ndomain 0\nlocation_id %d\ndrm_render_minor %d\nunique_id %d"
            .formatted(bus << 8 | partition, renderMinor, bus));
    write(NODES + "/" + node + "/gpu_id", 1000 + node);
    write("sys/class/kfd/kfd/proc/.keep", "");
    return this;
  }

  /** See e2e/fake-amdgpu for the arguments. */
  static byte[] gpuMetrics(int revision, int cycles, int videoPct, int... busyPcts)
      throws IOException {
    Path program = Needs.CHECKOUT.resolve(".build/fake-amdgpu/gpu-metrics");
    Needs.that(
        Files.exists(program),
        "AMD's tables, which ./check builds with gcc and the kernel's header");
    List<String> command = new ArrayList<>(List.of(program.toString()));
    IntStream.concat(IntStream.of(revision, cycles, videoPct), IntStream.of(busyPcts))
        .forEach(number -> command.add(String.valueOf(number)));
    return new ProcessBuilder(command).start().getInputStream().readAllBytes();
  }

  void setMetrics(int card, byte[] table) throws IOException {
    Disk.replace(device(card).resolve("gpu_metrics"), table, "rw-r--r--");
  }

  /** Card N is on bus 0xA0 + N, with the render node 140 + N. */
  FakeHost intelCards(int... tiles) {
    StringBuilder cards = new StringBuilder();
    for (int card = 0; card < tiles.length; card++) {
      cards.append("a%d %d\n".formatted(card, tiles[card]));
      write("sys/bus/pci/devices/0000:a%d:00.0/drm/renderD%d/dev".formatted(card, 140 + card), "");
      write("sys/bus/pci/devices/0000:a%d:00.0/drm/card%d/dev".formatted(card, 20 + card), "");
    }
    write("level-zero/cards", cards);
    return this;
  }

  static String intelUuid(int card) {
    return "INTEL-00000000-0000-0000-0000-020a00008086-0000a" + card + "000";
  }
}
