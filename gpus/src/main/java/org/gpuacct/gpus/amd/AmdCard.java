package org.gpuacct.gpus.amd;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.gpuacct.gpus.Feature;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.ReadDepth;
import org.gpuacct.gpus.Reading;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.gpus.TrafficCounter;
import org.gpuacct.gpus.Window;
import org.gpuacct.host.Clocks;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.model.Metric;
import org.jspecify.annotations.Nullable;

/** Reads one PCI device: a card or one of its dies, whole or in partitions. */
final class AmdCard implements GpuReader {
  /** Some Radeons say that they are hot at any temperature. */
  private static final long LEAST_HOT_CELSIUS = 70;

  private final int index;
  private final Clocks clocks;
  private final TrafficCounter linkRead = new TrafficCounter();
  private final TrafficCounter linkWritten = new TrafficCounter();
  private PciDevice device;
  private @Nullable PciDevice meter;
  private List<Part> parts = List.of();
  private String partitioning = "";
  private @Nullable Long hotCycles;

  /** The whole device, or one partition. */
  private record Part(GpuIdentity identity, Kfd.@Nullable Node node, BusySum sum) {}

  /** Takes the die that reports the power of both, where the card has two. */
  AmdCard(PciDevice device, int index, @Nullable PciDevice meter, Clocks clocks) {
    this.device = device;
    this.index = index;
    this.meter = meter;
    this.clocks = clocks;
  }

  @Override
  public List<Reading> read(ReadDepth depth) {
    if (parts.isEmpty() || (depth.isFull() && !partitioning().equals(partitioning))) {
      identify();
    }
    List<Reading> readings = device.isAsleep() ? asleep() : awake(depth);
    if (readings.getFirst().isBlank()) {
      parts = List.of();
      throw new Failure("its files in " + device.folder() + " cannot be read");
    }
    return readings;
  }

  private List<Reading> asleep() {
    return parts.stream()
        .map(
            part ->
                new Reading(part.identity(), clocks.monotonicMs())
                    .set(Feature.UTILIZATION, 0L)
                    .setProcesses(List.of()))
        .toList();
  }

  private List<Reading> awake(ReadDepth depth) {
    GpuMetrics metrics = new GpuMetrics(device.folder());
    long atMs = clocks.monotonicMs();
    Reading card = new Reading(parts.getFirst().identity(), atMs);
    readPower(card, device, metrics, depth);
    card.set(Metric.TEMPERATURE_CELSIUS, device.temperatureCelsius());
    card.set(Metric.SM_CLOCK_MEGAHERTZ, metrics.clockMhz());
    if (depth.isFull()) {
      readHealth(card, metrics);
      readLinks(card, metrics);
    }
    if (meter != null) {
      Reading both = new Reading(card.identity(), atMs);
      readPower(
          both, meter, meter.equals(device) ? metrics : new GpuMetrics(meter.folder()), depth);
      card.inherit(both, 0.5);
    }
    List<Reading> readings = new ArrayList<>();
    for (Part part : parts) {
      Gpu.Slice slice = part.identity().gpu().slice();
      Reading reading =
          slice == null ? card : new Reading(part.identity(), atMs).inherit(card, slice.share());
      // An MI300A shares its memory with its processors, and its driver counts none for it.
      Long totalBytes = slice == null ? memoryBytes("total", part) : null;
      if (depth.isFull() || totalBytes == null) {
        Kfd.readProcesses(reading, part.node());
      }
      if (totalBytes != null) {
        reading.setMemory(memoryBytes("used", part), totalBytes);
      } else {
        reading.setMemoryOfProcesses(part.node() == null ? null : part.node().memoryBytes());
      }
      if (slice == null) {
        reading.set(
            Feature.MEMORY_BANDWIDTH, permille(Sysfs.number(device.folder(), "mem_busy_percent")));
      }
      GpuMetrics.Activity activity =
          slice == null
              ? metrics.ofDevice()
              : metrics.ofPartition(slice.number(), (int) Math.round(1 / slice.share()));
      readings.add(
          reading
              .set(Feature.UTILIZATION, permille(activity.busyPct()))
              .set(Feature.VIDEO_ACTIVITY, permille(activity.videoPct()))
              .addWindows(
                  Feature.UTILIZATION, part.sum().advance(atMs, activity, metrics.cycles())));
    }
    return readings;
  }

  private static void readPower(
      Reading reading, PciDevice device, GpuMetrics metrics, ReadDepth depth) {
    reading
        .set(Feature.ENERGY_MILLIJOULES, metrics.energyMillijoules())
        .set(Feature.POWER_MILLIWATTS, device.powerMilliwatts());
    if (depth.isFull()) {
      reading.set(Feature.POWER_LIMIT_MILLIWATTS, device.milliwatts("power1_cap"));
    }
  }

  private void readLinks(Reading card, GpuMetrics metrics) {
    card.addWindows(
            Feature.reading(Metric.LINK_IN_MIBPS),
            linkRead.advance(card.atMs(), metrics.linkKib(MetricsField.LINK_READ_KIB)))
        .addWindows(
            Feature.reading(Metric.LINK_OUT_MIBPS),
            linkWritten.advance(card.atMs(), metrics.linkKib(MetricsField.LINK_WRITTEN_KIB)));
  }

