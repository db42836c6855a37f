package org.gpuacct.gpus.nvidia;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.Sysfs;
import org.gpuacct.gpus.Visibility;
import org.gpuacct.model.Failure;

/** Which GPUs {@code CUDA_VISIBLE_DEVICES} lets through. */
final class CudaVisibility implements Visibility {
  @Override
  public String variable() {
    return "CUDA_VISIBLE_DEVICES";
  }

  @Override
  public Optional<String> fixedWord(GpuIdentity gpu) {
    return Optional.of(gpu.gpu().uuid());
  }

  @Override
  public Optional<List<GpuIdentity>> filter(
      List<GpuIdentity> gpus, Map<String, String> environment, boolean isOnlyVendor) {
    String value = environment.get(variable());
    if (value == null) {
      return Optional.empty();
    }
    List<GpuIdentity> visible = Visibility.listed(value, gpus);
    boolean isByNumber =
        Stream.of(value.split(",", -1)).limit(visible.size()).anyMatch(id -> !id.contains("-"));
    if (isByNumber && visible.size() < gpus.size()) {
      checkOrder(gpus, environment);
    }
    return Optional.of(visible);
  }

  @Override
  public int number(GpuIdentity gpu, List<GpuIdentity> gpus, Map<String, String> environment) {
    checkOrder(gpus, environment);
    return gpus.indexOf(gpu);
  }

  @Override
  public Optional<String> isolationWarning() {
    String modifies =
        Sysfs.pairs(Sysfs.at("/proc/driver/nvidia"), "params", ':').get("ModifyDeviceFiles");
    if (modifies == null) {
      return Optional.of(
          "isolation needs the NVIDIA driver to be loaded with NVreg_ModifyDeviceFiles=0, which cannot be checked here");
    }
    return modifies.equals("0")
        ? Optional.empty()
        : Optional.of(
            "warning: the NVIDIA driver opens its device files to all again whenever it is used, which defeats isolation; load it with NVreg_ModifyDeviceFiles=0");
  }

  /** CUDA counts from the fastest card and NVML in PCI order. With one model, the two agree. */
  private void checkOrder(List<GpuIdentity> gpus, Map<String, String> environment) {
    if (gpus.size() > 1 && gpus.stream().anyMatch(gpu -> gpu.gpu().slice() != null)) {
      throw new Failure(
          "the numbers in " + variable() + " do not tell which slices CUDA will use; list UUIDs");
    }
    if (gpus.stream().map(gpu -> gpu.gpu().model()).distinct().count() > 1
        && !"PCI_BUS_ID".equals(environment.get("CUDA_DEVICE_ORDER"))) {
      throw new Failure(
          "with several GPU models, the numbers in "
              + variable()
              + " do not tell which cards CUDA will use; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or list UUIDs");
    }
  }
}
