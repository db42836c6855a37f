package org.gpuacct.gpus.amd;

import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpuacct.gpus.Sysfs;
import org.jspecify.annotations.Nullable;

/**
 * The folder of one of the driver's devices.
 *
 * @param address such as {@code 0000:0c:00.0}
 * @param id the vendor's and the device's, such as {@code 1002:740C}
 * @param hwmon the folder of its sensors
 */
record PciDevice(File folder, String cardFile, String address, String id, File hwmon) {
  /** Empty for another driver's card, and for the stand-ins of partitions, which are on no bus. */
  static Optional<PciDevice> of(File card) {
    File folder = new File(card, "device");
    Map<String, String> uevent = Sysfs.pairs(folder, "uevent", '=');
    String address = uevent.get("PCI_SLOT_NAME");
    if (address == null || !"amdgpu".equals(uevent.get("DRIVER"))) {
      return Optional.empty();
    }
    return Optional.of(
        new PciDevice(
            folder,
            "/dev/dri/" + card.getName(),
            address,
            uevent.getOrDefault("PCI_ID", ""),
            hwmonOf(folder)));
  }

  /** The same device, as it is after a reset, which may give its sensors another number. */
  PciDevice refreshed() {
    return new PciDevice(folder, cardFile, address, id, hwmonOf(folder));
  }

  /** Its partitions differ only in the function. */
  List<Kfd.Node> nodesAmong(List<Kfd.Node> all) {
    return all.stream().filter(node -> address.startsWith(node.slot())).toList();
  }

  /** ROCm numbers cards in KFD's order, which need not be that of the bus or of /dev/dri. */
  int rank(List<Kfd.Node> all) {
    return nodesAmong(all).stream().mapToInt(Kfd.Node::ordinal).min().orElse(Integer.MAX_VALUE);
  }

  String model() {
    String name = Sysfs.text(folder, "product_name");
    return name.isEmpty() ? "AMD GPU " + id : name;
  }

  boolean reportsPower() {
    return powerMilliwatts() != null;
  }

  /**
   * Some cards have only a mean, and others only the present value. A card that runs draws some.
   */
  @Nullable Long powerMilliwatts() {
    Long mean = milliwatts("power1_average");
    return mean != null ? mean : milliwatts("power1_input");
  }

  @Nullable Long milliwatts(String file) {
    Long microwatts = Sysfs.number(hwmon, file);
    return microwatts == null || microwatts == 0 ? null : Long.valueOf(microwatts / 1000);
  }

  /** At the edge or, on cards with no such sensor, the junction. */
  @Nullable Long temperatureCelsius() {
    Long edge = Sysfs.number(hwmon, "temp1_input");
    Long millidegrees = edge != null ? edge : Sysfs.number(hwmon, "temp2_input");
    return millidegrees == null ? null : Long.valueOf(millidegrees / 1000);
  }

  /** A look at a card that sleeps would fail, or keep it awake. */
  boolean isAsleep() {
    return Sysfs.text(folder, "power/runtime_status").equals("suspended");
  }

  private static File hwmonOf(File folder) {
    File parent = new File(folder, "hwmon");
    return Sysfs.numbered(parent, "hwmon").stream().findFirst().orElse(parent);
  }
}
