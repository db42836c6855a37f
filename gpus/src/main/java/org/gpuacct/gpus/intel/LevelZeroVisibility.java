package org.gpuacct.gpus.intel;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.Visibility;

/**
 * Which GPUs {@code ZE_AFFINITY_MASK} lets through. It counts tiles, or in the composite hierarchy
 * cards.
 */
final class LevelZeroVisibility implements Visibility {
  static final String VARIABLE = "ZE_AFFINITY_MASK";

  /** For a process that can open all cards, each of which has as many tiles. */
  static List<String> aliases(int card, int tile, int tiles) {
    return List.of(VARIABLE + "=" + (card * tiles + tile), VARIABLE + "=" + card + "." + tile);
  }

  @Override
  public String variable() {
    return VARIABLE;
  }

  /** An empty mask hides nothing, and a number past the last is skipped. */
  @Override
  public String none() {
    return "9999";
  }

  @Override
  public Optional<String> fixedWord(GpuIdentity gpu) {
    return Optional.empty();
  }

  @Override
  public Optional<List<GpuIdentity>> filter(
      List<GpuIdentity> gpus, Map<String, String> environment, boolean isOnlyVendor) {
    String mask = environment.getOrDefault(VARIABLE, "").replace(" ", "");
    if (mask.isEmpty() || mask.equals("default")) {
      return Optional.empty();
    }
    List<String> entries = List.of(mask.split(",", -1));
    return Optional.of(
        gpus.stream()
            .filter(
                gpu ->
                    isComposite(environment)
                        ? entries.contains(card(gpu, gpus))
                            || entries.contains(
                                card(gpu, gpus)
                                    + "."
                                    + requireNonNullElse(gpu.gpu().sliceNumber(), 0))
                        : entries.contains(String.valueOf(gpus.indexOf(gpu))))
            .toList());
  }

  @Override
  public Map<String, String> limitTo(
      List<GpuIdentity> chosen, List<GpuIdentity> gpus, Map<String, String> environment) {
    return Map.of(
        VARIABLE,
        isComposite(environment) && !chosen.isEmpty()
            ? chosen.stream()
                .map(gpu -> card(gpu, gpus))
                .distinct()
                .collect(Collectors.joining(","))
            : words(chosen, gpus));
  }

  private static boolean isComposite(Map<String, String> environment) {
    return "COMPOSITE".equals(environment.get("ZE_FLAT_DEVICE_HIERARCHY"));
  }

  private static String card(GpuIdentity gpu, List<GpuIdentity> gpus) {
    return String.valueOf(
        gpus.stream().map(GpuIdentity::unit).distinct().toList().indexOf(gpu.unit()));
  }
}
