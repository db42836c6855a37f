package org.gpuacct.gpus.nvidia;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** How the driver treats its device files. */
public final class DeviceFiles {
  private DeviceFiles() {}

  public static Optional<String> resetWarning() {
    try {
      return Files.readAllLines(Path.of("/proc/driver/nvidia/params"))
              .contains("ModifyDeviceFiles: 0")
          ? Optional.empty()
          : Optional.of(
              "warning: the NVIDIA driver opens its device files to all again whenever it is used, which defeats isolation; load it with NVreg_ModifyDeviceFiles=0");
    } catch (IOException notLoaded) {
      return Optional.of(
          "isolation needs the NVIDIA driver to be loaded with NVreg_ModifyDeviceFiles=0, which cannot be checked here");
    }
  }
}
