package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpuacct.model.SchedulerSyntax;

/** Counts the GPUs in Slurm's lists of resources. */
final class Tres {
  private static final Pattern ALLOCATED = Pattern.compile("gres/gpu(:[^=]+)?=(\\d{1,9})");
  private static final Pattern REQUESTED =
      Pattern.compile("(?:gres[:/])?gpu(?::[^:=]+?)??(?:[:=](\\d{1,9}))?");

  private static final Pattern SLICE = Pattern.compile("gpu:([\\w.-]*\\dg\\.(\\d{1,4})gb):");

  private static final Pattern NODES = Pattern.compile("\\bnode=(\\d{1,6})\\b");
  private static final Pattern ANY_GPU = Pattern.compile("\\b(gpu|shard|mps)\\b");

  private Tres() {}

  /** The MIG profiles among the nodes' resources, whose names hold their memory. */
  static List<SchedulerSyntax.GpuType> slices(String resources) {
    return SLICE
        .matcher(resources)
        .results()
        .map(
            type ->
                new SchedulerSyntax.GpuType(
                    "the slice " + type.group(1),
                    Long.parseLong(type.group(2)) * 1_000_000_000,
                    "--gres=gpu:" + type.group(1) + ":{n}"))
        .distinct()
        .toList();
  }

  /** Typed entries repeat the plain one where both are tracked. */
  static int allocatedGpus(String tres) {
    int typed = 0;
    for (String entry : tres.split(",", -1)) {
      Matcher gpus = ALLOCATED.matcher(entry);
      if (gpus.matches()) {
        if (gpus.group(1) == null) {
          return Integer.parseInt(gpus.group(2));
        }
        typed += Integer.parseInt(gpus.group(2));
      }
    }
    return typed;
  }

  /** For a request such as {@code gres:gpu:a100:2}, where a missing count means one. */
  static int requestedGpus(String request) {
    return Stream.of(request.split(",", -1))
        .map(REQUESTED::matcher)
        .filter(Matcher::matches)
        .mapToInt(gpus -> Integer.parseInt(requireNonNullElse(gpus.group(1), "1")))
        .sum();
  }

  static int nodes(String tres) {
    Matcher nodes = NODES.matcher(tres);
    return nodes.find() ? Integer.parseInt(nodes.group(1)) : 0;
  }

  /** Whether a job's requests name a GPU, or a part of one. */
  static boolean asksForGpus(String requests) {
    return ANY_GPU.matcher(requests).find();
  }
}
