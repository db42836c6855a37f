package org.gpuacct.gpus.amd;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.Visibility;

/**
 * Which GPUs {@code ROCR_VISIBLE_DEVICES} lets through, and of those {@code HIP_VISIBLE_DEVICES}.
 */
final class RocmVisibility implements Visibility {
  private static final String ROCR = "ROCR_VISIBLE_DEVICES";
  private static final String HIP = "HIP_VISIBLE_DEVICES";
  private static final String CUDA = "CUDA_VISIBLE_DEVICES";

  /** What a site's configuration may name it by. Every GPU needs /dev/kfd too. */
  static List<String> aliases(Kfd.Node node) {
    return List.of(ROCR + "=" + node.ordinal(), "/dev/kfd");
  }

  @Override
  public String variable() {
    return ROCR;
  }

  @Override
  public List<String> variablesRead() {
    return List.of(ROCR, HIP);
  }

  /** The partitions of a card have one serial number. */
  @Override
  public Optional<String> fixedWord(GpuIdentity gpu) {
    return Optional.of(gpu.gpu().uuid())
        .filter(uuid -> uuid.startsWith("GPU-") && gpu.gpu().slice() == null);
  }

  /** HIP also heeds CUDA's variable, which schedulers set beside ROCm's to the same numbers. */
  @Override
  public Optional<List<GpuIdentity>> filter(
      List<GpuIdentity> gpus, Map<String, String> environment, boolean isOnlyVendor) {
    String rocr = environment.get(ROCR);
    String hip =
        environment.getOrDefault(HIP, rocr == null && isOnlyVendor ? environment.get(CUDA) : null);
    List<GpuIdentity> opened = rocr == null ? gpus : Visibility.listed(rocr, gpus);
    return rocr == null && hip == null
        ? Optional.empty()
        : Optional.of(hip == null ? opened : Visibility.listed(hip, opened));
  }

  /** What HIP was told of the longer list would now mean other GPUs. */
  @Override
  public Map<String, String> limitTo(
      List<GpuIdentity> chosen, List<GpuIdentity> gpus, Map<String, String> environment) {
    Map<String, String> variables = new LinkedHashMap<>(Map.of(ROCR, words(chosen, gpus)));
    if (!chosen.isEmpty() && (environment.containsKey(HIP) || environment.containsKey(CUDA))) {
      variables.put(
          HIP,
          IntStream.range(0, chosen.size())
              .mapToObj(String::valueOf)
              .collect(Collectors.joining(",")));
    }
    return variables;
  }

  /**
   * ROCm passes over a render node that a cgroup denies (EPERM), but does not start at all if a
   * file's rights do (EACCES): see topology_sysfs_check_node_supported in its libhsakmt.
   */
  @Override
  public boolean canCloseDeviceFiles() {
    return false;
  }

  @Override
  public Optional<String> isolationWarning() {
    return Optional.of(
        "AMD's GPUs stay open to all, since ROCm does not start if one is closed by its file's rights; jobs are held to theirs by "
            + ROCR
            + ", and `gpuacct unassigned` lists those that stray");
  }
}
