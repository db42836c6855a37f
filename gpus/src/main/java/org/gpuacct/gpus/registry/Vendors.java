package org.gpuacct.gpus.registry;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpuacct.gpus.GpuIdentity;
import org.gpuacct.gpus.Vendor;
import org.gpuacct.gpus.amd.Amd;
import org.gpuacct.gpus.intel.Intel;
import org.gpuacct.gpus.nvidia.Nvidia;
import org.gpuacct.model.Failure;
import org.jspecify.annotations.Nullable;

/** The vendors whose GPUs can be read. */
public final class Vendors {
  public static final List<Vendor> ALL = List.of(new Nvidia(), new Amd(), new Intel());

  private Vendors() {}

  /** What a probe's environment needs to read a site's exporter. */
  public static Map<String, String> exporter(@Nullable String url) {
    return url == null ? Map.of() : Map.of(Nvidia.EXPORTER_VARIABLE, url);
  }

  /** Those that have any of these GPUs, each with its own. */
  public static Map<Vendor, List<GpuIdentity>> of(Collection<GpuIdentity> gpus) {
    Map<Vendor, List<GpuIdentity>> present = new LinkedHashMap<>();
    for (Vendor vendor : ALL) {
      List<GpuIdentity> own =
          gpus.stream().filter(gpu -> gpu.gpu().vendor().equals(vendor.name())).toList();
      if (!own.isEmpty()) {
        present.put(vendor, own);
      }
    }
    return present;
  }

  /** Whether an environment says which GPUs to use. */
  public static boolean limits(List<GpuIdentity> gpus, Map<String, String> environment) {
    return of(gpus).keySet().stream()
        .anyMatch(vendor -> environment.containsKey(vendor.visibility().variable()));
  }

  /**
   * The GPUs that a program started with this environment would use. Where it names some of one
   * vendor's, another's are not meant unless it names them too.
   */
  public static List<GpuIdentity> visible(List<GpuIdentity> gpus, Map<String, String> environment) {
    Map<Vendor, List<GpuIdentity>> present = of(gpus);
    List<GpuIdentity> named = new ArrayList<>();
    List<GpuIdentity> unmentioned = new ArrayList<>();
    List<String> variables = new ArrayList<>();
    present.forEach(
        (vendor, own) ->
            vendor
                .visibility()
                .filter(own, environment, present.size() == 1)
                .ifPresentOrElse(
                    listed -> {
                      named.addAll(listed);
                      variables.add(vendor.visibility().variable());
                    },
                    () ->
                        own.stream().filter(gpu -> gpu.isForJobs(gpus)).forEach(unmentioned::add)));
    if (named.isEmpty() && unmentioned.isEmpty() && !variables.isEmpty()) {
      String variable = variables.getFirst();
      throw new Failure(
          (environment.containsKey(variable)
                  ? variable + "=" + environment.get(variable)
                  : "the variable that lists the visible devices")
              + " names none of this machine's GPUs; correct it or unset it");
    }
    return named.isEmpty() ? unmentioned : named;
  }

  /** The variables that limit a program to some of the GPUs that it can open. */
  public static Map<String, String> limitTo(
      List<GpuIdentity> chosen, List<GpuIdentity> gpus, Map<String, String> environment) {
    Map<String, String> variables = new LinkedHashMap<>();
    of(gpus)
        .forEach(
            (vendor, own) ->
                variables.putAll(
                    vendor
                        .visibility()
                        .limitTo(
                            chosen.stream().filter(own::contains).toList(), own, environment)));
    return variables;
  }

  /** The number that stands for a GPU in its vendor's variable. */
  public static int number(
      GpuIdentity gpu, List<GpuIdentity> gpus, Map<String, String> environment) {
    Vendor vendor = of(List.of(gpu)).keySet().iterator().next();
    return vendor.visibility().number(gpu, requireNonNull(of(gpus).get(vendor)), environment);
  }
}
