package org.gpuacct.schedulers;

import java.util.List;
import org.gpuacct.model.Gpu;

/**
 * A GPU that a driver of this host shows.
 *
 * @param aliases its further names, such as a PCI address, and those of the card that it is a slice
 *     of
 */
public record PresentGpu(Gpu gpu, List<String> aliases) {
  public boolean hasFile(String file) {
    return file.equals(gpu.deviceFile()) || aliases.contains(file);
  }
}
