package org.gpuacct.gpus;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How a program is limited to some of a vendor's GPUs. Each call takes those that the process can
 * open, in the driver's order, since the vendors' libraries number only those.
 */
public interface Visibility {
  String variable();

  /** All in which it looks for GPUs' numbers. */
  default List<String> variablesRead() {
    return List.of(variable());
  }

  /** The value that hides all. */
  default String none() {
    return "";
  }

  /** The word for a GPU that holds wherever it is read; empty if only its number will do. */
  Optional<String> fixedWord(GpuIdentity gpu);

  /** Empty where the environment says nothing of this vendor's GPUs. */
  Optional<List<GpuIdentity>> filter(
      List<GpuIdentity> gpus, Map<String, String> environment, boolean isOnlyVendor);

  /** The variables that limit a program to some GPUs. */
  default Map<String, String> limitTo(
      List<GpuIdentity> chosen, List<GpuIdentity> gpus, Map<String, String> environment) {
    return Map.of(variable(), words(chosen, gpus));
  }

  default String words(List<GpuIdentity> chosen, List<GpuIdentity> gpus) {
    return chosen.isEmpty()
        ? none()
        : chosen.stream()
            .map(gpu -> fixedWord(gpu).orElse(String.valueOf(gpus.indexOf(gpu))))
            .collect(Collectors.joining(","));
  }

  default int number(GpuIdentity gpu, List<GpuIdentity> gpus, Map<String, String> environment) {
    return gpus.indexOf(gpu);
  }

  /** Whether its library copes with device files that a job may not open. */
  default boolean canCloseDeviceFiles() {
    return true;
  }

  /** What stands in the way of isolating jobs by the rights of device files. */
  default Optional<String> isolationWarning() {
    return Optional.empty();
  }

  /**
   * Reads numbers and UUIDs, which may be cut short, up to the first entry that names no one GPU.
   */
  static List<GpuIdentity> listed(String value, List<GpuIdentity> gpus) {
    Set<GpuIdentity> visible = new LinkedHashSet<>();
    for (String entry : value.split(",", -1)) {
      String id = entry.strip();
      List<GpuIdentity> matches =
          gpus.stream()
              .filter(
                  gpu ->
                      id.equals(String.valueOf(gpus.indexOf(gpu)))
                          || (id.contains("-") && gpu.gpu().uuid().startsWith(id)))
              .toList();
      if (matches.size() != 1) {
        break;
      }
      visible.add(matches.getFirst());
    }
    return List.copyOf(visible);
  }
}
