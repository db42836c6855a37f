package org.gpuacct.gpus.amd;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.gpuacct.gpus.GpuReader;
import org.gpuacct.gpus.GpuUnavailable;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.Visibility;
import org.gpuacct.host.Clocks;
import org.jspecify.annotations.Nullable;

/** AMD's cards. */
public final class Amd implements Vendor {
  static final String NAME = "AMD";

  /** The MI250X and the MI250, each of whose two dies is a PCI device. */
  private static final Set<String> TWO_DIES = Set.of("1002:7408", "1002:740C");

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public List<GpuReader> open(Clocks clocks) {
    List<Kfd.Node> nodes = Kfd.nodes();
    List<PciDevice> devices =
        Sysfs.numbered(Sysfs.at("/sys/class/drm"), "card").stream()
            .flatMap(card -> PciDevice.of(card).stream())
            .sorted(
                Comparator.comparingInt((PciDevice device) -> device.rank(nodes))
                    .thenComparing(PciDevice::address))
            .toList();
    if (devices.isEmpty()) {
      throw new GpuUnavailable("no AMD card in /sys/class/drm");
    }
    List<PciDevice> dies =
        devices.stream()
            .filter(device -> TWO_DIES.contains(device.id()))
            .sorted(Comparator.comparing(PciDevice::address))
            .toList();
    List<GpuReader> cards = new ArrayList<>();
    for (PciDevice device : devices) {
      cards.add(new AmdCard(device, cards.size(), meterOf(device, dies), clocks));
    }
    return cards;
  }

  @Override
  public Visibility visibility() {
    return new RocmVisibility();
  }

  @Override
  public List<ToolReading> askTool() {
    return RocmSmi.ask();
  }

  /**
   * The die that reports the power of both: the first, which comes just before the second on the
   * bus. Null for a device that has a card to itself, or whose twin cannot be told.
   */
  private static @Nullable PciDevice meterOf(PciDevice device, List<PciDevice> dies) {
    int at = dies.indexOf(device);
    int first = at < 0 || device.reportsPower() ? at : at - 1;
    return first >= 0
            && first + 1 < dies.size()
            && dies.get(first).reportsPower()
            && !dies.get(first + 1).reportsPower()
        ? dies.get(first)
        : null;
  }
}