  private void readHealth(Reading card, GpuMetrics metrics) {
    Long before = hotCycles;
    hotCycles = metrics.hotCycles();
    Boolean isHot = metrics.isHot();
    if (hotCycles != null) {
      card.setFlag(Feature.THROTTLING, before != null && hotCycles > before);
    } else if (isHot != null) {
      card.setFlag(
          Feature.THROTTLING,
          isHot
              && requireNonNullElse(card.get(Feature.TEMPERATURE_CELSIUS), 0L)
                  >= LEAST_HOT_CELSIUS);
    }
    card.set(
        Feature.ECC_ERRORS,
        Sysfs.number(
            Sysfs.pairs(device.folder(), "ras/umc_err_count", ':').getOrDefault("ue", "")));
  }

  /** A processor's graphics have little memory of their own, and take the rest from the host's. */
  private @Nullable Long memoryBytes(String which, Part part) {
    Long own = Sysfs.number(device.folder(), "mem_info_vram_" + which);
    Long hosts =
        part.identity().isIntegrated()
            ? Sysfs.number(device.folder(), "mem_info_gtt_" + which)
            : null;
    return own == null ? null : Long.valueOf(own + requireNonNullElse(hosts, 0L));
  }

  private void identify() {
    partitioning = partitioning();
    device = device.refreshed();
    meter = meter == null ? null : meter.refreshed();
    List<Kfd.Node> nodes = device.nodesAmong(Kfd.nodes());
    GpuMetrics metrics = new GpuMetrics(device.folder());
    // KFD hides the partitions that a job's cgroup keeps from it.
    boolean isPartitioned =
        nodes.size() > 1 || (!nodes.isEmpty() && partitioning.matches("[DTQC]PX"));
    List<Part> found = new ArrayList<>();
    for (Kfd.Node node : isPartitioned ? nodes : List.<Kfd.Node>of()) {
      found.add(new Part(partition(node, nodes.size(), metrics), node, new BusySum()));
    }
    if (!isPartitioned) {
      Kfd.Node node = nodes.isEmpty() ? null : nodes.getFirst();
      found.add(new Part(whole(node, metrics), node, new BusySum()));
    }
    found.removeIf(part -> !GpuUnavailable.canOpen(part.identity().gpu().deviceFile()));
    if (found.isEmpty()) {
      throw new GpuUnavailable("no permission");
    }
    parts = found;
  }

  private GpuIdentity whole(Kfd.@Nullable Node node, GpuMetrics metrics) {
    String file =
        node != null
            ? node.renderFile()
            : Sysfs.drmFiles(device.folder()).stream().findFirst().orElse(null);
    List<String> aliases = new ArrayList<>(List.of(device.address(), device.cardFile()));
    aliases.addAll(node == null ? List.of() : RocmVisibility.aliases(node));
    Gpu gpu = new Gpu(uuid(node), device.model(), index, file, Amd.NAME, null, null);
    return new GpuIdentity(gpu, aliases, gpu.uuid(), metrics.isIntegrated());
  }

  private GpuIdentity partition(Kfd.Node node, int listed, GpuMetrics metrics) {
    int count =
        switch (partitioning) {
          case "DPX" -> 2;
          case "TPX" -> 3;
          case "QPX" -> 4;
          default -> partitioning.equals("CPX") ? Math.max(listed, metrics.coreCount()) : listed;
        };
    Gpu gpu =
        new Gpu(
            uuid(node) + "-p" + node.function(),
            device.model() + " 1/" + count,
            index,
            node.renderFile(),
            Amd.NAME,
            new Gpu.Slice(node.function(), 1.0 / count),
            metrics.ofPartition(node.function(), count).busyPct() != null
                ? null
                : "the driver tells a partition's activity in gpu_metrics 1.6 to 1.9, and this card's "
                    + metrics.version());
    return new GpuIdentity(
        gpu,
        Stream.concat(Stream.of(device.address()), RocmVisibility.aliases(node).stream()).toList());
  }

  /** ROCm's own. A card with no serial number goes by its place on the bus. */
  private String uuid(Kfd.@Nullable Node node) {
    String serial =
        node != null && node.uniqueId() != 0
            ? HexFormat.of().toHexDigits(node.uniqueId())
            : Sysfs.text(device.folder(), "unique_id");
    return serial.matches("\\p{XDigit}*[1-9a-f]\\p{XDigit}*")
        ? "GPU-" + serial
        : "AMD-" + device.address().replaceAll("[:.]", "-");
  }

  private String partitioning() {
    return Sysfs.text(device.folder(), "current_compute_partition");
  }

  private static @Nullable Long permille(@Nullable Long percent) {
    return percent == null
        ? null
        : Long.valueOf(percent >= 0 && percent <= 100 ? 10 * percent : Window.IMPOSSIBLE);
  }
}
