package org.gpuacct.gpus;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gpuacct.core.Gpu;
import org.gpuacct.core.host.Clocks;
import org.gpuacct.gpus.nvidia.CudaVisibility;
import org.gpuacct.gpus.nvidia.DeviceFiles;
import org.gpuacct.gpus.nvidia.NvidiaGpu;

/** The vendors whose GPUs can be read. */
public final class Vendors {
  private Vendors() {}

  /** Loads the drivers into this process, and returns a reader for each GPU. */
  public static List<GpuReader> open(Clocks clocks) {
    return NvidiaGpu.all(clocks);
  }

  /** The variable that limits a program to some GPUs. */
  public static String visibilityVariable() {
    return CudaVisibility.VARIABLE;
  }

  /** Its value for the given GPUs. */
  public static String visibility(List<Gpu> gpus) {
    return gpus.stream().map(Gpu::uuid).collect(Collectors.joining(","));
  }

  /** The number that stands for a GPU in that variable, among those that a process can open. */
  public static int number(Gpu gpu, List<Gpu> accessible, Map<String, String> environment) {
    return CudaVisibility.number(gpu, accessible, environment);
  }

  /** What in this host's drivers would open device files that have been closed. */
  public static Optional<String> isolationWarning() {
    return DeviceFiles.resetWarning();
  }

  /** The GPUs that a program started with this environment would use. */
  public static List<Gpu> visible(List<Gpu> gpus, Map<String, String> environment) {
    return CudaVisibility.filter(gpus, environment);
  }
}
