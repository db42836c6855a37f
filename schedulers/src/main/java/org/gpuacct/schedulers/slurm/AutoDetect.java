package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Gpu;
import org.gpuacct.schedulers.PresentGpu;

/**
 * What slurmd makes of the GPUs that it detects, worked out from those that gpuacct's drivers show.
 */
enum AutoDetect {
  NVML("NVIDIA"),
  NVIDIA("NVIDIA"),
  RSMI("AMD"),
  ONEAPI("Intel");

  private static final Pattern PCI_ADDRESS =
      Pattern.compile("\\p{XDigit}{4,8}:\\p{XDigit}{2}:\\p{XDigit}{2}\\.\\d");

  private final String vendor;

  AutoDetect(String vendor) {
    this.vendor = vendor;
  }

  /**
   * The plugin that slurmd uses. One that Slurm was built without is passed over in silence.
   *
   * @param setting {@code full} tries each in turn
   * @param isInstalled takes a plugin's file name
   */
  static Optional<AutoDetect> of(
      String setting, Predicate<String> isInstalled, List<PresentGpu> gpus) {
    return Stream.of(values())
        .filter(
            plugin ->
                setting.contains(plugin.word())
                    || (setting.contains("full") && !plugin.own(gpus).isEmpty()))
        .filter(plugin -> isInstalled.test("gpu_" + plugin.word() + ".so"))
        .findFirst();
  }

  /**
   * Gives each configured GPU a detected one, and sorts them as slurmd does.
   *
   * @param isAtLeast whether Slurm is of a release or later
   */
  List<Gres> merge(List<Gres> configured, List<PresentGpu> present, Predicate<String> isAtLeast) {
    List<Gres> detected = detect(own(present), isAtLeast);
    List<Gres> merged = match(configured, typed(detected, configured));
    // Only NVIDIA's names of models are known to be those that slurmd has.
    if (this == RSMI || this == ONEAPI) {
      List<String> types = configured.stream().map(Gres::type).distinct().toList();
      if (types.size() == 1 && detected.stream().map(Gres::type).distinct().count() == 1) {
        List<Gres> ifAllFit =
            match(
                configured, detected.stream().map(gpu -> gpu.withType(types.getFirst())).toList());
        if (merged.size() == ifAllFit.size() && !files(merged).equals(files(ifAllFit))) {
          throw new Failure(
              "it cannot be told whether AutoDetect takes these GPUs for the type "
                  + types.getFirst()
                  + "; take File out of gres.conf, or AutoDetect");
        }
        return ifAllFit;
      }
    }
    return merged;
  }

  private String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  private List<PresentGpu> own(List<PresentGpu> gpus) {
    return gpus.stream().filter(one -> one.gpu().vendor().equals(vendor)).toList();
  }

  private List<Gres> detect(List<PresentGpu> gpus, Predicate<String> isAtLeast) {
    int cards = (int) gpus.stream().map(one -> one.gpu().index()).distinct().count();
    if (gpus.stream()
        .anyMatch(one -> one.gpu().index() >= cards || one.gpu().deviceFile() == null)) {
      throw new Failure(
          "a GPU that cannot be read leaves it open how AutoDetect numbers the others; see `gpuacct faults`");
    }
    List<PresentGpu> ordered =
        gpus.stream()
            .sorted(
                Comparator.comparing(
                        (PresentGpu one) -> this == RSMI ? alias(one, PCI_ADDRESS.pattern()) : "")
                    .thenComparingInt(one -> one.gpu().index()))
            .toList();
    // Slurm 22.05 sorts slices by their place on their card, and knows Intel's cards by another
    // file.
    boolean isOld =
        (this == ONEAPI || gpus.stream().anyMatch(one -> one.gpu().slice() != null))
            && !isAtLeast.test("23.02");
    Map<String, Gres> byFiles = new LinkedHashMap<>();
    for (PresentGpu one : ordered) {
      Gres gres = describe(one, byFiles.size(), isOld);
      byFiles.putIfAbsent(gres.files(), gres);
    }
    return List.copyOf(byFiles.values());
  }

  private Gres describe(PresentGpu one, int place, boolean isOld) {
    Gpu gpu = one.gpu();
    String file = requireNonNull(gpu.deviceFile());
    String model = gpu.model().toLowerCase(Locale.ROOT).replace(' ', '_');
    Integer slice = gpu.sliceNumber();
    String card = slice == null ? file : alias(one, "/dev/nvidia\\d+");
    return switch (this) {
      case NVML ->
          slice == null
              ? new Gres(model, file, gpu.index())
              : new Gres(
                  model.replaceFirst("(-.*)?_mig_", "_"),
                  String.join(",", card, alias(one, "/dev/nvidia-caps/.*"), file),
                  isOld ? slice : Gres.NO_LINK);
      case NVIDIA -> new Gres(model.replaceFirst("_mig_.*", ""), card, Gres.NO_LINK);
      case RSMI -> new Gres(model, file, place);
      case ONEAPI -> new Gres(model, isOld ? alias(one, "/dev/dri/card\\d+") : file, place);
    };
  }

  private static String alias(PresentGpu gpu, String pattern) {
    return gpu.aliases().stream().filter(name -> name.matches(pattern)).findFirst().orElse("");
  }

  /**
   * Each takes the longest configured type that is a part of its model's name, while that lasts.
   */
  private static List<Gres> typed(List<Gres> detected, List<Gres> configured) {
    Comparator<Gres> byType =
        Comparator.comparingInt((Gres gpu) -> -gpu.type().length())
            .thenComparing(Gres::type)
            .thenComparing(Gres.BY_FILES);
    List<Gres> unused =
        new ArrayList<>(
            configured.stream().filter(gpu -> !gpu.type().isEmpty()).sorted(byType).toList());
    List<Gres> typed = new ArrayList<>();
    for (Gres gpu : detected.stream().sorted(byType).toList()) {
      typed.add(
          takeFirst(unused, wanted -> gpu.type().contains(wanted.type().toLowerCase(Locale.ROOT)))
              .map(wanted -> gpu.withType(wanted.type()))
              .orElse(gpu));
    }
    return typed;
  }

  /** A configured GPU that fits no detected one stays if it has a file. */
  private static List<Gres> match(List<Gres> configured, List<Gres> detected) {
    List<Gres> unused = new ArrayList<>(detected.stream().sorted(Gres.BY_FILES).toList());
    List<Gres> gpus = new ArrayList<>();
    for (Gres wanted : configured.stream().sorted(Gres.BY_FILES).toList()) {
      takeFirst(
              unused,
              gpu ->
                  (wanted.type().isEmpty() || wanted.type().equals(gpu.type()))
                      && (wanted.files().isEmpty() || wanted.files().equals(gpu.files())))
          .or(() -> Optional.of(wanted).filter(gpu -> !gpu.files().isEmpty()))
          .ifPresent(gpus::add);
    }
    gpus.sort(Comparator.comparingInt(Gres::link).thenComparing(Gres.BY_FILES));
    return gpus;
  }

  private static Optional<Gres> takeFirst(List<Gres> gpus, Predicate<Gres> fits) {
    Optional<Gres> first = gpus.stream().filter(fits).findFirst();
    first.ifPresent(gpus::remove);
    return first;
  }

  private static List<String> files(List<Gres> gpus) {
    return gpus.stream().map(Gres::files).toList();
  }
}
