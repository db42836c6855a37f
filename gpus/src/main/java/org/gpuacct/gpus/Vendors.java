package org.gpuacct.gpus;

import java.util.List;
import java.util.Map;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.gpus.nvidia.CudaVisibility;
import org.gpuacct.gpus.nvidia.NvidiaGpu;

/** The vendors whose GPUs can be read. */
public final class Vendors {
  private Vendors() {}

  /** Loads the drivers into this process, and returns a reader for each GPU. */
  public static List<GpuReader> open(Clocks clocks) {
    return NvidiaGpu.all(clocks);
  }

  /** The GPUs that a program started with this environment would use. */
  public static List<Gpu> visible(List<Gpu> gpus, Map<String, String> environment) {
    return CudaVisibility.filter(gpus, environment);
  }
}
