package org.gpuacct.gpus.nvidia;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpuacct.core.Failure;
import org.gpuacct.core.Gpu;

/** Which GPUs {@code CUDA_VISIBLE_DEVICES} lets through. */
public final class CudaVisibility {
  public static final String VARIABLE = "CUDA_VISIBLE_DEVICES";

  private CudaVisibility() {}

  /** Takes the GPUs that this process can open, in order. CUDA numbers only those. */
  public static List<Gpu> filter(List<Gpu> gpus, Map<String, String> environment) {
    String listed = environment.get(VARIABLE);
    if (listed == null) {
      return gpus;
    }
    Set<Gpu> visible = new LinkedHashSet<>();
    boolean byNumber = false;
    for (String entry : listed.split(",", -1)) {
      String id = entry.strip();
      List<Gpu> matches =
          gpus.stream()
              .filter(
                  gpu ->
                      id.equals(String.valueOf(gpus.indexOf(gpu)))
                          || (id.startsWith("GPU-") && gpu.uuid().startsWith(id)))
              .toList();
      if (matches.size() != 1) {
        break; // CUDA, too, ignores the list from its first bad entry on.
      }
      visible.add(matches.getFirst());
      byNumber |= !id.startsWith("GPU-");
    }
    if (visible.isEmpty()) {
      throw new Failure(
          VARIABLE + "=" + listed + " names none of this machine's GPUs; correct it or unset it");
    }
    if (byNumber && visible.size() < gpus.size()) {
      checkOrder(gpus, environment);
    }
    return List.copyOf(visible);
  }

  public static int number(Gpu gpu, List<Gpu> gpus, Map<String, String> environment) {
    checkOrder(gpus, environment);
    return gpus.indexOf(gpu);
  }

  /** CUDA counts from the fastest card and NVML in PCI order. With one model, the two agree. */
  private static void checkOrder(List<Gpu> gpus, Map<String, String> environment) {
    if (gpus.stream().map(Gpu::model).distinct().count() > 1
        && !"PCI_BUS_ID".equals(environment.get("CUDA_DEVICE_ORDER"))) {
      throw new Failure(
          "with several GPU models, the numbers in "
              + VARIABLE
              + " do not tell which cards CUDA will use; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or list UUIDs");
    }
  }
}
